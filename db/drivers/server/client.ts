// The driver speaks the protocol, but gets its sockets from here. Its own way of connecting cannot check a certificate
// against an IP address or fall back as `allow` and `prefer` do, and never gives up on a list of hosts.
import { setMaxListeners } from 'node:events';
import { Duplex } from 'node:stream';
import postgres, { type Options, type Sql } from 'postgres';
import { messageOf } from '../../../machines/errors.ts';
import type { Route, ServerSettings } from './settings.ts';
import { connectionError, openSocket } from './socket.ts';

/** Gives a pool of connections, which are opened as they are needed. */
export function createClient(settings: ServerSettings): { client: Sql; close(): Promise<void> } {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let chosen: Promise<Route> | undefined;
  let password = '';

  async function connect(): Promise<Duplex> {
    chosen ??= chooseRoute(settings, closing.signal);
    try {
      const route = await chosen;
      // After a failover the same server may be a standby, so the next connection chooses again.
      if (settings.checksWritable) chosen = undefined;
      const socket = await openSocket(route, settings, closing.signal);
      password = route.password;
      return socket;
    } catch (error) {
      chosen = undefined;
      throw error;
    }
  }

  const client = createDriver(settings, connect, () => password);
  return { client, close: () => client.end({ timeout: 2 }).finally(() => closing.abort()) };
}

/** Gives the first route on which a login succeeds. If there is none, it throws with the reason for each. */
async function chooseRoute(settings: ServerSettings, closing: AbortSignal): Promise<Route> {
  const failures: { route: Route; code: string; message: string }[] = [];
  for (const route of settings.routes) {
    if (settings.routes.length === 1 && !settings.checksWritable) return route;
    const last = failures.at(-1);
    // Switching TLS on or off can help only if TLS or the login (PostgreSQL's class 28) was what failed.
    if (last?.route.label === route.label && !/^(28...|CONNECTION_(NO_)?TLS)$/.test(last.code)) continue;
    try {
      await probe(route, settings, closing);
      return route;
    } catch (error) {
      failures.push({ route, code: String((error as { code?: unknown }).code), message: messageOf(error) });
    }
  }
  // A missing offer of TLS is no cause where the same server was then tried without it.
  const causes = failures.filter(
    ({ route, code }, index) => code !== 'CONNECTION_NO_TLS' || failures[index + 1]?.route.label !== route.label,
  );
  const messages = new Set(causes.map(({ route, message }) => `${route.label}: ${message}`));
  throw connectionError(causes[0]?.code ?? 'CONNECTION_FAILED', [...messages].join('; '));
}

async function probe(route: Route, settings: ServerSettings, closing: AbortSignal): Promise<void> {
  let attempts = 0;
  // The driver would try again for ever if a server hung up during the login.
  const connect = async (): Promise<Duplex> => {
    if (attempts++ > 0) throw connectionError('CONNECTION_CLOSED', 'the server closed the connection');
    return openSocket(route, settings, closing);
  };
  const client = createDriver({ ...settings, driver: { ...settings.driver, max: 1 } }, connect, () => route.password);
  try {
    const [row] = await client.unsafe('show transaction_read_only');
    if (settings.checksWritable && row?.transaction_read_only === 'on')
      throw connectionError('25006', 'the server is read-only');
  } finally {
    await client.end({ timeout: 0 });
  }
}

function createDriver({ driver, routes }: ServerSettings, connect: () => Promise<Duplex>, pass: () => string): Sql {
  const options = {
    ...driver,
    // With `socket` given, the driver connects to neither of these. It shows the path in its messages.
    host: 'unused',
    path: [...new Set(routes.map(({ label }) => label))].join(),
    pass,
    ssl: false,
    socket: () => connect().catch(failingSocket),
    onnotice: () => {},
    // The driver never catches a failure of this query, so an outage during it would end the process.
    fetch_types: false,
    // The driver's own delay between connections grows to 20 s, long after a restarted server is back.
    backoff: () => 0.1,
    target_session_attrs: 'primary',
  };
  // Without a value the driver reads PGTARGETSESSIONATTRS itself, so the value is removed once its options are parsed.
  const parsed = { ...postgres(options as unknown as Options<never>).options, target_session_attrs: undefined };
  return postgres(parsed as unknown as Options<never>);
}

/** A rejection would cost the pool a connection for good. A socket that fails at its first write does not. */
function failingSocket(error: Error): Duplex {
  return new Duplex({ read: () => {}, write: (_chunk, _encoding, done) => done(error) });
}
