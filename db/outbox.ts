import { asc, sql } from 'drizzle-orm';
import type { Orm } from './database.ts';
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

/** Takes the oldest rows that no other node is taking. Call it in the transaction that publishes them. */
export async function takeFromOutbox(orm: Orm, limit: number): Promise<OutboxRow[]> {
  const oldest = orm
    .select({ id: outbox.id })
    .from(outbox)
    .orderBy(asc(outbox.id))
    .limit(limit)
    .for('update', { skipLocked: true });
  const taken = await orm.delete(outbox).where(sql`${outbox.id} = any (array(${oldest}))`).returning();
  return taken.sort((a, b) => a.id - b.id);
}
