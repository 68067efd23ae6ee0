import { and, desc, eq, getTableColumns, isNotNull, lt, type SQL, sql } from 'drizzle-orm';
import { type Batch, type Orm, readBatch, runs } from '../plugin-api.ts';
import { orchestrations } from './tables.ts';
import type { OrchestrationStatus } from './values.ts';

export type OrchestrationRow = typeof orchestrations.$inferSelect;
export type OrchestrationKey = Pick<OrchestrationRow, 'workspace' | 'id'>;
export type RunState = Pick<typeof runs.$inferSelect, 'status' | 'error'>;

const hasKey = ({ workspace, id }: OrchestrationKey): SQL | undefined =>
  and(eq(orchestrations.workspace, workspace), eq(orchestrations.id, id));

export async function insertOrchestration(
  orm: Orm,
  row: typeof orchestrations.$inferInsert,
): Promise<OrchestrationRow> {
  return (await orm.insert(orchestrations).values(row).returning())[0] as OrchestrationRow;
}

export async function findOrchestration(orm: Orm, key: OrchestrationKey): Promise<OrchestrationRow | undefined> {
  return (await orm.select().from(orchestrations).where(hasKey(key)))[0];
}

/** Locks the row until the transaction ends. */
export async function lockOrchestration(orm: Orm, key: OrchestrationKey): Promise<OrchestrationRow | undefined> {
  return (await orm.select().from(orchestrations).where(hasKey(key)).for('no key update'))[0];
}

export async function updateOrchestration(
  orm: Orm,
  key: OrchestrationKey,
  fields: Partial<OrchestrationRow>,
): Promise<OrchestrationRow> {
  const change = orm.update(orchestrations).set({ ...fields, updatedAt: sql`now()` });
  return (await change.where(hasKey(key)).returning())[0] as OrchestrationRow;
}

/** The list is ordered newest first. */
export function listOrchestrations(
  orm: Orm,
  workspace: string,
  query: { status?: OrchestrationStatus; ticketId?: string; cursor?: string; limit: number },
): Promise<Batch<OrchestrationRow>> {
  const { status, ticketId, cursor, limit } = query;
  return readBatch(getTableColumns(orchestrations), desc(orchestrations.id), limit, (fields) =>
    orm
      .select(fields)
      .from(orchestrations)
      .where(
        and(
          eq(orchestrations.workspace, workspace),
          status ? eq(orchestrations.status, status) : undefined,
          ticketId ? eq(orchestrations.ticketId, ticketId) : undefined,
          cursor ? lt(orchestrations.id, cursor) : undefined,
        ),
      ),
  );
}

export async function deleteOrchestration(orm: Orm, key: OrchestrationKey): Promise<void> {
  await orm.delete(orchestrations).where(hasKey(key));
}

export async function findRunState(orm: Orm, workspace: string, id: string): Promise<RunState | undefined> {
  const where = and(eq(runs.workspace, workspace), eq(runs.id, id));
  return (await orm.select({ status: runs.status, error: runs.error }).from(runs).where(where))[0];
}

/** Finds the orchestrations that are under way although their run has ended or is gone, or failed although it runs. */
export function findOutdated(orm: Orm, runId?: string): Promise<OrchestrationKey[]> {
  const { workspace, id, status } = orchestrations;
  const runGoesOn = sql`(${runs.id} is not null and ${runs.finishedAt} is null)`;
  return orm
    .select({ workspace, id })
    .from(orchestrations)
    .leftJoin(runs, and(eq(runs.workspace, workspace), eq(runs.id, orchestrations.runId)))
    .where(
      and(
        runId ? eq(orchestrations.runId, runId) : isNotNull(orchestrations.runId),
        sql`${status} not in ('proposed', 'completed', 'cancelled') and (${status} = 'failed') = ${runGoesOn}`,
      ),
    );
}
