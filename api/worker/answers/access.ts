// Decides which tasks and spaces a worker's agent step may reach. The worker wrote the requests of that step's tasks,
// so the ids in them are checked like any other argument.
import { validate as isUuid } from 'uuid';
import { type AgentTask, asAgentTask, needsProgram } from '../../../bodies/agents/assignment.ts';
import { agentsPlugin } from '../../../bodies/agents/plugin.ts';
import type { StepTask } from '../../../bodies/agents/store/task-store.ts';
import type { AgentTaskService } from '../../../bodies/agents/task-service.ts';
import { isUsedBy } from '../../../db/spaces.ts';
import type { TaskRow } from '../../../db/task-work.ts';
import { RunchartError } from '../../../machines/errors.ts';
import type { Node } from '../../../runtime/node/node.ts';
import { requireRun } from '../../../runtime/run.ts';
import type { WorkerCall } from './method.ts';

export const agentServiceOf = (node: Node): AgentTaskService => node.settings.plugins.servicesOf(agentsPlugin);

export function outOfReach({ stepId }: WorkerCall, thing: string): RunchartError {
  return new RunchartError('forbidden', `A worker that executes the step "${stepId}" cannot reach ${thing}`);
}

export function isOwnTask(call: WorkerCall, task: TaskRow): boolean {
  return task.runId === call.runId && task.stepId === call.stepId && asAgentTask(task) !== undefined;
}

export async function ownTask(node: Node, call: WorkerCall, id: string): Promise<AgentTask> {
  const row = await agentServiceOf(node).require(call.workspace, id);
  const task = isOwnTask(call, row) && asAgentTask(row);
  if (!task) throw outOfReach(call, `the task "${id}"`);
  return task;
}

/** Returns a task whose program the worker runs. One for an external agent is not the worker's to change. */
export async function programTask(node: Node, call: WorkerCall, id: string): Promise<AgentTask> {
  const task = await ownTask(node, call, id);
  if (!needsProgram(task)) throw outOfReach(call, `the task "${id}", which is for an external agent`);
  return task;
}

/** Returns a task of the step, or of a step whose conversation it goes on with, directly or through others. */
export async function readableTask(node: Node, call: WorkerCall, id: string): Promise<StepTask> {
  const task = await agentServiceOf(node).require(call.workspace, id);
  if (task.runId === call.runId && asAgentTask(task)) {
    if (task.stepId === call.stepId || task.stepId === call.continues) return task;
    if ((await continuedSteps(node, call)).has(task.stepId)) return task;
  }
  throw outOfReach(call, `the task "${id}"`);
}

async function continuedSteps(node: Node, { workspace, runId: id, continues }: WorkerCall): Promise<Set<string>> {
  const run = node.actors.current({ workspace, id }) ?? (await requireRun(node, { workspace, id }));
  // A loop of one step shares its id with that step, so blocks are left out.
  const steps = run.identity.template.scopes.flatMap((scope) => scope.all).filter(({ inner }) => inner === undefined);
  const continuedBy = new Map(steps.map((step) => [step.id, step.config.continues]));
  const found = new Set<string>();
  for (let next = continues; next !== undefined && !found.has(next); next = continuedBy.get(next)) found.add(next);
  return found;
}

export async function requireJoined(node: Node, call: WorkerCall, spaceId: string): Promise<void> {
  const space = { workspace: call.workspace, spaceId };
  if (isUuid(spaceId) && (await isUsedBy(node.database.orm, space, call.runId))) return;
  throw outOfReach(call, 'a space that its run has not joined');
}
