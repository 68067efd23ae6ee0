import type { StepInstance } from '../../machines/chart/frame.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { claimOf } from '../../machines/chart/pins.ts';
import type { CommitPlan } from '../core/commit-plan.ts';
import type { Report } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import { isForWorker } from '../core/worker-commands.ts';
import { Call, type CallOwner } from './call.ts';
import type { ActorHost } from './host.ts';
import { RemoteCall } from './remote-call.ts';

/** Starts and stops one run's calls, so that those which execute are the ones that its last commit asks for. */
export class Calls implements CallOwner {
  readonly report: (report: Report) => void;
  readonly #host: ActorHost;
  readonly #runId: string;
  /** A call stays here after it has ended, until its result is committed. */
  readonly #byStep = new Map<string, Call | RemoteCall>();
  /** This is the run as this node last committed it. */
  #run: Run | undefined;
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

  /** Whether no body of the run executes here, nor is still exiting. */
  get isIdle(): boolean {
    return !this.#host.stopping.exitOf(this.#runId) && ![...this.#byStep.values()].some((call) => call.isExecuting);
  }

  /** Whether the run is between steps: it is idle, and no call waits for a slot or a worker either. */
  get haveAllEnded(): boolean {
    return this.isIdle && [...this.#byStep.values()].every((call) => call instanceof Call && call.isOver);
  }

  get ownsRun(): boolean {
    return this.#host.lease.holds(this.#term);
  }

  /** Takes note of a stored commit, before `sync` or `stopAll` acts on it. */
  committed({ after, returnedCalls }: CommitPlan): void {
    this.#run = after;
    for (const instance of returnedCalls) {
      const call = this.#byStep.get(nameOf(instance));
      if (call instanceof RemoteCall) call.hasReturned = true;
    }
  }

  /**
   * Brings the calls up to date, after a commit that was sent in `term` and left the run with this node. Without
   * `changed`, every step is looked at.
   */
  sync(run: Run, changed: readonly StepInstance[] | undefined, term: number): void {
    const { chart } = run.identity.template;
    const instances = changed ?? chart.instances(run.snapshot);
    this.#term = term;
    if (!changed) {
      const active = new Set(instances.map(nameOf));
      for (const [name, call] of this.#byStep) if (!active.has(name)) this.#stop(name, call);
    }
    for (const instance of instances) {
      const call = this.#byStep.get(nameOf(instance));
      if (call && call.number !== instance.record.call) this.#stop(nameOf(instance), call);
      else if (instance.record.began && call instanceof Call) call.startWasCommitted();
      else if (call instanceof RemoteCall) call.isClaimed = claimOf(instance.record) !== undefined;
    }
    for (const instance of instances) {
      const { closing, draining } = this.#host.lifecycle;
      if (instance.record.call === undefined || closing || draining) continue;
      const name = nameOf(instance);
      if (this.#byStep.has(name)) continue;
      const call = isForWorker(run, instance)
        ? new RemoteCall(this.#host.temporal, () => this.#run ?? run, this.report, instance)
        : new Call(this.#host, this, run, instance);
      this.#byStep.set(name, call);
      // A handler, the next round and the step after a block must not overlap any step that was stopped before them.
      call.start(this.#host.stopping.exitOf(this.#runId, chart.unwinds ? undefined : name));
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

  /** Stops the bodies because the engine is closing, and resolves when they have returned. Those on workers go on. */
  async interrupt(): Promise<void> {
    for (const [name, call] of this.#byStep) {
      const { frame, step } = call.instance;
      if (call.isExecuting && !call.instance.record.inspecting)
        this.report({ type: 'interrupted', frame, step: step.id, call: call.number });
      this.#stop(name, call);
    }
    await this.#host.stopping.exitOf(this.#runId);
  }

  #stop(step: string, call: Call | RemoteCall): void {
    this.#byStep.delete(step);
    const exited = call.stop();
    if (exited) this.#host.stopping.add(this.#runId, step, exited);
  }
}

function nameOf({ frame, step }: StepInstance): string {
  return frame === rootFrame ? step.id : `${frame}\0${step.id}`;
}
