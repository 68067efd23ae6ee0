// Every agent step stores its tasks, runs the programs for those that need one, and waits for the others.
import { RunchartError } from '../../machines/errors.ts';
import { type Body, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { AgentProcess } from './agent-process.ts';
import type { AgentRunner } from './agent-runner.ts';
import { type AgentTask, type Assignment, asAgentTask, needsProgram } from './assignment.ts';
import { continuedTasks, exchangesBefore, placeOf, taskToContinue, withHistory } from './continuation.ts';
import type { Agent } from './definitions.ts';
import { requireServer } from './mcp-servers.ts';
import { pickAgent } from './roster.ts';
import { requireHonoured, settingsOf } from './step-settings.ts';
import { stepKeyOf } from './store/task-store.ts';

/** Describes the tasks that a step wants done. Agents are named by id or by role. */
export interface Plan {
  tasks: { agent: string; prompt: string }[];
  /** The output is a list of the answers, however many there are. */
  gathers?: boolean;
  /** At most this many tasks run at once. By default they all do. */
  concurrency?: number;
  /** The agents may delegate to these team members. */
  members?: readonly string[];
  /** The agents decide a gate: they may not edit, and must submit. */
  approves?: boolean;
}

/** The step keeps this between its calls. It is written to the run's journal, so its field names must stay. */
interface Memo {
  ids: string[];
  gathers: boolean;
  concurrency: number;
}

/** Builds the `run` and `resume` of a body that carries out the plan from `planOf`. */
export function dispatching<Config>(
  runner: () => AgentRunner,
  planOf: (ctx: BodyContext<Config>) => Plan | Promise<Plan>,
): Required<Pick<Body<Config>, 'run' | 'resume'>> {
  return {
    async run(ctx) {
      try {
        return await begin(runner(), ctx, await planOf(ctx));
      } catch (error) {
        // A retry would not help, because the agent, team or space would still be missing or forbid the step's settings.
        if (!(error instanceof RunchartError && ['not-found', 'conflict'].includes(error.code))) throw error;
        return StepResult.failed(error.message, { retry: false });
      }
    },
    resume: (ctx) => resumeTasks(runner(), ctx, ctx.memo as unknown as Memo),
  };
}

async function begin(runner: AgentRunner, ctx: BodyContext, plan: Plan): Promise<StepResult> {
  if (plan.tasks.length === 0) return StepResult.ok({ mutatedState: outputOf(ctx.config, []) });
  const { store } = runner;
  const step = stepKeyOf(ctx);
  const agents = await runner.agents.list(step.workspace);
  const pick = (reference: string): Agent => pickAgent(agents, reference, runner.agents.isOnWorker);
  const tasks = plan.tasks.map(({ agent, prompt }) => ({ agent: pick(agent), prompt }));
  const members = plan.members && [...new Set(plan.members.map(pick))];
  const settings = settingsOf(ctx);
  for (const { agent } of tasks) requireHonoured(settings, agent);
  for (const name of settings.mcpServers ?? []) requireServer(runner.mcpServers, name);
  const continued = await continuedTasks(store, ctx);
  const location = await store.join(ctx);
  const { spaceId, conversationId } = location;
  const place = placeOf(ctx);
  const earlier = await store.count(step, place);

  const ids: string[] = [];
  for (const { agent, prompt } of tasks) {
    const request: Assignment = {
      place,
      ...location,
      ...settings,
      assignee: agent.id,
      harness: agent.harness.type,
      prompt,
      schema: ctx.config.outputSchema,
      ...(plan.approves && { mustSubmit: true, mode: location.mode === 'chat' ? 'review' : location.mode }),
      members: members?.map(({ id, description }) => ({ id, description })),
    };
    // The key stays the same across an interruption, and changes once these tasks are stored.
    const key = `prompt ${ctx.idempotencyKey} ${earlier} ${ids.length}`;
    // Team members share one prompt, which is stored in their thread only once.
    if (prompt !== tasks[ids.length - 1]?.prompt) {
      await store.storePrompt(step, { spaceId, conversationId, prompt, sender: step.stepId, key });
    }
    request.continues = taskToContinue(continued, agent.id)?.id;
    if (request.continues && agent.harness.type === 'external') {
      // Whoever claims an external task sees only its prompt.
      request.prompt = withHistory(await exchangesBefore(store, step, request.continues), prompt);
      request.continues = undefined;
    }
    ids.push(ctx.createTask({ ...request }));
  }
  const memo: Memo = { ids, gathers: Boolean(plan.gathers), concurrency: plan.concurrency ?? ids.length };
  if (tasks.every(({ agent }) => agent.harness.type === 'external')) return waitFor(memo);
  // No program starts before its task is committed, or a crash would leave work that nobody knows of.
  return StepResult.suspendUntilTasksComplete([], { memo });
}

function waitFor(memo: Memo): StepResult {
  return StepResult.suspendUntilTasksComplete(memo.ids, { memo, concurrency: memo.concurrency, failFast: true });
}

/** It reads only the tasks' rows, so it behaves the same after a wait, after an interruption and on another node. */
async function resumeTasks(runner: AgentRunner, ctx: BodyContext, memo: Memo): Promise<StepResult> {
  const ids = new Set(memo.ids);
  const readTasks = async (): Promise<AgentTask[]> => {
    const rows = await runner.store.listWithSubtasks(stepKeyOf(ctx), memo.ids);
    return rows.flatMap((row) => asAgentTask(row) ?? []);
  };
  const failureIn = (all: AgentTask[]): string | undefined =>
    all.find(({ id, status }) => ids.has(id) && status === 'failed')?.outcome?.error;

  let tasks = await readTasks();
  const due = tasks.filter((task) => ids.has(task.id) && task.status === 'open' && needsProgram(task));
  if (due.length > 0 && failureIn(tasks) === undefined) {
    await runPrograms(runner, ctx, due, memo);
    ctx.signal.throwIfAborted();
    tasks = await readTasks();
  }
  for (const task of tasks) await runner.store.storeReply(task);
  if (ctx.template.maxCostCents !== undefined) warnOfUncounted(ctx, tasks, await runner.agents.list(ctx.workspaceId));

  const failure = failureIn(tasks);
  if (failure !== undefined) return StepResult.failed(failure);
  const outcomes = new Map(tasks.map(({ id, outcome }) => [id, outcome]));
  const answers = memo.ids.map((id) => outcomes.get(id)?.output);
  if (answers.includes(undefined)) return waitFor(memo);
  return StepResult.ok({ mutatedState: outputOf(ctx.config, memo.gathers ? answers : answers[0]) });
}

/** Runs the tasks' programs. One failure fails the attempt, so the others are stopped before they cost more. */
async function runPrograms(
  runner: AgentRunner,
  ctx: BodyContext,
  due: AgentTask[],
  { ids, concurrency }: Memo,
): Promise<void> {
  const failed = new AbortController();
  const queue = due.values();
  const runNextTasks = async (): Promise<void> => {
    const signal = AbortSignal.any([ctx.signal, failed.signal]);
    try {
      for (const task of queue) {
        const shared = ids.length > 1 || task.request.members !== undefined;
        if (await new AgentProcess(runner, ctx, task, shared).work(signal)) failed.abort();
      }
    } catch (error) {
      failed.abort();
      throw error;
    }
  };
  const lanes = Array.from({ length: Math.min(concurrency, due.length) }, runNextTasks);
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
}

function warnOfUncounted(ctx: BodyContext, tasks: AgentTask[], agents: Agent[]): void {
  for (const { status, costCents, tokens, assignee } of tasks) {
    if (status === 'open' || costCents > 0) continue;
    const priced = agents.some(({ id, price }) => id === assignee && price !== undefined);
    if (tokens > 0 && priced) continue;
    const reason = tokens > 0 ? 'reported only tokens and has no price' : 'reported no usage';
    ctx.warn(`The agent "${assignee}" ${reason}, so maxCostCents does not count its work`);
  }
}
