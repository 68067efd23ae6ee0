// Stands before Temporal as a hosted one's gateway does. It speaks TLS, and demands a client certificate and an API key.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type ServerHttp2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freshFolder } from '../support/index.ts';

interface Gateway {
  address: string;
  /** These are Temporal's own variables, with the values that the gateway accepts. */
  env: Record<string, string>;
}

function certify(folder: string, name: string, extra = ''): void {
  const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
  const command = `req -x509 ${key} -days 2 -subj /CN=${name} -out ${name}.crt ${extra}`;
  execFileSync('openssl', command.trim().split(' '), { cwd: folder, stdio: 'ignore' });
}

/** It refuses the method `lacks` as one that is not implemented. */
export async function startGateway(temporal: string, { lacks = 'none' } = {}): Promise<Gateway> {
  const folder = freshFolder();
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test';
  certify(folder, 'ca');
  for (const name of ['server', 'client']) certify(folder, name, signed);
  const [ca, cert, key] = ['ca.crt', 'server.crt', 'server.key'].map((name) => readFileSync(join(folder, name)));
  const server = createSecureServer({ ca, cert, key, requestCert: true });
  const upstream = connect(`http://${temporal}`).on('error', () => {});
  const sessions: ServerHttp2Session[] = [];
  server.on('session', (session) => sessions.push(session));
  server.on('stream', (near, headers) => {
    near.on('error', () => {});
    const refuse = (status: number, message: string): void =>
      near.respond(
        { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': message },
        { endStream: true },
      );
    if (headers.authorization !== 'Bearer right-key') return refuse(16, 'Wrong API key');
    if (headers[':path']?.endsWith(`/${lacks}`)) return refuse(12, 'Not implemented');
    const far = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => near.close());
    let trailers = {};
    far.on('trailers', (given) => {
      trailers = given;
    });
    far.on('response', (reply) => {
      if (near.closed) return;
      const isWhole = 'grpc-status' in reply;
      near.respond(reply, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) far.pipe(near.on('wantTrailers', () => near.sendTrailers(trailers)));
    });
    near.on('close', () => far.close(8)).pipe(far);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const session of [...sessions, upstream]) session.destroy();
    server.close();
  });
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    env: {
      TEMPORAL_API_KEY: 'right-key',
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'ca.crt'),
      TEMPORAL_TLS_CLIENT_CERT_PATH: join(folder, 'client.crt'),
      TEMPORAL_TLS_CLIENT_KEY_PATH: join(folder, 'client.key'),
    },
  };
}
