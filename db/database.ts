import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';

/** Drizzle, on the database or inside a transaction. */
export type Orm = PgDatabase<PgQueryResultHKT>;

/** What both drivers give. */
export interface Database {
  readonly orm: Orm;
  /** No other process can be using it. */
  readonly exclusive: boolean;
  /**
   * Runs a statement that is parsed and planned once. The drivers agree only on text, booleans, `integer` and
   * `float8`, so parameters are text and results must be cast to one of those.
   */
  prepared<Row>(statement: string, params: readonly string[]): Promise<Row[]>;
  /** Use only the handle that it gives: the embedded database has one connection, which the transaction holds. */
  transaction<Result>(work: (orm: Orm) => Promise<Result>): Promise<Result>;
  /** `onConnect` is called each time that listening starts or resumes, since something may have been missed. */
  listen(channel: string, onMessage: (payload: string) => void, onConnect: () => void): Promise<void>;
  /** Copies the embedded database's files as they are at one instant. A server has no such method. */
  copyTo?(folder: string): Promise<void>;
  close(): Promise<void>;
}

/** The error that the driver gave. Drizzle wraps it in one that quotes the query's parameters. */
export function driverError(error: unknown): unknown {
  return error instanceof Error && 'query' in error && error.cause ? error.cause : error;
}

function codeOf(error: unknown): string {
  return String((driverError(error) as { code?: unknown } | undefined)?.code);
}

const outageCodes = [
  // PostgreSQL's classes for connections, resources and shutdowns; a standby; our own idle timeout.
  /^(08...|53...|57P0.|25006|25P03)$/,
  // What an operator's `statement_timeout`, `lock_timeout` and `default_transaction_isolation` make of a busy moment.
  /^(57014|55P03|40001)$/,
  // `transaction_timeout` ends the session. The driver gives its error to the next statement, whoever's that is.
  /^25P04$/,
  // The driver's and the socket's.
  /^(CONNECTION_\w+|CONNECT_TIMEOUT|ECONN\w+|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN)$/,
];

/** Whether the database could not be reached or was too busy, so that the same statement may work later. */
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
