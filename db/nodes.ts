import { eq } from 'drizzle-orm';
import type { Database, Orm } from './database.ts';
import { nodes } from './schema/nodes.ts';

const renew = `
  with renewed as (
    insert into runchart.nodes (id, lease_until) values ($1::uuid, clock_timestamp() + $2::text::interval)
    on conflict (id) do update set lease_until = excluded.lease_until)
  select exists (select from runchart.nodes where id <> $1::uuid and lease_until > now()) as "hasPeers",
    (extract(epoch from clock_timestamp()) * 1000)::float8 as time`;

export interface Renewal {
  /** Tells whether any other node is alive. */
  hasPeers: boolean;
  /** This is the time on the database's clock, in milliseconds since 1970. */
  time: number;
}

/** Extends a node's lease, by the database's clock. */
export async function renewLease(database: Database, id: string, ms: number, timeoutMs: number): Promise<Renewal> {
  const [row] = await database.heartbeat<Renewal>(renew, [id, `${Math.ceil(ms)} milliseconds`], timeoutMs);
  return row as Renewal;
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
