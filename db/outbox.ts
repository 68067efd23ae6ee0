import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import type { Database, Orm } from './database.ts';
import { distinctValues, inTurns } from './in-turns.ts';
import { outbox } from './schema/triggers.ts';

export type OutboxRow = typeof outbox.$inferSelect;

/** Builds the part of a commit that adds each of a run's own events, such as `RunEnded`, if a trigger or a waiting step listens for it. */
export function insertEndEvents(ended: string): string {
  return `insert into runchart.outbox (workspace, type, template_id, depth, data, waiters)
    select c.workspace, c.type, "templateId", depth, data, waiters from ${ended} c,
      lateral (select json_agg(json_build_object('runId', run_id, 'step', step, 'since', since, 'match', match))::text as waiters
        from runchart.waits w where w.name = c.type and w.kind = 'event' and w.workspace = c.workspace) w
    where waiters is not null or exists (select from runchart.triggers t
      where t.type = c.type and t.workspace = c.workspace and t.template_id <> c."templateId" and t.enabled)
    returning id`;
}

export interface OutboxKey {
  workspace: string;
  id: number;
}

const waiting = inTurns({
  workspaces: distinctValues('outbox', 'workspace', 'set_aside_as is null'),
  rows: `select workspace, id, octet_length(data) + coalesce(octet_length(waiters), 0) as bytes from runchart.outbox
    where set_aside_as is null and workspace = w.value`,
  order: 'id',
  limit: '$1::text::integer',
});

const selectBatch = `select workspace, id::float8
  from (select *, sum(bytes) over (order by place, id) - bytes as before from ${waiting} e) e
  where before < $2::text::integer order by place, e.id`;

/** Lists the next events to publish. The batch ends with the event that reaches either limit. */
export function findInOutbox(database: Database, max: { events: number; bytes: number }): Promise<OutboxKey[]> {
  return database.prepared(selectBatch, [String(max.events), String(max.bytes)]);
}

/** Gives the number of the newest event, or 0. Later events get higher numbers. */
export async function findOutboxEnd(database: Database): Promise<number> {
  return (await database.prepared<{ id: number }>('select max(id)::float8 as id from runchart.outbox', []))[0]?.id ?? 0;
}

/** Takes those of the events that no other node is taking. Call it in the transaction that publishes them. */
export async function takeFromOutbox(orm: Orm, keys: readonly OutboxKey[]): Promise<OutboxRow[]> {
  const ids = keys.map(({ id }) => id);
  const free = orm
    .select({ id: outbox.id })
    .from(outbox)
    .where(and(inArray(outbox.id, ids), isNull(outbox.setAsideAs)))
    .for('update', { skipLocked: true });
  const taken = await orm.delete(outbox).where(sql`${outbox.id} = any (array(${free}))`).returning();
  return taken.sort((a, b) => a.id - b.id);
}

export async function setAsideInOutbox(
  orm: Orm,
  { id }: OutboxKey,
  deliveryId: string,
): Promise<Pick<OutboxRow, 'workspace' | 'type' | 'templateId'> | undefined> {
  const { workspace, type, templateId } = outbox;
  const [event] = await orm
    .update(outbox)
    .set({ setAsideAs: deliveryId })
    .where(and(eq(outbox.id, id), isNull(outbox.setAsideAs)))
    .returning({ workspace, type, templateId });
  return event;
}

/** Gives false if no event is set aside under this delivery. */
export async function returnToOutbox(orm: Orm, delivery: { workspace: string; id: string }): Promise<boolean> {
  const returned = await orm
    .update(outbox)
    .set({ setAsideAs: null })
    .where(and(eq(outbox.workspace, delivery.workspace), eq(outbox.setAsideAs, delivery.id)))
    .returning({ id: outbox.id });
  return returned.length > 0;
}

/** An event that was set aside is deleted once its delivery has been, since nobody can replay it then. */
export async function pruneOutbox(orm: Orm): Promise<void> {
  await orm.execute(sql`delete from runchart.outbox o where set_aside_as is not null
    and not exists (select from runchart.deliveries d where d.workspace = o.workspace and d.id = o.set_aside_as)`);
}
