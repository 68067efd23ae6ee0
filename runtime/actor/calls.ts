import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { recordOf } from '../../machines/chart/context.ts';
import { Call } from '../call/call.ts';
import type { Node } from '../node/node.ts';
import type { Run } from '../run.ts';
import type { Report } from './messages.ts';

/** Keeps the bodies that execute for one run in line with what its last commit says should be executing. */
export class Calls {
  readonly #node: Node;
  readonly #report: (report: Report) => void;
  /** A call stays here after it has ended, until its result is committed. */
  readonly #byStep = new Map<string, Call>();
  /** Calls that were stopped, and whose bodies may still be winding down. */
  readonly #stopping = new Map<string, Promise<void>>();
  /** The term of the lease in which the run was last committed. */
  #term = -1;
  #confirmed: (() => void)[] = [];

  constructor(node: Node, report: (report: Report) => void) {
    this.#node = node;
    this.#report = report;
  }

  get size(): number {
    return this.#byStep.size;
  }

  /** Whether no other node can have taken the run since its last commit. */
  get inCharge(): boolean {
    return this.#node.lease.holds(this.#term);
  }

  /** After a commit that was sent in `term`, and that left the run with this node. */
  follow(run: Run, steps: readonly IndexedStep[], term: number): void {
    this.#term = term;
    for (const step of steps) {
      const { call: number, began } = recordOf(run.snapshot.context, step);
      const call = this.#byStep.get(step.id);
      if (call && call.number === number) {
        if (began) call.startWasCommitted();
        continue;
      }
      if (call) this.#stop(step.id, call);
      if (number === undefined || this.#node.closing) continue;
      const next = new Call(this.#node, run, step, { number, report: this.#report, calls: this });
      this.#byStep.set(step.id, next);
      next.start(this.#stopping.get(step.id));
    }
    if (this.#confirmed.length > 0) for (const resolve of this.#confirmed.splice(0)) resolve();
  }

  /** Resolves at the next commit, after which `inCharge` is worth asking again. */
  nextCommit(): Promise<void> {
    return new Promise((resolve) => this.#confirmed.push(resolve));
  }

  stopAll(): void {
    this.#term = -1;
    for (const [step, call] of this.#byStep) this.#stop(step, call);
    this.#confirmed = [];
  }

  /** Stops the bodies because the engine is closing, and resolves when they have wound down. */
  async interrupt(): Promise<void> {
    for (const [step, call] of this.#byStep) {
      if (call.isExecuting && !call.step.idempotent) this.#report({ type: 'interrupted', step, call: call.number });
      this.#stop(step, call);
    }
    await Promise.all(this.#stopping.values());
  }

  #stop(step: string, call: Call): void {
    this.#byStep.delete(step);
    const woundDown = call.stop();
    if (!woundDown) return;
    this.#stopping.set(step, woundDown);
    this.#node.actors.awaitAtClose(woundDown);
  }
}
