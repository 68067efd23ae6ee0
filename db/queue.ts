import { and, asc, count, eq, inArray, isNull, type SQL, sql } from 'drizzle-orm';
import { type RunKey, unclaimed } from '../machines/commit.ts';
import type { RunStatus } from '../machines/run.ts';
import type { Database, Orm } from './database.ts';
import { runs } from './schema/runs.ts';
import { templates } from './schema/templates.ts';

/**
 * Starts as many of a template's queued runs as `maxParallelRuns` allows, oldest first. Call it in a transaction. It
 * locks the template's row, so two nodes cannot both fill the same free place.
 */
export async function admitQueued(orm: Orm, workspace: string, templateId: string): Promise<RunKey[]> {
  const [template] = await orm
    .select({ limit: templates.maxParallelRuns })
    .from(templates)
    .where(and(eq(templates.workspace, workspace), eq(templates.id, templateId)))
    .for('update');
  const hasStatus = (...statuses: RunStatus[]): SQL | undefined =>
    and(
      inArray(runs.status, statuses),
      eq(runs.workspace, workspace),
      eq(runs.templateId, templateId),
      isNull(runs.finishedAt),
    );

  let room = Number.MAX_SAFE_INTEGER;
  if (template?.limit) {
    const [active] = await orm.select({ runs: count() }).from(runs).where(hasStatus('running', 'suspended'));
    room = template.limit - (active?.runs ?? 0);
  }
  if (room <= 0) return [];
  // A run that waits for its concurrency key does not hold up those behind it.
  const admissible = and(hasStatus('queued'), isNull(runs.keyWait));
  const oldest = orm.select({ id: runs.id }).from(runs).where(admissible).orderBy(asc(runs.id)).limit(room);
  return orm
    .update(runs)
    .set({ status: 'running', owner: unclaimed, version: sql`${runs.version} + 1` })
    .where(and(eq(runs.workspace, workspace), eq(runs.status, 'queued'), sql`${runs.id} = any (array(${oldest}))`))
    .returning({ workspace: runs.workspace, id: runs.id });
}

const selectQueues = `
  select workspace, id as "templateId" from runchart.templates t
  where (select true from runchart.runs r
    where r.status = 'queued' and r.key_wait is null and r.workspace = t.workspace and r.template_id = t.id limit 1)`;

export function findQueues(database: Database): Promise<{ workspace: string; templateId: string }[]> {
  return database.prepared(selectQueues, []);
}
