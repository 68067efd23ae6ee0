// A step with `continues` goes on with the conversation of an earlier task. All that it needs is in the tasks' rows.
import { RunchartError } from '../../machines/errors.ts';
import { asText } from '../../machines/json.ts';
import { blocksAround } from '../../machines/template/continues.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { type AgentTask, asAgentTask } from './assignment.ts';
import type { Job } from './harnesses/job.ts';
import { type StepKey, stepKeyOf, type TaskStore } from './store/task-store.ts';

/** Returns the step's item or round in each block around it. They end its idempotency key, after its run and number. */
export function placeOf({ idempotencyKey }: BodyContext): string | undefined {
  return idempotencyKey.split('.').slice(2).join('.') || undefined;
}

const indexesOf = (place: string | undefined): number[] => place?.split('.').map(Number) ?? [];

/**
 * Returns the answered tasks of the last execution of the step that this one continues. They are of this step's own
 * item in every `each`. In the first round of a `repeat` there may be none yet.
 */
export async function continuedTasks(store: TaskStore, ctx: BodyContext): Promise<AgentTask[]> {
  const { continues } = ctx.config;
  if (continues === undefined) return [];
  const { shared } = blocksAround(ctx.template, ctx.stepId, continues);
  const own = indexesOf(placeOf(ctx));
  const precedes = ({ request }: AgentTask): boolean => {
    const theirs = indexesOf(request.place);
    const depth = shared.findIndex((_, each) => theirs[each] !== own[each]);
    return depth < 0 ? continues !== ctx.stepId : (theirs[depth] ?? 0) < (own[depth] ?? 0);
  };
  const items = shared.includes('each')
    ? shared.map((type, depth) => (type === 'each' ? (own[depth] ?? 0) : null))
    : undefined;
  const rows = await store.listContinued(stepKeyOf(ctx), continues, items);
  const tasks = rows.flatMap((row) => (row.parentId ? [] : (asAgentTask(row) ?? []))).filter(precedes);
  const last = tasks.findLast(({ status }) => status === 'completed');
  if (last) {
    const ofLast = ({ attempt, request, status }: AgentTask): boolean =>
      status === 'completed' && attempt === last.attempt && request.place === last.request.place;
    return tasks.filter(ofLast);
  }
  const mayComeLater = shared.includes('repeat') && (tasks.length === 0 || continues === ctx.stepId);
  if (mayComeLater) return [];
  const message = `The step "${continues}" has not answered in this run, so there is no conversation to continue`;
  throw new RunchartError('conflict', `${message}. Put this step after it`);
}

/** Chooses the task that an agent goes on with. After a team's step, each member has its own. */
export function taskToContinue(tasks: readonly AgentTask[], agentId: string): AgentTask | undefined {
  if (tasks.length <= 1) return tasks[0];
  const [task, ...others] = tasks.filter(({ request }) => request.assignee === agentId);
  if (task && others.length === 0) return task;
  const message = `The step "${tasks[0]?.stepId}" had ${tasks.length} conversations, and "${agentId}" did not have exactly one of them`;
  throw new RunchartError('conflict', `${message}. Remove continues, and put the answers in the prompt`);
}

/**
 * Returns what a harness needs to go on with the task's conversation. A session is handed on only once, because it then
 * holds turns that a second step, or a second attempt, must not see.
 */
export async function resumptionOf(store: TaskStore, task: AgentTask): Promise<Pick<Job, 'assignment' | 'earlier'>> {
  const { request } = task;
  const before = request.continues ? asAgentTask(await store.require(task, request.continues)) : undefined;
  if (!before) return { assignment: request };
  const { prompt } = request;
  const cents = (before.request.centsBefore ?? 0) + before.costCents;
  // An agent keeps its sessions by folder, and a session keeps its model.
  const canLoad = (['assignee', 'folder', 'model'] as const).every((field) => before.request[field] === request[field]);
  const sessionId = canLoad ? await store.takeSession(task, before.id) : undefined;
  return {
    assignment: { ...request, prompt: withHistory(await exchangesBefore(store, task, before.id), prompt) },
    earlier: sessionId === undefined ? undefined : { sessionId, prompt, cents },
  };
}

interface Exchange {
  prompt: string;
  reply: string;
}

/** Returns the prompts and replies of the conversation that ends with the task `lastId`, oldest first. */
export async function exchangesBefore(
  store: TaskStore,
  step: StepKey,
  lastId: string | undefined,
): Promise<Exchange[]> {
  const exchanges: Exchange[] = [];
  let id = lastId;
  while (id !== undefined) {
    const task = asAgentTask(await store.require(step, id));
    if (task) exchanges.push({ prompt: task.request.prompt, reply: asText(task.outcome?.output) });
    id = task?.request.continues;
  }
  return exchanges.reverse();
}

/** Puts the earlier prompts and replies before a prompt, for an agent that does not remember them. */
export function withHistory(exchanges: readonly Exchange[], prompt: string): string {
  const history = exchanges.map((each) => `<prompt>\n${each.prompt}\n</prompt>\n<reply>\n${each.reply}\n</reply>`);
  return ['This conversation goes on. So far it was:', ...history, 'The new prompt is:', prompt].join('\n\n');
}
