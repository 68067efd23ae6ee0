import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type ConnectionOptions, checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { messageOf } from '../../../machines/errors.ts';
import { oneOf } from './params.ts';
import { invalidSetting, type Params } from './url.ts';

const sslmodes = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
export type Sslmode = (typeof sslmodes)[number];

/** The URL's `sslmode`, made stricter where another parameter calls for that. */
export function sslmodeOf(params: Params): Sslmode {
  const mode = oneOf(params, 'sslmode', [...sslmodes]) ?? 'prefer';
  const needsBinding = oneOf(params, 'channel_binding', ['disable', 'prefer', 'require']) === 'require';
  const isDirect = oneOf(params, 'sslnegotiation', ['postgres', 'direct']) === 'direct';
  if (mode === 'disable') {
    if (needsBinding) throw invalidSetting('channel_binding=require needs TLS, but sslmode is disable');
    if (params.sslrootcert === 'system') throw invalidSetting('sslrootcert=system needs TLS, but sslmode is disable');
    return mode;
  }
  // `sslaccept` is Prisma's parameter.
  if (params.sslrootcert === 'system' || params.sslaccept === 'strict') return 'verify-full';
  return (needsBinding || isDirect) && (mode === 'allow' || mode === 'prefer') ? 'require' : mode;
}

/** Node's TLS options for one host. The files are read on each call, so renewed certificates need no restart. */
export function tlsOptions(params: Params, mode: Sslmode, host: string): ConnectionOptions {
  const ca = params.sslrootcert === 'system' ? undefined : readPem(params, 'sslrootcert', 'root.crt');
  const sendsCert = oneOf(params, 'sslcertmode', ['allow', 'disable']) !== 'disable';
  const cert = sendsCert ? readPem(params, 'sslcert', 'postgresql.crt') : undefined;
  const key = cert && readPem(params, 'sslkey', 'postgresql.key');
  if (cert && !key)
    throw invalidSetting("sslcert needs sslkey. For the certificate of the server's authority, use sslrootcert");
  const crl = ca && readPem(params, 'sslcrl', 'root.crl');
  const [minVersion, maxVersion] = (['ssl_min_protocol_version', 'ssl_max_protocol_version'] as const).map((name) =>
    oneOf(params, name, ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3']),
  );
  // Anyone can get a certificate from a public authority, so the name goes unchecked only under a chosen one.
  const checksName = mode === 'verify-full' || !ca;
  try {
    return {
      secureContext: createSecureContext({
        ca,
        cert,
        key,
        crl,
        passphrase: params.sslpassword,
        minVersion,
        maxVersion,
      }),
      rejectUnauthorized: mode.startsWith('verify') || ca !== undefined,
      checkServerIdentity: (_, certificate) => (checksName ? checkName(host, certificate) : undefined),
      servername: isIP(host) || params.sslsni === '0' ? undefined : host,
      ALPNProtocols: ['postgresql'],
    };
  } catch (error) {
    throw invalidSetting(`sslcert, sslkey, sslpassword or sslcrl is wrong: ${messageOf(error)}`);
  }
}

/** A file that a parameter names must exist. The default one in `~/.postgresql` need not. */
function readPem(params: Params, name: string, defaultName: string): Buffer | undefined {
  const file = params[name] ?? join(homedir(), '.postgresql', defaultName);
  if (params[name] === undefined && !existsSync(file)) return undefined;
  try {
    return readFileSync(file);
  } catch (error) {
    throw invalidSetting(`the file of ${name} cannot be read: ${messageOf(error)}`);
  }
}

/** Like libpq, this accepts an IP address as the common name or a DNS name of a certificate that lists no address. */
function checkName(host: string, certificate: PeerCertificate): Error | undefined {
  if (isIP(host)) {
    const x509 = new X509Certificate(certificate.raw);
    const listsAddresses = x509.subjectAltName?.includes('IP Address:');
    if (listsAddresses ? x509.checkIP(host) : x509.checkHost(host, { subject: 'always', wildcards: false }))
      return undefined;
  }
  return checkServerIdentity(host, certificate);
}
