// What reaches runs from outside without naming one: the ends and the costs of tasks.
import { sendMessages } from '../db/inbox.ts';
import { addToTaskCost, deliverEndedTasks, endTask, findTask } from '../db/tasks.ts';
import { findWaiters } from '../db/waits.ts';
import type { TaskOutcome } from '../machines/chart/wait.ts';
import { messageOf, RunchartError } from '../machines/errors.ts';
import type { JsonSchema } from '../machines/template/model.ts';
import type { Note } from './actor/messages.ts';
import { checkAnswer, readOutput } from './answers.ts';
import { checkName } from './names.ts';
import type { Node } from './node/node.ts';

export async function completeTask(
  node: Node,
  workspace: string,
  id: string,
  given: { output?: unknown; error?: unknown },
): Promise<void> {
  const { database, settings } = node;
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
  for (const run of await deliverEndedTasks(database)) void node.actors.poke(run);
  await catchUp(
    node,
    workspace,
    waiters.map(({ runId }) => runId),
  );
}

/** The task's totals and the note to its run are one transaction, so a crash cannot make them differ. */
export async function addTaskCost(
  node: Node,
  workspace: string,
  id: string,
  cost: { cents: number; tokens: number },
): Promise<void> {
  const runId = await node.database.transaction(async (orm) => {
    const { runId, stepId } = (await addToTaskCost(orm, workspace, id, cost)) ?? {};
    if (!runId || typeof stepId !== 'string') return undefined;
    await sendMessages(orm, workspace, [{ runId, message: { type: 'spent', step: stepId, ...cost } satisfies Note }]);
    return runId;
  });
  if (runId) await catchUp(node, workspace, [runId]);
}

/** Resolves once these runs have read their inboxes. What stands there is safe, so a failure here is none of the caller's. */
export async function catchUp(node: Node, workspace: string, runIds: string[]): Promise<void> {
  const left = [...new Set(runIds)];
  while (left.length > 0) {
    await Promise.allSettled(left.splice(0, 200).map((id) => node.actors.ask({ workspace, id }, { type: 'catchUp' })));
  }
}
