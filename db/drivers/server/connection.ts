// The `postgres` package speaks the protocol, but each of its clients serves one socket here. Its own pool has no
// deadlines, and sends a statement down a connection that is still busy, which PgBouncer cannot follow.
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import postgres, { type Options, type PendingQuery, type Row, type RowList, type Sql } from 'postgres';
import type { Route, ServerSettings } from './settings.ts';
import { connectionError, openSocket } from './socket.ts';

export interface Statement {
  text: string;
  params?: readonly unknown[];
  /** Whether the server should keep the statement's plan for this connection. */
  prepare?: boolean;
  /** Whether each row is a list of values, and not an object. */
  asArrays?: boolean;
}

export type Rows = RowList<Row[]>;

/** What the connections to one database share. */
export interface ConnectionContext {
  settings: ServerSettings;
  /** Aborts when the database is closed, which ends every socket. */
  closed: AbortSignal;
  /** These convert values by the id of their type, in place of the driver's own functions. */
  codecs: { parsers: object; serializers: object };
  onNotify(channel: string, payload: string): void;
  /** Called when the server did not know a statement that this connection had prepared. */
  onStatementLost(): void;
}

/** These two are how the driver sends a query. They are not in its types. */
interface QueryInternals {
  state?: { pid: number; secret: number };
  retried?: { code?: string };
}

const cancelRequestCode = 80877102;
const cancelTimeoutMs = 2000;

/** One session with the server. Once it has failed it stays closed, so a transaction never continues in another. */
export class Connection {
  readonly openedAt = performance.now();
  /** The reason why this connection has closed, if it has. */
  failure: Error | undefined;
  /** If this is set, it is asked before a silent server is given up on, and the wait goes on if it gives true. */
  isServerWorking: (() => Promise<boolean>) | undefined;
  readonly #socket: Socket;
  readonly #route: Route;
  readonly #context: ConnectionContext;
  readonly #driver: Sql;
  readonly #pending = new Map<QueryInternals, (error: Error) => void>();

  constructor(socket: Socket, route: Route, context: ConnectionContext) {
    this.#socket = socket;
    this.#route = route;
    this.#context = context;
    this.#driver = createDriver(socket, route, context);

    // The driver drops the message with which a server or a pooler ends a session, so it is read here.
    let lastWords: string | undefined;
    socket.on('data', (chunk: Buffer) => {
      lastWords = chunk[0] === 0x45 ? /\0M([^\0]*)/.exec(chunk.toString('utf8', 5))?.[1] : undefined;
    });
    const onEnd = (error?: Error): void => {
      const reason = lastWords ?? error?.message ?? 'the server closed the connection';
      const remedy = reason.includes('statement pooling')
        ? ". Set the pooler's pool_mode to transaction or session"
        : '';
      this.destroy(connectionError('CONNECTION_CLOSED', reason + remedy));
    };
    const onClosed = (): void => this.destroy(connectionError('CONNECTION_ENDED', 'the database has been closed'));
    context.closed.addEventListener('abort', onClosed);
    socket.on('error', onEnd).on('end', onEnd);
    socket.on('timeout', () => void this.#onSilence());
    socket.on('close', () => {
      context.closed.removeEventListener('abort', onClosed);
      onEnd();
    });
  }

  /** Rejects, and closes the connection, if nothing is sent or received for `timeoutMs`. Zero means no limit. */
  query({ text, params = [], prepare = false, asArrays }: Statement, timeoutMs: number): Promise<Rows> {
    if (this.failure) return Promise.reject(this.failure);
    if (this.#socket.timeout !== timeoutMs) this.#socket.setTimeout(timeoutMs);
    const query = this.#driver.unsafe(text, params as never[], { prepare }) as PendingQuery<Row[]> & QueryInternals;
    if (asArrays) query.values();
    // The driver would ask for the parameters' types first. While the server waits for the second half of such a
    // statement none of its timeouts apply, so a node that hung there would keep its locks.
    Object.defineProperty(query, 'describeFirst', alwaysFalse);
    return new Promise((resolve, reject) => {
      this.#pending.set(query, reject);
      query.then(
        (rows) => {
          this.#pending.delete(query);
          if (query.retried?.code === '26000') this.#context.onStatementLost();
          resolve(rows);
        },
        (error) => {
          this.#pending.delete(query);
          // After a failover, or once an operator allows writes again, only a new session can write.
          if (error?.code === '25006') this.destroy(error);
          reject(error);
        },
      );
    });
  }

  /** Says goodbye to the server, without waiting for an answer that may never come. */
  end(): void {
    if (this.failure) return;
    this.#fail(connectionError('CONNECTION_ENDED', 'the connection has been closed'));
    this.#socket.end(terminateMessage, () => this.#socket.destroy());
  }

  destroy(error: Error): void {
    this.#fail(error);
    this.#socket.destroy();
  }

  #fail(error: Error): void {
    this.failure ??= error;
    for (const reject of this.#pending.values()) reject(this.failure);
    this.#pending.clear();
  }

  async #onSilence(): Promise<void> {
    const socket = this.#socket;
    const [query] = this.#pending.keys();
    if (!query) return;
    const traffic = socket.bytesRead + socket.bytesWritten;
    // If this process was blocked or frozen, the answer may be here already, and is read in this turn of the event loop.
    await new Promise(setImmediate);
    const isWorking = await this.isServerWorking?.();
    if (this.failure || socket.bytesRead + socket.bytesWritten !== traffic) return;
    const timeoutMs = socket.timeout ?? 0;
    if (isWorking) return void socket.setTimeout(timeoutMs);
    this.#fail(connectionError('CONNECTION_TIMEOUT', `no answer within ${timeoutMs / 1000} s`));
    // A pooler finds the statement to cancel by its client, so this socket closes only afterwards.
    await this.#cancel(query).catch(() => {});
    socket.destroy();
  }

  /** A server does not notice that a client has gone while it waits for a lock, so such sessions would pile up. */
  async #cancel({ state }: QueryInternals): Promise<void> {
    if (!state?.pid) return;
    const { settings, closed } = this.#context;
    const request = Buffer.alloc(16);
    for (const [index, value] of [16, cancelRequestCode, state.pid, state.secret].entries())
      request.writeUInt32BE(value, 4 * index);
    const socket = await openSocket(this.#route, { ...settings, connectTimeoutMs: cancelTimeoutMs }, closed);
    await new Promise((resolve) => {
      socket.on('error', resolve).on('close', resolve);
      socket.setTimeout(cancelTimeoutMs, () => socket.destroy());
      socket.unref().resume().write(request);
    });
  }
}

const terminateMessage = Buffer.from('X\0\0\0\x04', 'latin1');
const alwaysFalse = { get: () => false, set: () => {} };

function createDriver(socket: Socket, route: Route, { settings, codecs, onNotify }: ConnectionContext): Sql {
  const options = {
    ...settings.driver,
    // With `socket` given, the driver connects to neither of these. It shows the path in its messages.
    host: 'unused',
    path: route.label,
    pass: () => route.password,
    ssl: false,
    // The driver tries again for ever if a socket closes during the login, but not if one fails at its first write.
    socket: () => (socket.destroyed ? failingSocket() : socket),
    max: 1,
    connect_timeout: null,
    idle_timeout: null,
    max_lifetime: null,
    onnotice: () => {},
    onnotify: onNotify,
    // The driver never catches a failure of this query, so an outage during it would end the process.
    fetch_types: false,
    target_session_attrs: 'primary',
  };
  // Without a value the driver reads PGTARGETSESSIONATTRS itself, so the value is removed once its options are parsed.
  const parsed = { ...postgres(options as unknown as Options<never>).options, target_session_attrs: undefined };
  Object.assign(parsed.parsers, codecs.parsers);
  Object.assign(parsed.serializers, codecs.serializers);
  return postgres(parsed as unknown as Options<never>);
}

function failingSocket(): Duplex {
  const error = connectionError('CONNECTION_CLOSED', 'the server closed the connection');
  return new Duplex({ read: () => {}, write: (_chunk, _encoding, done) => done(error) });
}
