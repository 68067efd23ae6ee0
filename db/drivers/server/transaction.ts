import type { Connection } from './connection.ts';
import type { Session } from './drizzle-client.ts';

/** Runs `work` between `begin` and a commit or a rollback. */
export async function runTransaction<Result>(
  connection: { query: Session['query']; destroy: Connection['destroy'] },
  begin: string,
  work: (inside: Session) => Promise<Result>,
): Promise<Result> {
  const { query, destroy } = connection;
  let hasEnded = false;
  let lastError: unknown;
  let savepoints = 0;
  const inside: Session = {
    async query(statement) {
      // The connection may be in someone else's transaction by now.
      if (hasEnded) throw new Error('The transaction has ended');
      return query(statement).catch((error) => {
        // The server refuses all that follows an error with 25P02, which says nothing of the cause.
        if (error?.code !== '25P02') lastError = error;
        throw lastError ?? error;
      });
    },
    async transaction(nested) {
      const name = `savepoint_${++savepoints}`;
      await inside.query({ text: `savepoint ${name}` });
      try {
        return await nested(inside);
      } catch (error) {
        await inside.query({ text: `rollback to ${name}` });
        throw error;
      }
    },
  };

  let result: Result;
  try {
    await query({ text: begin });
    result = await work(inside);
  } catch (error) {
    hasEnded = true;
    // The server also rolls back when the connection closes.
    await query({ text: 'rollback' }).catch(destroy);
    throw error;
  }
  hasEnded = true;
  const { command } = await query({ text: 'commit' }).catch((error) => {
    throw Object.assign(error, { mayHaveCommitted: true });
  });
  // This is the server's answer if `work` caught the error of a statement and carried on.
  if (command === 'ROLLBACK') throw lastError;
  return result;
}
