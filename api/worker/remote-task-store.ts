import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentTask } from '../../bodies/agents/assignment.ts';
import {
  type Amendment,
  type Prompt,
  type StepKey,
  type StepTask,
  type SubtaskRequest,
  stepKeyOf,
  type TaskEnd,
  type TaskKey,
  type TaskStore,
} from '../../bodies/agents/store/task-store.ts';
import type { Cost } from '../../bodies/agents/usage.ts';
import type { AgentLocation } from '../../bodies/spaces/spaces.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { Ask } from './ask.ts';
import { fromWire } from './wire-task.ts';

/** The poll finds only a task that someone has ended through the API. A cancel, kill or timeout aborts the call. */
const pollMs = 5000;

/** Keeps the tasks of a worker's agents in the server's database, by asking the server. */
export class RemoteTaskStore implements TaskStore {
  readonly #ask: Ask;
  /** Emits the id of each task that this worker ends. */
  readonly #ended = new EventEmitter().setMaxListeners(0);

  constructor(ask: Ask) {
    this.#ask = ask;
  }

  async join(ctx: BodyContext): Promise<AgentLocation> {
    const thread = await this.#ask(stepKeyOf(ctx), 'joinThread', { idempotencyKey: ctx.idempotencyKey });
    return { ...thread, folder: this.folderOf(ctx) };
  }

  folderOf(ctx: BodyContext): string {
    return ctx.workDir();
  }

  count(step: StepKey, place: string | undefined): Promise<number> {
    return this.#ask(step, 'countTasks', { place });
  }

  /** The server knows which step is continued. */
  async listContinued(step: StepKey, _: string, indexes: (number | null)[] | undefined): Promise<StepTask[]> {
    return (await this.#ask(step, 'listContinued', { indexes })).map(fromWire);
  }

  async listWithSubtasks(step: StepKey, ids: string[]): Promise<StepTask[]> {
    return (await this.#ask(step, 'listWithSubtasks', { ids })).map(fromWire);
  }

  async require(step: StepKey, id: string): Promise<StepTask> {
    return fromWire(await this.#ask(step, 'getTask', { id }));
  }

  async claim(task: TaskKey, claim: { claimedBy: string; tokenHash: string }): Promise<StepTask | undefined> {
    const claimed = await this.#ask(task, 'claimTask', { id: task.id, ...claim });
    return claimed ? fromWire(claimed) : undefined;
  }

  amend(task: AgentTask, fields: Amendment): Promise<void> {
    return this.#ask(task, 'amendTask', { id: task.id, ...fields });
  }

  async takeSession(step: StepKey, id: string): Promise<string | undefined> {
    return (await this.#ask(step, 'takeSession', { id })) ?? undefined;
  }

  /** It sends the total, so that a request that is repeated adds nothing. */
  addCost(task: TaskKey, _: Cost, total: Cost): Promise<void> {
    return this.#ask(task, 'raiseCost', { id: task.id, ...total });
  }

  countRefusedAnswer(task: StepTask): Promise<number> {
    return this.#ask(task, 'countRefusedAnswer', { id: task.id, before: task.refusedAnswers });
  }

  async end(task: TaskKey, outcome: TaskEnd): Promise<void> {
    const sent = 'error' in outcome ? outcome : { output: outcome.output ?? null };
    await this.#ask(task, 'endTask', { id: task.id, outcome: sent });
    this.#ended.emit(task.id);
  }

  async untilEnded(task: TaskKey, signal: AbortSignal): Promise<void> {
    const endedHere = new AbortController();
    const onEnded = (): void => endedHere.abort();
    const over = AbortSignal.any([signal, endedHere.signal]);
    this.#ended.on(task.id, onEnded);
    while (!over.aborted && (await this.#isOpen(task)))
      await sleep(pollMs, undefined, { signal: over }).catch(() => {});
    this.#ended.off(task.id, onEnded);
  }

  async ensureSubtask(leader: AgentTask, wanted: SubtaskRequest): Promise<StepTask | undefined> {
    const subtask = await this.#ask(leader, 'ensureSubtask', { leaderId: leader.id, ...wanted });
    return subtask ? fromWire(subtask) : undefined;
  }

  storePrompt(step: StepKey, prompt: Prompt): Promise<void> {
    return this.#ask(step, 'storePrompt', prompt);
  }

  async storeReply(task: AgentTask): Promise<void> {
    if (task.status === 'completed') await this.#ask(task, 'storeReply', { id: task.id });
  }

  /** After `conflict` the call is no longer this worker's, so its agent must stop. Any other error proves nothing. */
  #isOpen(task: TaskKey): Promise<boolean> {
    return this.#ask(task, 'getTaskStatus', { id: task.id }).then(
      (status) => status === 'open',
      (error) => !(error instanceof RunchartError && error.code === 'conflict'),
    );
  }
}
