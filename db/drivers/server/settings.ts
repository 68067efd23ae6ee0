import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { findPassword, oneOf, readParams, variables } from './params.ts';
import { type Sslmode, sslmodeOf, tlsOptions } from './tls.ts';
import { invalidSetting, type Params } from './url.ts';

/** One way to reach a server: an address, with or without TLS. */
export interface Route {
  /** The address as messages show it. The two routes to one server have the same label. */
  label: string;
  address: { path: string } | { host: string; port: number };
  tls?: () => ConnectionOptions;
  password: string;
}

export interface ServerSettings {
  /** The routes in the order in which they are tried. */
  routes: Route[];
  /** Whether each new connection must first make sure that its server takes writes. */
  checksWritable: boolean;
  /** Whether TLS starts at once, without asking the server first. */
  directTls: boolean;
  /** Zero means no limit. */
  connectTimeoutMs: number;
  /** A statement fails once its connection has been silent for this long. Zero means no limit. */
  socketTimeoutMs: number;
  pool: { size: number; maxAgeMs: number; maxIdleMs: number };
  /** Options for the driver, under its own names. */
  driver: Record<string, unknown>;
}

/** Any parameter that is not listed here is sent to the server as a setting, so a misspelt one is refused there. */
const clientParams = new Set([
  ...Object.keys(variables),
  ...['max', 'idle_timeout', 'max_lifetime', 'keep_alive', 'socket_timeout'],
  ...['prepare', 'pgbouncer', 'connection_limit', 'sslaccept', 'sslpassword', 'fallback_application_name'],
  ...['keepalives', 'keepalives_idle'],
  // The rest have no effect. These are libpq's and the driver's.
  ...['keepalives_interval', 'keepalives_count', 'tcp_user_timeout', 'client_encoding', 'sslcompression'],
  ...['load_balance_hosts', 'krbsrvname', 'gsslib', 'gssdelegation', 'min_protocol_version', 'max_protocol_version'],
  ...['backoff', 'max_pipeline', 'debug', 'fetch_types', 'publications'],
  // These are what hosted providers, Prisma and other clients add.
  ...['supa', 'workaround', 'schema', 'pool', 'pool_mode', 'pool_timeout', 'statement_cache_size'],
  ...['max_connection_lifetime', 'max_idle_connection_lifetime', 'uselibpqcompat', 'pool_max_conns', 'pool_min_conns'],
  ...['currentSchema', 'prepareThreshold', 'serverVersion', 'charset', 'encoding', 'reconnect'],
]);
/** In a password file, `localhost` also stands for libpq's default socket folder, which depends on how it was built. */
const defaultSocketFolders = ['/var/run/postgresql', '/run/postgresql', '/tmp'];
const tlsAttempts: Partial<Record<Sslmode, boolean[]>> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
};

/** Decides how to connect, from a URL and the environment. It throws if they ask for something that cannot be done. */
export function readSettings(url: string, env: NodeJS.ProcessEnv, warn: (message: string) => void): ServerSettings {
  const params = readParams(url, env);
  for (const name of ['require_auth', 'requirepeer', 'sslcrldir'] as const) {
    if (params[name]) throw invalidSetting(`${name} (or ${variables[name]}) asks for a check that is not supported`);
  }
  oneOf(params, 'gssencmode', ['disable', 'prefer']);
  const target = oneOf(params, 'target_session_attrs', ['any', 'read-write', 'primary']) ?? 'any';
  const user = params.user ?? userInfo().username;
  const database = params.dbname ?? user;
  const mode = sslmodeOf(params);
  const routes = routesOf(params, mode, [database, user], warn);
  if (params.channel_binding === 'require') warn(channelBindingWarning(routes));

  const size = wholeNumber(params, 'max') ?? wholeNumber(params, 'connection_limit') ?? 10;
  if (size === 0) throw invalidSetting('max and connection_limit must be at least 1');
  const keepAlive = params.keepalives === '0' ? 0 : wholeNumber(params, 'keepalives_idle') || 60;
  const connection = {
    ...Object.fromEntries(
      Object.entries(params).filter(([name]) => !clientParams.has(name) && !/^datestyle$/i.test(name)),
    ),
    options: params.options,
    application_name: params.application_name ?? params.fallback_application_name ?? 'runchart',
    // The driver reads times in this style alone, whatever the server's default is.
    DateStyle: 'ISO',
  };
  return {
    routes,
    checksWritable: target !== 'any' || new Set(routes.map(({ label }) => label)).size > 1,
    directTls: params.sslnegotiation === 'direct',
    connectTimeoutMs: (wholeNumber(params, 'connect_timeout') ?? 5) * 1000,
    socketTimeoutMs: (wholeNumber(params, 'socket_timeout') ?? 20) * 1000,
    pool: {
      size,
      maxAgeMs: (wholeNumber(params, 'max_lifetime') ?? 3600) * 1000,
      maxIdleMs: (wholeNumber(params, 'idle_timeout') ?? 0) * 1000,
    },
    driver: {
      user,
      database,
      connection,
      // A pooler may run each transaction on another session, which lacks the statements that were prepared before.
      prepare: !/^(false|disable)$/.test(params.prepare ?? env.PGPREPARE ?? '') && params.pgbouncer !== 'true',
      keep_alive: wholeNumber(params, 'keep_alive') ?? keepAlive,
    },
  };
}

function routesOf(params: Params, mode: Sslmode, login: string[], warn: (message: string) => void): Route[] {
  const [hosts = [], addresses = [], ports = []] = [params.host, params.hostaddr, params.port].map((list) =>
    list?.split(','),
  );
  const count = addresses.length || hosts.length || 1;
  if (hosts.length > 0 && hosts.length !== count)
    throw invalidSetting('host and hostaddr are lists of different lengths');
  if (ports.length > 1 && ports.length !== count) throw invalidSetting('it needs one port, or one for each host');

  return Array.from({ length: count }).flatMap((_, index): Route[] => {
    const name = hosts[index] || addresses[index] || 'localhost';
    const host = addresses[index] || name;
    const port = Number(ports[ports.length > 1 ? index : 0] || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65_535)
      throw invalidSetting('its port (or PGPORT) must be from 1 to 65535');
    const isSocket = host.startsWith('/');
    const passfile = params.passfile ?? join(homedir(), '.pgpass');
    const names = defaultSocketFolders.includes(name) ? [name, 'localhost'] : [name];
    const wanted = [names, [String(port)], ...login.map((value) => [value])];
    const password = params.password ?? findPassword(passfile, wanted, warn) ?? '';
    // As in libpq, a unix socket never uses TLS.
    if (isSocket) {
      const path = join(host, `.s.PGSQL.${port}`);
      return [{ label: path, address: { path }, password }];
    }
    const label = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
    const tls = (): ConnectionOptions => tlsOptions(params, mode, name);
    // A file that is missing or wrong is reported now, not taken for a reason to go without TLS.
    if (mode !== 'disable') tls();
    return (tlsAttempts[mode] ?? [true]).map((usesTls) => ({
      label,
      address: { host, port },
      password,
      tls: usesTls ? tls : undefined,
    }));
  });
}

function channelBindingWarning(routes: Route[]): string {
  const options = routes.find(({ tls }) => tls)?.tls?.();
  if (!options) throw invalidSetting('channel_binding=require needs TLS, which a unix socket does not use');
  const certificate = options.rejectUnauthorized
    ? "The server's certificate is checked."
    : "The server's certificate is not checked either, so a false server would go unnoticed. Use sslmode=verify-full.";
  return `channel_binding=require is not supported: the connection uses TLS, but the login is not bound to it. ${certificate}`;
}

function wholeNumber(params: Params, name: string): number | undefined {
  const value = params[name];
  if (value === undefined) return undefined;
  if (!/^\d{1,6}$/.test(value)) throw invalidSetting(`${name} must be a whole number below a million`);
  return Number(value);
}
