import { and, desc, eq, getTableColumns, lt, type SQL, sql } from 'drizzle-orm';
import type { DeliveryStatus } from '../machines/trigger.ts';
import { type Batch, readBatch } from './batch.ts';
import type { Database, Orm } from './database.ts';
import { distinctValues, inTurns } from './in-turns.ts';
import { deliveries } from './schema/triggers.ts';

export type DeliveryRow = typeof deliveries.$inferSelect;
export type DeliverySummary = Omit<DeliveryRow, 'data' | 'start'>;
export type Outcome = Pick<DeliveryRow, 'status' | 'reason' | 'runId'>;
type DeliveryKey = Pick<DeliveryRow, 'workspace' | 'id'>;

const hasKey = ({ workspace, id }: DeliveryKey): SQL | undefined =>
  and(eq(deliveries.workspace, workspace), eq(deliveries.id, id));

/** Returns false, and adds nothing, if the trigger has already accepted a delivery with the same key. */
export async function addDelivery(orm: Orm, row: DeliveryRow): Promise<boolean> {
  return (await orm.insert(deliveries).values(row).onConflictDoNothing().returning({ id: deliveries.id })).length > 0;
}

/**
 * Records a delivery's outcome. If two nodes tried the delivery and either started its run, `dispatched` is what stays.
 */
export async function settleDelivery(orm: Orm, key: DeliveryKey, outcome: Outcome): Promise<void> {
  await orm
    .update(deliveries)
    .set({ ...outcome, start: null })
    .where(and(hasKey(key), outcome.status === 'dispatched' ? undefined : eq(deliveries.status, 'pending')));
}

export async function findDelivery(orm: Orm, key: DeliveryKey): Promise<DeliveryRow | undefined> {
  return (await orm.select().from(deliveries).where(hasKey(key)))[0];
}

/** Finds the delivery with this key that its trigger has accepted. */
export async function findAccepted(
  orm: Orm,
  { workspace, triggerId, key }: Pick<DeliveryRow, 'workspace' | 'triggerId' | 'key'>,
): Promise<DeliveryRow | undefined> {
  if (key === null) return undefined;
  const accepted = sql`status in ('pending', 'dispatched')`;
  const isSame = and(eq(deliveries.key, key), eq(deliveries.triggerId, triggerId), eq(deliveries.workspace, workspace));
  return (await orm.select().from(deliveries).where(and(isSame, accepted)))[0];
}

export interface PendingDelivery extends DeliveryKey {
  templateId: string;
  receivedAt: number;
}

const selectPending = `select workspace, id::text, template_id as "templateId",
    (extract(epoch from received_at) * 1000)::float8 as "receivedAt"
  from ${inTurns({
    workspaces: distinctValues('deliveries', 'workspace', "status = 'pending'"),
    rows: "select workspace, id, template_id, received_at from runchart.deliveries where status = 'pending' and workspace = w.value",
    order: 'id',
    limit: '$1::text::integer',
  })} d order by place, d.id`;

/** Lists pending deliveries, each workspace's oldest first. It leaves out their data, which may be megabytes. */
export function findPending(database: Database, limit: number): Promise<PendingDelivery[]> {
  return database.prepared(selectPending, [String(limit)]);
}

export interface DeliveryQuery {
  templateId?: string;
  triggerId?: string;
  status?: DeliveryStatus;
  before?: string;
  limit: number;
}

export function listDeliveries(orm: Orm, workspace: string, query: DeliveryQuery): Promise<Batch<DeliverySummary>> {
  const { data, start, ...columns } = getTableColumns(deliveries);
  const conditions = and(
    eq(deliveries.workspace, workspace),
    query.templateId === undefined ? undefined : eq(deliveries.templateId, query.templateId),
    query.triggerId === undefined ? undefined : eq(deliveries.triggerId, query.triggerId),
    query.before === undefined ? undefined : lt(deliveries.id, query.before),
    query.status && eq(deliveries.status, query.status),
  );
  return readBatch(columns, desc(deliveries.id), query.limit, (fields) =>
    orm.select(fields).from(deliveries).where(conditions),
  );
}

/**
 * Deletes deliveries that are older than `before`, or not among the `maxRows` newest of their trigger and status.
 * Counting by status keeps a flood of bad signatures from pushing out the rest. An accepted delivery with a key is
 * deleted only by age, because it is needed to recognise duplicates.
 */
export async function pruneDeliveries(orm: Orm, before: Date, maxRows: number): Promise<void> {
  await orm.execute(sql`delete from runchart.deliveries d using (
      select workspace, id, row_number() over (partition by trigger_id, status order by id desc) as place
      from runchart.deliveries) ranked
    where d.workspace = ranked.workspace and d.id = ranked.id and d.status <> 'pending'
      and (d.received_at < ${before.toISOString()}::timestamptz
        or (place > ${maxRows} and (d.key is null or d.status <> 'dispatched')))`);
}
