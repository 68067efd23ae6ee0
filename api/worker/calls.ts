import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import type { Json } from '../../machines/json.ts';
import { callIsGone } from '../../runtime/core/worker-commands.ts';
import { activityIdOf, type CallIds } from '../../runtime/remote/temporal-settings.ts';
import type { Capacity } from './capacity.ts';
import { WorkerCall, type WorkerParts } from './worker-call.ts';

/** A cancel reaches a worker with the reply to a heartbeat. */
export const heartbeatMs = 500;
/** A worker that is stopping gives the server this long to take its last reports. */
const lastReportsMs = 5000;

/** The calls that a worker has. An activity only watches its call, so a call goes on when Temporal gives its activity up. */
export class WorkerCalls {
  readonly #parts: () => WorkerParts;
  readonly #capacity: Capacity;
  readonly #calls = new Map<string, { call: WorkerCall; done: Promise<void> }>();
  readonly #executing = new Set<Promise<void>>();
  #isDraining = false;

  constructor(parts: () => WorkerParts, capacity: Capacity) {
    this.#parts = parts;
    this.#capacity = capacity;
  }

  /** This is the activity. It begins the call, or finds it in progress, and sends heartbeats until it is over. */
  async watch(ids: CallIds, isPinned: boolean): Promise<void> {
    const context = Context.current();
    const { taskQueue } = context.info;
    const heartbeats = setInterval(() => context.heartbeat(), heartbeatMs);
    const cancelled = context.cancelled.catch(() => {});
    try {
      const known = this.#calls.get(activityIdOf(ids)) ?? (this.#isDraining ? undefined : this.#begin(ids, taskQueue));
      // While it drains, a worker holds the calls that are pinned to it, so that it does not count as lost.
      await Promise.race([known?.done ?? (isPinned ? cancelled : undefined), cancelled]);
      if (!known || !context.cancellationSignal.aborted) return;
      // Temporal also cancels an activity that it has lost track of, so only the server can say that the call is over.
      await known.call.check();
      if (known.call.isDropped) await known.done;
    } finally {
      clearInterval(heartbeats);
    }
  }

  /** Asks the server on behalf of a call of this step. Several items of one step may be here, and any of them will do. */
  async ask({ runId, stepId }: { runId: string; stepId: string }, method: string, args: Json): Promise<Json> {
    for (const { call } of [...this.#calls.values()]) {
      if (call.ticket.runId !== runId || call.stepId !== stepId || call.isDropped) continue;
      try {
        return await call.ask(method, args);
      } catch (error) {
        if ((error as { code?: string }).code === 'conflict') await call.check();
        if (!call.isDropped) throw error;
      }
    }
    throw callIsGone();
  }

  /** Begins no more calls, and resolves when those that execute have ended. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    await Promise.all(this.#executing);
  }

  /** Stops the bodies, and resolves once the server knows of that or has had its chance to. */
  async interrupt(): Promise<void> {
    const drained = this.drain();
    for (const { call } of this.#calls.values()) call.interrupt();
    await Promise.race([drained, sleep(lastReportsMs, undefined, { ref: false })]);
    for (const { call } of this.#calls.values()) call.drop(new Error('The worker has stopped'));
    await drained;
  }

  #begin(ids: CallIds, taskQueue: string): { call: WorkerCall; done: Promise<void> } {
    const call = new WorkerCall(this.#parts(), ids);
    const done = this.#capacity
      .withTurn(taskQueue, async (lendTurn) => {
        if (this.#isDraining) return;
        const executed = call.execute(lendTurn);
        this.#executing.add(executed);
        await executed;
        this.#executing.delete(executed);
      })
      .finally(() => this.#calls.delete(activityIdOf(ids)));
    const entry = { call, done };
    this.#calls.set(activityIdOf(ids), entry);
    return entry;
  }
}
