import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Database } from '../database.ts';
import { guardTransactions } from './guard-transactions.ts';
import { createClient } from './server/client.ts';
import { readSettings } from './server/settings.ts';

/** Opens a pool of connections to a PostgreSQL server. `warn` hears of what the URL asks for but does not get. */
export function openServer(url: string, idleTransactionMs: number, warn: (message: string) => void): Database {
  const { client, close } = createClient(readSettings(url, process.env, warn));
  guardTransactions(client);
  const orm = drizzle(client);
  // After waiting for a lock, a transaction must see what its holder wrote, which a stricter default would hide.
  const setUp = `set transaction isolation level read committed;
    set local idle_in_transaction_session_timeout = ${Math.ceil(idleTransactionMs)}`;
  return {
    orm,
    exclusive: false,
    prepared: <Row>(statement: string, params: readonly string[]): Promise<Row[]> =>
      client.unsafe<Row[]>(statement, params as string[], { prepare: true }).execute(),
    transaction: (work) =>
      orm.transaction(async (inside) => {
        await inside.execute(sql.raw(setUp));
        return work(inside);
      }),
    listen: async (channel, onMessage, onConnect) => {
      await client.listen(channel, onMessage, onConnect);
    },
    close,
  };
}
