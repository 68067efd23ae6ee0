import { setMaxListeners } from 'node:events';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Sql } from 'postgres';
import { type Database, isOutage, type Orm } from '../database.ts';
import { OutageLog } from '../outage-log.ts';
import { createConnector } from './server/connect.ts';
import type { Connection, Rows, Statement } from './server/connection.ts';
import { drizzleClient, type Session } from './server/drizzle-client.ts';
import { Pool } from './server/pool.ts';
import { readSettings } from './server/settings.ts';
import { runTransaction } from './server/transaction.ts';

/** Statements that are under way when the database is closed get this long to finish. */
const closeGraceMs = 2000;
const selectWorking = "select from pg_stat_activity where pid = $1 and wait_event_type is distinct from 'Client'";
const statementsLostWarning =
  'The database does not keep prepared statements, as happens behind a pooler in transaction mode, so Runchart has stopped using them. Add prepare=false to the database URL to start that way';

/** Opens a pool of connections to a PostgreSQL server. `warn` hears of what the URL asks for but does not get. */
export function openServer(url: string, idleTransactionMs: number, warn: (message: string) => void): Database {
  const settings = readSettings(url, process.env, warn);
  const { socketTimeoutMs } = settings;
  const closed = new AbortController();
  setMaxListeners(0, closed.signal);
  const outages = new OutageLog();
  const listeners = new Map<string, { onMessage(payload: string): void; onConnect(): void }>();
  // Drizzle puts its own functions in here.
  const codecs = { parsers: {}, serializers: {} };
  let prepare = true;

  const connect = createConnector({
    settings,
    codecs,
    closed: closed.signal,
    onNotify: (channel, payload) => listeners.get(channel)?.onMessage(payload),
    onStatementLost() {
      if (prepare) warn(statementsLostWarning);
      prepare = false;
    },
  });
  // Whatever silenced one connection has probably silenced those that are idle, and each would cost another wait.
  const shared = { maxStallMs: socketTimeoutMs, onTimeout: () => pool.closeIdle() };
  const pool: Pool = new Pool({ ...settings.pool, ...shared, connect });
  // One more connection listens and carries the heartbeat, which is how its death is noticed.
  const control = new Pool({
    ...shared,
    size: 1,
    async connect() {
      const connection = await connect();
      for (const channel of listeners.keys()) await listenOn(connection, channel);
      return connection;
    },
  });

  async function listenOn(connection: Connection, channel: string): Promise<void> {
    await connection.query({ text: `listen "${channel.replaceAll('"', '""')}"` }, socketTimeoutMs).catch((error) => {
      connection.destroy(error);
      throw error;
    });
    listeners.get(channel)?.onConnect();
  }

  const query = (statement: Statement): Promise<Rows> =>
    pool
      .use(async (connection) => {
        const rows = await connection.query(statement, socketTimeoutMs);
        if (rows.command !== 'BEGIN') return rows;
        // The next caller would find itself in that transaction.
        connection.end();
        throw new Error('A transaction must be begun with `transaction`, and not with a statement');
      })
      .catch(outages.rethrow);

  // After waiting for a lock, a transaction must see what its holder wrote, which a stricter default would hide.
  const begin = `begin isolation level read committed;
    set local idle_in_transaction_session_timeout = ${Math.ceil(idleTransactionMs)}`;

  function createOrm(isLong: boolean): Orm {
    const transaction: Session['transaction'] = (work) =>
      pool
        .use((connection) => {
          const send = (statement: Statement): Promise<Rows> =>
            connection.query(statement, socketTimeoutMs).catch(outages.rethrow);
          return runTransaction(
            { query: send, destroy: (error) => connection.destroy(error) },
            begin,
            async (inside) => {
              if (isLong) await waitWhileWorking(connection, inside);
              return work(inside);
            },
          ).finally(() => {
            connection.isServerWorking = undefined;
          });
        })
        .catch(outages.rethrow);
    return drizzle({ client: { ...drizzleClient({ query, transaction }), options: codecs } as unknown as Sql });
  }

  /** Has a silence on this connection checked through another, which tells a slow statement from a dead connection. */
  async function waitWhileWorking(connection: Connection, inside: Session): Promise<void> {
    const [session] = await inside.query({ text: 'select pg_backend_pid() as pid' });
    connection.isServerWorking = () =>
      control
        .use((other) => other.query({ text: selectWorking, params: [session?.pid] }, socketTimeoutMs))
        .then(
          (rows) => rows.length > 0,
          // A server that answers with an error of its own, such as that it has too many clients, is still there.
          (error) => !isOutage(error) || error.code === '53300',
        );
  }

  async function close(): Promise<void> {
    const timer = setTimeout(() => closed.abort(), closeGraceMs);
    const aborted = new Promise((resolve) => closed.signal.addEventListener('abort', resolve));
    await Promise.race([Promise.all([pool.drain(), control.drain()]), aborted]);
    clearTimeout(timer);
    // The goodbyes of the idle connections are written first.
    await new Promise(setImmediate);
    closed.abort();
  }

  const orm = createOrm(false);
  const longOrm = createOrm(true);
  let closing: Promise<void> | undefined;
  return {
    orm,
    outages,
    exclusive: false,
    prepared: <Row>(text: string, params: readonly string[]) =>
      query({ text, params, prepare }) as Promise<unknown> as Promise<Row[]>,
    heartbeat: <Row>(text: string, params: readonly string[], timeoutMs: number) =>
      control.use((connection) => connection.query({ text, params }, timeoutMs)) as Promise<unknown> as Promise<Row[]>,
    transaction: (work, { isLong } = {}) => (isLong ? longOrm : orm).transaction(work),
    listen: (channel, onMessage, onConnect) =>
      control.use((connection) => {
        listeners.set(channel, { onMessage, onConnect });
        return listenOn(connection, channel);
      }),
    close() {
      closing ??= close();
      return closing;
    },
  };
}
