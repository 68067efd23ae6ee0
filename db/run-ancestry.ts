import { and, eq } from 'drizzle-orm';
import type { Lineage } from '../machines/commit.ts';
import type { Orm } from './database.ts';
import { runs } from './schema/runs.ts';
import { tasks } from './schema/tasks.ts';
import { placeOfTask } from './task-work.ts';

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

/**
 * Returns the steps of a run that have started a task or a child. With `originalId`, the run is a fork of that one, and
 * a step is left out unless the fork has given it tasks in every item and round in which the original had.
 */
export async function delegatingSteps(
  orm: Orm,
  workspace: string,
  runId: string,
  originalId?: string,
): Promise<string[]> {
  const placesIn = (id: string): Promise<{ step: string | null; place: string | null }[]> =>
    orm
      .selectDistinct({ step: tasks.stepId, place: placeOfTask })
      .from(tasks)
      .where(and(eq(tasks.workspace, workspace), eq(tasks.runId, id)));
  const own = await placesIn(runId);
  const redone = new Set(own.map((each) => JSON.stringify(each)));
  const original = originalId === undefined ? [] : await placesIn(originalId);
  const partlyKept = new Set(original.filter((each) => !redone.has(JSON.stringify(each))).map(({ step }) => step));
  const withTasks = own.filter(({ step }) => !partlyKept.has(step));
  const children = await orm
    .select({ lineage: runs.lineage })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.parentId, runId)));
  return [...withTasks, ...children.map(({ lineage }) => lineage)].flatMap(({ step }) => step ?? []);
}
