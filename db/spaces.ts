import { and, desc, eq, exists, getTableColumns, isNull, lt, ne, or, type SQL, sql } from 'drizzle-orm';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { runs } from './schema/runs.ts';
import { spaceRuns, spaces } from './schema/spaces.ts';

export type SpaceRow = typeof spaces.$inferSelect;
export type NewSpace = typeof spaces.$inferInsert;

export interface SpaceKey {
  workspace: string;
  spaceId: string;
}

async function findWhere(orm: Orm, workspace: string, condition: SQL): Promise<SpaceRow[]> {
  return orm
    .select()
    .from(spaces)
    .where(and(eq(spaces.workspace, workspace), condition));
}

export async function findSpace(orm: Orm, { workspace, spaceId }: SpaceKey): Promise<SpaceRow | undefined> {
  return (await findWhere(orm, workspace, eq(spaces.id, spaceId)))[0];
}

export async function findSpaceByKey(orm: Orm, workspace: string, key: string): Promise<SpaceRow | undefined> {
  return (await findWhere(orm, workspace, eq(spaces.key, key)))[0];
}

export function findTicketSpaces(orm: Orm, workspace: string, ticketId: string): Promise<SpaceRow[]> {
  return findWhere(orm, workspace, eq(spaces.ticketId, ticketId));
}

/** Gives the space that has this key, which is the new one only if there was none. */
export async function ensureSpace(orm: Orm, space: NewSpace): Promise<SpaceRow> {
  const [row] = await orm
    .insert(spaces)
    .values(space)
    .onConflictDoUpdate({
      target: [spaces.key, spaces.workspace],
      set: space.ticketId ? { ticketId: space.ticketId } : { key: space.key },
    })
    .returning();
  return row as SpaceRow;
}

/** Newest first. Hidden conversations are listed only for their run. */
export function listSpaces(
  orm: Orm,
  workspace: string,
  { runId, before, limit }: { runId?: string; before?: string; limit: number },
): Promise<Batch<SpaceRow>> {
  const usedBy = (id: string): SQL =>
    exists(
      orm
        .select()
        .from(spaceRuns)
        .where(and(eq(spaceRuns.workspace, workspace), eq(spaceRuns.spaceId, spaces.id), eq(spaceRuns.runId, id))),
    );
  const wanted = and(
    eq(spaces.workspace, workspace),
    runId ? usedBy(runId) : isNull(spaces.hiddenRunId),
    before ? lt(spaces.id, before) : undefined,
  );
  return readBatch(getTableColumns(spaces), desc(spaces.id), limit, (fields) =>
    orm.select(fields).from(spaces).where(wanted),
  );
}

/** Its conversations, messages and findings go with it. */
export async function deleteSpace(orm: Orm, { workspace, spaceId }: SpaceKey): Promise<boolean> {
  const gone = await orm
    .delete(spaces)
    .where(and(eq(spaces.workspace, workspace), eq(spaces.id, spaceId)))
    .returning({ id: spaces.id });
  return gone.length > 0;
}

/** The workspace of every space that can have a folder, by the space's id. */
export async function spaceOwners(orm: Orm): Promise<Map<string, string>> {
  const rows = await orm
    .select({ id: spaces.id, workspace: spaces.workspace })
    .from(spaces)
    .where(isNull(spaces.hiddenRunId));
  return new Map(rows.map(({ id, workspace }) => [id, workspace]));
}

export async function recordUse(orm: Orm, space: SpaceKey, runId: string): Promise<void> {
  await orm
    .insert(spaceRuns)
    .values({ ...space, runId })
    .onConflictDoNothing();
}

export async function isUsedBy(orm: Orm, { workspace, spaceId }: SpaceKey, runId: string): Promise<boolean> {
  const use = and(eq(spaceRuns.workspace, workspace), eq(spaceRuns.spaceId, spaceId), eq(spaceRuns.runId, runId));
  return (await orm.$count(spaceRuns, use)) > 0;
}

/** An unfinished run that uses the space, if there is one. */
export async function findUser(orm: Orm, space: SpaceKey, exceptRunId?: string): Promise<string | undefined> {
  // A fork has the space in its state, without having run the step that opened it.
  const isFork = sql`strpos(${runs.lineage}, '"forkOf":"' || ${spaceRuns.runId}) > 0`;
  const [user] = await orm
    .select({ id: runs.id })
    .from(spaceRuns)
    .innerJoin(runs, and(eq(runs.workspace, spaceRuns.workspace), or(eq(runs.id, spaceRuns.runId), isFork)))
    .where(
      and(
        eq(spaceRuns.workspace, space.workspace),
        eq(spaceRuns.spaceId, space.spaceId),
        isNull(runs.finishedAt),
        exceptRunId ? ne(runs.id, exceptRunId) : undefined,
      ),
    )
    .limit(1);
  return user?.id;
}
