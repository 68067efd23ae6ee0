import { and, eq, sql } from 'drizzle-orm';
import type { TaskOutcome } from '../machines/chart/wait.ts';
import type { RunKey } from '../machines/commit.ts';
import type { Database, Orm } from './database.ts';
import { tasks } from './schema/tasks.ts';

export async function findTask(
  orm: Orm,
  workspace: string,
  id: string,
): Promise<typeof tasks.$inferSelect | undefined> {
  return (
    await orm
      .select()
      .from(tasks)
      .where(and(eq(tasks.workspace, workspace), eq(tasks.id, id)))
  )[0];
}

/**
 * Ends an open task. If no step has created it yet, the outcome is kept for later. Returns false if it had already
 * ended.
 */
export async function endTask(orm: Orm, workspace: string, outcome: TaskOutcome): Promise<boolean> {
  const status = outcome.error === undefined ? 'completed' : 'failed';
  const ending = { status, outcome, undelivered: true, finishedAt: sql`now()` } as const;
  const ended = await orm
    .insert(tasks)
    .values({ workspace, id: outcome.id, ...ending })
    .onConflictDoUpdate({
      target: [tasks.workspace, tasks.id],
      set: { ...ending, undelivered: sql`${tasks.parentId} is null` },
      setWhere: eq(tasks.status, 'open'),
    })
    .returning({ id: tasks.id });
  if (ended.length === 0) return false;
  await orm
    .update(tasks)
    .set({ status: 'cancelled', finishedAt: sql`now()` })
    .where(and(eq(tasks.workspace, workspace), eq(tasks.parentId, outcome.id), eq(tasks.status, 'open')));
  return true;
}

/** Returns a task's cost, and locks the task until the transaction ends. */
export async function lockTaskCost(
  orm: Orm,
  workspace: string,
  id: string,
): Promise<{ cents: number; tokens: number } | undefined> {
  const [cost] = await orm
    .select({ cents: tasks.costCents, tokens: tasks.tokens })
    .from(tasks)
    .where(and(eq(tasks.workspace, workspace), eq(tasks.id, id)))
    .for('update');
  return cost;
}

/** Adds to a task's cost, and returns the step that the task belongs to. */
export async function addToTaskCost(
  orm: Orm,
  workspace: string,
  id: string,
  { cents, tokens }: { cents: number; tokens: number },
): Promise<{ runId: string | null; stepId: string | null } | undefined> {
  const [owner] = await orm
    .update(tasks)
    .set({ costCents: sql`${tasks.costCents} + ${cents}`, tokens: sql`${tasks.tokens} + ${tokens}` })
    .where(and(eq(tasks.workspace, workspace), eq(tasks.id, id)))
    .returning({ runId: tasks.runId, stepId: tasks.stepId });
  return owner;
}

const deliver = `
  with woken as (
    delete from runchart.waits w using runchart.tasks t
    where t.undelivered and w.name = t.id and w.kind = 'task' and w.workspace = t.workspace
    returning w.workspace, w.run_id, w.step, t.id, t.outcome),
  delivered as (
    update runchart.tasks t set undelivered = false from woken w
    where t.workspace = w.workspace and t.id = w.id and t.run_id is not null),
  used_up as (
    delete from runchart.tasks t using woken w where t.workspace = w.workspace and t.id = w.id and t.run_id is null)
  insert into runchart.inbox (workspace, run_id, message)
  select workspace, run_id, format('{"type":"taskEnded","step":%s,"outcome":%s}', step, outcome) from woken
  returning workspace, run_id::text as id`;

/**
 * Puts the outcome of each ended task into the inbox of the runs that wait for it, and returns those runs. It is called
 * both after a task ends and after a wait begins, so the order of those two does not matter.
 */
export function deliverEndedTasks(database: Database): Promise<RunKey[]> {
  return database.prepared<RunKey>(deliver, []);
}
