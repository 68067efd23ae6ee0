import { and, asc, eq, gt, inArray, isNotNull, isNull, lt, notExists, notInArray, or, sql } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Orm } from './database.ts';
import { deleteEndedRun } from './runs.ts';
import { runs } from './schema/runs.ts';
import { templates } from './schema/templates.ts';

/** Lists every workspace that may have runs. It reads the templates, whose rows stay even after they are deleted. */
export async function listWorkspaces(orm: Orm): Promise<string[]> {
  const rows = await orm.selectDistinct({ workspace: templates.workspace }).from(templates);
  return rows.map(({ workspace }) => workspace);
}

export interface TemplateRetention {
  workspace: string;
  templateId: string;
  days: number;
}

/** Lists the templates that have a `retentionDays` of their own, deleted ones included. */
export function listTemplateRetentions(orm: Orm): Promise<TemplateRetention[]> {
  return orm
    .select({
      workspace: templates.workspace,
      templateId: templates.id,
      days: sql<number>`${templates.retentionDays}`.mapWith(Number),
    })
    .from(templates)
    .where(isNotNull(templates.retentionDays));
}

/** This selects the runs of one template, or those of all templates but some. */
export type RunScope = { templateId: string } | { except: string[] };

/** Returns a UUID that sorts after the id of every run created before this time, and before all later ones. */
export function idAt(time: Date): string {
  const hex = time.getTime().toString(16).padStart(12, '0');
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

/**
 * Deletes the next runs after the id `after` that ended before `cutoff`, and returns their ids. Call it in a
 * transaction. Ids sort by start time and a run starts before it ends, so the primary key finds these runs without an
 * index on their end.
 */
export async function deleteExpiredRuns(
  orm: Orm,
  workspace: string,
  { scope, cutoff, after, limit }: { scope: RunScope; cutoff: Date; after: string | undefined; limit: number },
): Promise<string[]> {
  const ancestor = alias(runs, 'ancestor');
  const unfinishedAncestors = orm
    .select({ id: ancestor.id })
    .from(ancestor)
    .where(
      and(
        eq(ancestor.workspace, runs.workspace),
        or(eq(ancestor.id, runs.parentId), eq(ancestor.id, runs.rootId)),
        isNull(ancestor.finishedAt),
      ),
    );
  const expired = await orm
    .select({ id: runs.id })
    .from(runs)
    .where(
      and(
        eq(runs.workspace, workspace),
        'templateId' in scope ? eq(runs.templateId, scope.templateId) : notInArray(runs.templateId, scope.except),
        after === undefined ? undefined : gt(runs.id, after),
        lt(runs.id, idAt(cutoff)),
        lt(runs.finishedAt, cutoff),
        notExists(unfinishedAncestors),
      ),
    )
    .orderBy(asc(runs.id))
    .limit(limit)
    // The lock keeps a retry of the run from overlapping its deletion. Skipping locked rows lets two nodes share the
    // work.
    .for('update', { skipLocked: true });
  for (const { id } of expired) await deleteEndedRun(orm, { workspace, id });
  return expired.map(({ id }) => id);
}

/** Returns those of the ids that belong to a run in any of these workspaces. */
export async function findStoredIds(orm: Orm, workspaces: string[], ids: string[]): Promise<Set<string>> {
  const stored = and(inArray(runs.workspace, workspaces), inArray(runs.id, ids));
  return new Set((await orm.select({ id: runs.id }).from(runs).where(stored)).map(({ id }) => id));
}
