import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import type { Database } from '../database.ts';
import { guardTransactions } from './guard-transactions.ts';

export function openServer(url: string, idleTransactionMs: number): Database {
  const client = postgres(url, {
    onnotice: () => {},
    connect_timeout: 5,
    // The driver never catches a failure of this query, so an outage during it would end the process.
    fetch_types: false,
    // The driver's own delay between connections grows to 20 s, long after a restarted server is back.
    backoff: () => 0.1,
    // The driver reads times in this style alone, whatever the server's default is.
    connection: { application_name: 'runchart', DateStyle: 'ISO' },
  });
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
    close: () => client.end({ timeout: 2 }),
  };
}
