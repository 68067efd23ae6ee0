// Ends tasks and adds to their costs, and tells the runs that wait for them.

import type { Database, Orm } from '../db/database.ts';
import { sendMessages } from '../db/inbox.ts';
import { addToTaskCost, deliverEndedTasks, endTask, findTask, lockTaskCost } from '../db/tasks.ts';
import { findWaiters } from '../db/waits.ts';
import type { TaskOutcome } from '../machines/chart/wait.ts';
import { messageOf, RunchartError } from '../machines/errors.ts';
import type { JsonSchema } from '../machines/template/model.ts';
import type { ActorRegistry } from './actor/registry.ts';
import { checkAnswer } from './core/answers.ts';
import type { Signal } from './core/messages.ts';
import { checkName } from './names.ts';
import { readOutput } from './outside-values.ts';
import type { Settings } from './settings.ts';

interface Cost {
  cents: number;
  tokens: number;
}

interface TaskParts {
  database: Database;
  settings: Pick<Settings, 'limits'>;
  actors: ActorRegistry;
}

export async function completeTask(
  { database, settings, actors }: TaskParts,
  workspace: string,
  id: string,
  given: { output?: unknown; error?: unknown },
): Promise<void> {
  checkName(id, "A task's id");
  const failed = given?.error !== undefined && given.error !== null;
  if (typeof given !== 'object' || given === null || (failed && given.output !== undefined)) {
    throw new RunchartError('invalid-input', 'A task ends with either { output } or { error }');
  }
  const outcome: TaskOutcome = failed
    ? { id, error: readOutput(messageOf(given.error), 'error', settings.limits) as string }
    : { id, output: readOutput(given.output, 'output', settings.limits) };

  const task = await findTask(database.orm, workspace, id);
  if (task?.status === 'open' && outcome.error === undefined)
    checkAnswer(task.request?.schema as JsonSchema | undefined, outcome.output);
  const waiters = await findWaiters(database.orm, workspace, 'task', id);
  if (!(await database.transaction((orm) => endTask(orm, workspace, outcome)))) {
    throw new RunchartError(
      'conflict',
      `The task "${id}" has ended${task && task.status !== 'open' ? `: it is ${task.status}` : ''}`,
    );
  }
  for (const run of await deliverEndedTasks(database)) void actors.wake(run);
  await actors.catchUp(
    workspace,
    waiters.map(({ runId }) => runId),
  );
}

export function addTaskCost(parts: TaskParts, workspace: string, id: string, cost: Cost): Promise<void> {
  return charge(parts, workspace, id, async () => cost);
}

/** Adds what the task's cost lacks of `total`. Unlike `addTaskCost`, it can safely be repeated. */
export function raiseTaskCost(parts: TaskParts, workspace: string, id: string, total: Cost): Promise<void> {
  return charge(parts, workspace, id, async (orm) => {
    const stored = (await lockTaskCost(orm, workspace, id)) ?? total;
    const cost = { cents: Math.max(0, total.cents - stored.cents), tokens: Math.max(0, total.tokens - stored.tokens) };
    return cost.cents + cost.tokens > 0 ? cost : undefined;
  });
}

/** The task's totals and the signal to its run are written in one transaction, so a crash cannot make them differ. */
async function charge(
  { database, actors }: TaskParts,
  workspace: string,
  id: string,
  costToAdd: (orm: Orm) => Promise<Cost | undefined>,
): Promise<void> {
  const runId = await database.transaction(async (orm) => {
    const cost = await costToAdd(orm);
    if (!cost) return undefined;
    const { runId, stepId } = (await addToTaskCost(orm, workspace, id, cost)) ?? {};
    if (!runId || typeof stepId !== 'string') return undefined;
    await sendMessages(orm, workspace, [{ runId, message: { type: 'spent', step: stepId, ...cost } satisfies Signal }]);
    return runId;
  });
  if (runId) await actors.catchUp(workspace, [runId]);
}
