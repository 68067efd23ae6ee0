import { and, eq } from 'drizzle-orm';
import type { Lineage } from '../machines/commit.ts';
import type { Orm } from './database.ts';
import { runs } from './schema/runs.ts';
import { tasks } from './schema/tasks.ts';

export interface Descent {
  id: string;
  parentId: string | null;
  lineage: Lineage;
}

/** The run, then its parent, and so on up. */
export async function descentOf(orm: Orm, workspace: string, runId: string): Promise<Descent[]> {
  const [run] = await orm
    .select({ id: runs.id, parentId: runs.parentId, lineage: runs.lineage })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.id, runId)));
  if (!run) return [];
  return [run, ...(run.parentId ? await descentOf(orm, workspace, run.parentId) : [])];
}

/** The steps of a run that have started a task or a child. */
export async function delegatingSteps(orm: Orm, workspace: string, runId: string): Promise<string[]> {
  const withTasks = await orm
    .selectDistinct({ step: tasks.stepId })
    .from(tasks)
    .where(and(eq(tasks.workspace, workspace), eq(tasks.runId, runId)));
  const children = await orm
    .select({ lineage: runs.lineage })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.parentId, runId)));
  return [...withTasks, ...children.map(({ lineage }) => lineage)].flatMap(({ step }) => step ?? []);
}
