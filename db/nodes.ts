import { eq } from 'drizzle-orm';
import type { Database, Orm } from './database.ts';
import { nodes } from './schema/nodes.ts';

const renew = `
  with renewed as (
    insert into runchart.nodes (id, lease_until) values ($1::uuid, clock_timestamp() + $2::text::interval)
    on conflict (id) do update set lease_until = excluded.lease_until)
  select exists (select from runchart.nodes where id <> $1::uuid and lease_until > now()) as "hasPeers"`;

/** Extends a node's lease, by the database's clock. Returns whether any other node is alive. */
export async function renewLease(database: Database, id: string, ms: number): Promise<boolean> {
  const [row] = await database.prepared<{ hasPeers: boolean }>(renew, [id, `${Math.ceil(ms)} milliseconds`]);
  return row?.hasPeers ?? false;
}

export async function removeNode(orm: Orm, id: string): Promise<void> {
  await orm.delete(nodes).where(eq(nodes.id, id));
}

export async function removeAllNodes(orm: Orm): Promise<void> {
  await orm.delete(nodes);
}

export async function notify(database: Database, channel: string, payload: string): Promise<void> {
  await database.prepared('select pg_notify($1, $2)::text', [channel, payload]);
}
