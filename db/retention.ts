import { and, asc, eq, gt, inArray, isNull, lt, notExists, or } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Orm } from './database.ts';
import { deleteEndedRun } from './runs.ts';
import { runs } from './schema/runs.ts';
import { templates } from './schema/templates.ts';

/** Every workspace that has had a run, since a template's row outlives it. */
export async function listWorkspaces(orm: Orm): Promise<string[]> {
  const rows = await orm.selectDistinct({ workspace: templates.workspace }).from(templates);
  return rows.map(({ workspace }) => workspace);
}

/** Sorts after the id of every run that was created before this time, and before all later ones. */
export function idAt(time: Date): string {
  const hex = time.getTime().toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

/**
 * Call it in a transaction. Deletes the next runs after the id `after` that ended before `cutoff`, and gives their ids.
 * A run begins before it ends, so the primary key finds them, and no commit has to pay for another index.
 */
export async function deleteExpiredRuns(
  orm: Orm,
  workspace: string,
  { cutoff, after, limit }: { cutoff: Date; after: string | undefined; limit: number },
): Promise<string[]> {
  const above = alias(runs, 'above');
  const unfinishedAbove = orm
    .select({ id: above.id })
    .from(above)
    .where(
      and(
        eq(above.workspace, runs.workspace),
        or(eq(above.id, runs.parentId), eq(above.id, runs.rootId)),
        isNull(above.finishedAt),
      ),
    );
  const expired = await orm
    .select({ id: runs.id })
    .from(runs)
    .where(
      and(
        eq(runs.workspace, workspace),
        after === undefined ? undefined : gt(runs.id, after),
        lt(runs.id, idAt(cutoff)),
        lt(runs.finishedAt, cutoff),
        notExists(unfinishedAbove),
      ),
    )
    .orderBy(asc(runs.id))
    .limit(limit)
    // A retry then comes wholly before or after, and two nodes share the work.
    .for('update', { skipLocked: true });
  for (const { id } of expired) await deleteEndedRun(orm, { workspace, id });
  return expired.map(({ id }) => id);
}

/** Those of these ids that are runs, in any workspace. */
export async function findStoredIds(orm: Orm, workspaces: string[], ids: string[]): Promise<Set<string>> {
  const stored = and(inArray(runs.workspace, workspaces), inArray(runs.id, ids));
  return new Set((await orm.select({ id: runs.id }).from(runs).where(stored)).map(({ id }) => id));
}
