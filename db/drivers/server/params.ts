// Gathers the connection parameters from the places where libpq looks for them.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { invalidSetting, type Params, parseUrl } from './url.ts';

/** libpq's parameters that have an environment variable, each with that variable. */
export const variables = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  service: 'PGSERVICE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  channel_binding: 'PGCHANNELBINDING',
  require_auth: 'PGREQUIREAUTH',
  requirepeer: 'PGREQUIREPEER',
  gssencmode: 'PGGSSENCMODE',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcertmode: 'PGSSLCERTMODE',
  sslcrl: 'PGSSLCRL',
  sslcrldir: 'PGSSLCRLDIR',
  sslsni: 'PGSSLSNI',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',
} as const;

/** The URL counts first, then the service file, then the environment. */
export function readParams(url: string, env: NodeJS.ProcessEnv): Params {
  const fromUrl = withSslmode(parseUrl(url));
  const given = Object.entries(variables).filter(([, variable]) => env[variable]);
  const fromEnv = withSslmode({
    user: env.PGUSERNAME || undefined,
    ssl: env.PGSSL,
    requiressl: env.PGREQUIRESSL,
    ...Object.fromEntries(given.map(([name, variable]) => [name, env[variable]])),
  });
  const service = fromUrl.service ?? fromEnv.service;
  return { ...fromEnv, ...(service ? readService(service, env) : {}), ...fromUrl };
}

const sslmodeAliases = new Map([
  ['true', 'verify-full'],
  ['1', 'verify-full'],
  ['false', 'disable'],
  ['0', 'disable'],
  ['no-verify', 'require'],
]);

/** Turns other clients' ways of asking for TLS into `sslmode`. */
function withSslmode({ ssl, requiressl, ...params }: Params): Params {
  const mode = params.sslmode || ssl || (requiressl === '1' ? 'require' : undefined);
  return mode ? { ...params, sslmode: sslmodeAliases.get(mode) ?? mode } : params;
}

/** Gives a parameter's value, if it has one. It throws if that is not one of the choices. */
export function oneOf<const Choice extends string>(
  params: Params,
  name: keyof typeof variables,
  choices: Choice[],
): Choice | undefined {
  const choice = choices.find((each) => each === params[name]);
  if (choice || params[name] === undefined) return choice;
  throw invalidSetting(`${name} (or ${variables[name]}) must be one of: ${choices.join(', ')}`);
}

const readLines = (file: string): string[] =>
  existsSync(file) ? new TextDecoder().decode(readFileSync(file)).split(/\r?\n/) : [];

function readService(service: string, env: NodeJS.ProcessEnv): Params {
  const files = [env.PGSERVICEFILE || join(homedir(), '.pg_service.conf')];
  if (env.PGSYSCONFDIR) files.push(join(env.PGSYSCONFDIR, 'pg_service.conf'));
  for (const file of files) {
    const lines = readLines(file).map((line) => line.trim());
    const start = lines.indexOf(`[${service}]`);
    if (start < 0) continue;
    const params: Params = {};
    for (const line of lines.slice(start + 1)) {
      if (line.startsWith('[')) break;
      if (line === '' || line.startsWith('#')) continue;
      const [, name, value] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (!name) throw invalidSetting(`a line of the service "${service}" in ${file} is not name=value`);
      if (value) params[name] ??= value;
    }
    return withSslmode(params);
  }
  throw invalidSetting(`the service "${service}" is not defined in ${files.join(' or ')}`);
}

/**
 * Gives the password from the first line of a password file that fits. `wanted` lists the values that fit each field:
 * the host, port, database and user.
 */
export function findPassword(file: string, wanted: string[][], warn: (message: string) => void): string | undefined {
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats?.isFile()) return undefined;
  if (stats.mode & 0o077) {
    warn(`The password file ${file} is ignored, because others have access to it. Run chmod 600 on it`);
    return undefined;
  }
  const unescaped = (field = ''): string => field.replace(/\\(.)/g, '$1');
  for (const line of readLines(file)) {
    const fields = [...`:${line}`.matchAll(/:((?:\\.|[^:])*)/g)].map(([, field]) => field);
    const fits = wanted.every((values, index) => fields[index] === '*' || values.includes(unescaped(fields[index])));
    if (fits && fields.length > 4) return unescaped(fields[4]);
  }
  return undefined;
}
