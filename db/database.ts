import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

/** This is Drizzle's query builder, either for the whole database or for one transaction. */
export type Orm = PgDatabase<PgQueryResultHKT>;

/** The embedded driver and the server driver both implement this interface. */
export interface Database {
  readonly orm: Orm;
  /** This is true if no other process can be using the database. */
  readonly exclusive: boolean;
  /**
   * Runs a statement that is parsed and planned once. The drivers agree only on text, booleans, `integer` and
   * `float8`, so parameters are text and results must be cast to one of those.
   */
  prepared<Row>(statement: string, params: readonly string[]): Promise<Row[]>;
  /**
   * `work` must query only through its `orm`. The embedded database has one connection, so any other query would wait
   * for ever.
   */
  transaction<Result>(work: (orm: Orm) => Promise<Result>): Promise<Result>;
  /** `onConnect` is called whenever listening starts or resumes, since messages may have been missed until then. */
  listen(channel: string, onMessage: (payload: string) => void, onConnect: () => void): Promise<void>;
  /** Copies the embedded database's files as they are at one instant. A server has no such method. */
  copyTo?(folder: string): Promise<void>;
  close(): Promise<void>;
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
  // These come from the driver and from the socket.
  /^(CONNECTION_\w+|CONNECT_TIMEOUT|ECONN\w+|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/,
];

/** Tells whether the database was unreachable or too busy, in which case the same statement may work later. */
export function isOutage(error: unknown): boolean {
  return outageCodes.some((codes) => codes.test(codeOf(error)));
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
