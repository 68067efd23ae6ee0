import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { recordOf } from '../../machines/chart/context.ts';
import type { Report } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import { Call, type CallOwner } from './call.ts';
import type { ActorHost } from './host.ts';

/** Starts and stops one run's calls, so that those which execute are the ones that its last commit asks for. */
export class Calls implements CallOwner {
  readonly report: (report: Report) => void;
  readonly #host: ActorHost;
  readonly #runId: string;
  /** A call stays here after it has ended, until its result is committed. */
  readonly #byStep = new Map<string, Call>();
  /** The term of the lease in which the run was last committed. */
  #term = -1;
  #awaitingCommit: (() => void)[] = [];

  constructor(host: ActorHost, runId: string, report: (report: Report) => void) {
    this.#host = host;
    this.report = report;
    this.#runId = runId;
  }

  get size(): number {
    return this.#byStep.size;
  }

  get ownsRun(): boolean {
    return this.#host.lease.holds(this.#term);
  }

  /** Brings the calls of these steps up to date, after a commit that was sent in `term` and left the run with this node. */
  sync(run: Run, steps: readonly IndexedStep[], term: number): void {
    this.#term = term;
    for (const step of steps) {
      const { call: number, began } = recordOf(run.snapshot.context, step);
      const call = this.#byStep.get(step.id);
      if (call && call.number === number) {
        if (began) call.startWasCommitted();
        continue;
      }
      if (call) this.#stop(step.id, call);
      if (number === undefined || this.#host.lifecycle.closing) continue;
      const next = new Call(this.#host, this, run, step);
      this.#byStep.set(step.id, next);
      next.start(this.#host.stopping.exitOf(this.#runId, step.id));
    }
    if (this.#awaitingCommit.length > 0) for (const resolve of this.#awaitingCommit.splice(0)) resolve();
  }

  nextCommit(): Promise<void> {
    return new Promise((resolve) => this.#awaitingCommit.push(resolve));
  }

  stopAll(): void {
    this.#term = -1;
    for (const [step, call] of this.#byStep) this.#stop(step, call);
    this.#awaitingCommit = [];
  }

  /** Stops the bodies because the engine is closing, and resolves when they have returned. */
  async interrupt(): Promise<void> {
    for (const [step, call] of this.#byStep) {
      if (call.isExecuting && !call.step.idempotent) this.report({ type: 'interrupted', step, call: call.number });
      this.#stop(step, call);
    }
    await this.#host.stopping.exitOf(this.#runId);
  }

  #stop(step: string, call: Call): void {
    this.#byStep.delete(step);
    const exited = call.stop();
    if (exited) this.#host.stopping.add(this.#runId, step, exited);
  }
}
