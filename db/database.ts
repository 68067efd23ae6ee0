import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

/** This is Drizzle's query builder, either for the whole database or for one transaction. */
export type Orm = PgDatabase<PgQueryResultHKT>;

/** The embedded driver and the server driver both implement this interface. */
export interface Database {
  readonly orm: Orm;
  /** This is true if no other process can be using the database. */
  readonly exclusive: boolean;
  readonly outages: RecentOutages;
  /**
   * Runs a statement that is parsed and planned once. The drivers agree only on text, booleans, `integer` and
   * `float8`, so parameters are text and results must be cast to one of those.
   */
  prepared<Row>(statement: string, params: readonly string[]): Promise<Row[]>;
  /** Runs the lease's statement like `prepared`, but never behind other statements, and with a deadline of its own. */
  heartbeat<Row>(statement: string, params: readonly string[], timeoutMs: number): Promise<Row[]>;
  /**
   * `work` must query only through its `orm`. The embedded database has one connection, so any other query would wait
   * for ever. With `isLong`, its statements have no deadline for as long as the server is seen to work on them.
   */
  transaction<Result>(work: (orm: Orm) => Promise<Result>, options?: { isLong?: boolean }): Promise<Result>;
  /** `onConnect` is called whenever listening starts or resumes, since messages may have been missed until then. */
  listen(channel: string, onMessage: (payload: string) => void, onConnect: () => void): Promise<void>;
  /** Copies the embedded database's files as they are at one instant. A server has no such method. */
  copyTo?(folder: string): Promise<void>;
  close(): Promise<void>;
}

export interface RecentOutages {
  /** Gives the outage that a failure's text reports, if this database has had it since then on the monotonic clock. */
  causeOf(failure: string, since: number): unknown;
}

/** Returns the driver's own error. Drizzle wraps it in another, whose message quotes the query's parameters. */
export function driverError(error: unknown): unknown {
  return error instanceof Error && 'query' in error && error.cause ? error.cause : error;
}

function codeOf(error: unknown): string {
  return String((driverError(error) as { code?: unknown } | undefined)?.code);
}

const outageCodes = [
  // These are connection failures, exhausted resources, shutdowns, a write to a standby, and our idle-transaction
  // timeout.
  /^(08...|53...|57P0.|25006|25P03)$/,
  // A busy database gives these if an operator has set `statement_timeout`, `lock_timeout` or a stricter isolation
  // level.
  /^(57014|55P03|40001)$/,
  // `transaction_timeout` ends the session. The driver gives its error to the next statement, whoever's that is.
  /^25P04$/,
  // These are a failing disk, and a pooler that has lost a prepared statement.
  /^(58030|26000)$/,
  // These come from the driver and from the socket.
  /^(CONNECTION_\w+|CONNECT_TIMEOUT|ECONN\w+|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/,
];

/** A quota or a read-only file system has no code of its own, so it is known by the part of PostgreSQL that met it. */
const storageSources = ['md.c', 'fd.c', 'buffile.c', 'slru.c'];

/** Tells whether the database was unreachable, full or too busy, in which case the same statement may work later. */
export function isOutage(error: unknown): boolean {
  const source = (driverError(error) as { file?: string } | undefined)?.file;
  return outageCodes.some((codes) => codes.test(codeOf(error))) || storageSources.includes(source ?? '');
}

/** Tells whether an outage was a statement that took longer than our deadline, or than the server's. */
export function isTimeout(error: unknown): boolean {
  return /^(CONNECTION_TIMEOUT|57014)$/.test(codeOf(error));
}

/** Tells whether a transaction failed during its commit, so that it may have been stored all the same. */
export function mayHaveCommitted(error: unknown): boolean {
  return (driverError(error) as { mayHaveCommitted?: boolean } | undefined)?.mayHaveCommitted === true;
}

export function isDeadlock(error: unknown): boolean {
  return codeOf(error) === '40P01';
}

export function isForeignKeyViolation(error: unknown): boolean {
  return codeOf(error) === '23503';
}

export function isUniqueViolation(error: unknown): boolean {
  return codeOf(error) === '23505';
}
