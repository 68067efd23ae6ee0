// The driver's own way of connecting cannot check a certificate against an IP address or fall back as `allow` and
// `prefer` do, and never gives up on a list of hosts.
import { messageOf } from '../../../machines/errors.ts';
import { isOutage } from '../../database.ts';
import { Connection, type ConnectionContext } from './connection.ts';
import type { Route } from './settings.ts';
import { connectionError, openSocket } from './socket.ts';

/**
 * Returns a function that opens a connection on the first route where a login succeeds. If there is none, it throws
 * with the reason for each. That is always an outage, since even a refused password is no fault of a statement.
 */
export function createConnector(context: ConnectionContext): () => Promise<Connection> {
  const { routes, checksWritable } = context.settings;
  let lastGood: Route | undefined;

  return async () => {
    const failures: Failure[] = [];
    for (const route of lastGood ? [lastGood] : routes) {
      const last = failures.at(-1);
      // Switching TLS on or off can help only if TLS or the login (PostgreSQL's class 28) was what failed.
      if (last?.route.label === route.label && !/^(28...|CONNECTION_(NO_)?TLS)$/.test(last.code)) continue;
      try {
        const connection = await logIn(route, context);
        // After a failover the same server may be a standby, so a list of hosts is gone through each time.
        if (!checksWritable) lastGood = route;
        return connection;
      } catch (error) {
        failures.push({ route, code: String((error as { code?: unknown }).code), message: messageOf(error) });
      }
    }
    lastGood = undefined;
    throw errorOf(failures);
  };
}

interface Failure {
  route: Route;
  code: string;
  message: string;
}

async function logIn(route: Route, context: ConnectionContext): Promise<Connection> {
  const { settings, closed } = context;
  const connection = new Connection(await openSocket(route, settings, closed), route, context);
  try {
    const timeoutMs = settings.connectTimeoutMs || settings.socketTimeoutMs;
    const [row] = await connection.query({ text: 'show transaction_read_only' }, timeoutMs);
    if (settings.checksWritable && row?.transaction_read_only === 'on')
      throw connectionError('25006', 'the server is read-only');
    return connection;
  } catch (error) {
    connection.destroy(error as Error);
    throw error;
  }
}

function errorOf(failures: Failure[]): Error {
  // A missing offer of TLS is no cause where the same server was then tried without it.
  const causes = failures.filter(
    ({ route, code }, index) => code !== 'CONNECTION_NO_TLS' || failures[index + 1]?.route.label !== route.label,
  );
  const messages = new Set(causes.map(({ route, message }) => `${route.label}: ${message}`));
  const code = causes.find(isOutage)?.code ?? 'CONNECTION_FAILED';
  return connectionError(code, [...messages].join('; '));
}
