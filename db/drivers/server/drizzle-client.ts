import type { Rows, Statement } from './connection.ts';

/** Runs statements, either each on any connection or all in one transaction. */
export interface Session {
  query(statement: Statement): Promise<Rows>;
  /** Runs `work` in a transaction, or under a savepoint if this session is a transaction already. */
  transaction<Result>(work: (inside: Session) => Promise<Result>): Promise<Result>;
}

/** Gives a session the few methods of a `postgres` client that Drizzle calls. */
export function drizzleClient(session: Session): object {
  const begin = <Result>(work: (client: object) => Promise<Result>): Promise<Result> =>
    session.transaction((inside) => work(drizzleClient(inside)));
  return {
    // Drizzle either awaits this or calls `values`, so the statement is sent only then.
    unsafe: (text: string, params: unknown[]) => ({
      values: () => session.query({ text, params, asArrays: true }),
      // biome-ignore lint/suspicious/noThenProperty: It stands in for the driver's query, which is a lazy promise.
      then: (resolve: (rows: Rows) => void, reject: (error: unknown) => void) =>
        session.query({ text, params }).then(resolve, reject),
    }),
    begin,
    savepoint: begin,
  };
}
