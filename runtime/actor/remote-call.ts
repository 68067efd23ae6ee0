import { setTimeout as sleep } from 'node:timers/promises';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { claimOf, workerOf } from '../../machines/chart/pins.ts';
import type { Report } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import { findRemoteCall } from '../core/worker-commands.ts';
import type { Temporal } from '../remote/temporal.ts';
import type { CallIds } from '../remote/temporal-settings.ts';

/** How long a cancelled call is waited for. Its worker hears within a second, and kills its processes within two. */
const stopTimeoutMs = 5000;
/** Without Temporal, a worker hears of a cancel only when it asks the server, which it does every five seconds. */
const unheardStopMs = 7000;
const maxPauseMs = 2000;

/**
 * Keeps one call offered to the workers through Temporal, and notices when its worker is lost. It holds no slot. The
 * worker claims the call and reports on it over HTTP, to any node, so the call outlives this object and this node.
 */
export class RemoteCall {
  readonly instance: StepInstance;
  readonly number: number;
  readonly #ids: CallIds;
  readonly #temporal: Temporal | undefined;
  readonly #latestRun: () => Run;
  readonly #report: (report: Report) => void;
  readonly #stopped = new AbortController();
  readonly #polling = new AbortController();
  #delivery: Promise<unknown> | undefined;
  /** This resolves once Temporal has the activity, or has failed to take it. A cancel must not overtake the start. */
  #started: Promise<unknown> = Promise.resolve();
  #delay: string | undefined;
  #isTemporalAway = false;
  /** The worker has reported the call's end, so there is nothing to stop there. */
  hasReturned = false;
  /** A worker has claimed the call, so it may have processes to stop. */
  isClaimed: boolean;
  /** No body executes on this node. */
  readonly isExecuting = false;

  constructor(
    temporal: Temporal | undefined,
    latestRun: () => Run,
    report: (report: Report) => void,
    instance: StepInstance,
  ) {
    const { frame, step, record } = instance;
    this.instance = instance;
    this.number = record.call ?? 0;
    this.#ids = { runId: latestRun().identity.id, frame, step: step.number, call: this.number };
    this.#temporal = temporal;
    this.#latestRun = latestRun;
    this.#report = report;
    this.#delay = record.delay;
    this.isClaimed = claimOf(record) !== undefined;
  }

  start(previous: Promise<unknown> | undefined): void {
    if (previous) void previous.then(() => this.start(undefined));
    else if (this.#temporal) void this.#keepOffered(this.#temporal);
    else
      this.#setDelay('The process that holds this run has no "temporal" in its settings. Use "runchart serve" with it');
  }

  /**
   * Stops watching. If the run as last committed no longer has the call, this also cancels it, and resolves once its
   * worker has stopped. Otherwise the call goes on, for the run's next owner to find.
   */
  stop(): Promise<void> | undefined {
    const delivery = this.#delivery;
    this.#stopped.abort();
    const isCancelled = !this.hasReturned && !findRemoteCall(this.#latestRun(), this.#ids);
    const isUnheard = isCancelled && this.isClaimed && this.#isTemporalAway;
    if (!delivery || !isCancelled || isUnheard) {
      this.#polling.abort();
      return isUnheard ? sleep(unheardStopMs) : undefined;
    }
    // If this fails, the worker learns of the end when it next asks the server.
    const cancelled = this.#started.then(() => this.#temporal?.cancel(this.#ids)).then(() => delivery);
    const timeout = sleep(stopTimeoutMs, undefined, { signal: this.#polling.signal });
    return Promise.race([cancelled, timeout]).then(
      () => this.#polling.abort(),
      () => this.#polling.abort(),
    );
  }

  async #keepOffered(temporal: Temporal): Promise<void> {
    const { signal } = this.#stopped;
    const { workspace } = this.#latestRun().identity;
    const { queue = '' } = this.instance.step.placement ?? {};
    for (let pauseMs = 100; !signal.aborted; pauseMs = Math.min(pauseMs * 2, maxPauseMs)) {
      const worker = this.#worker();
      try {
        let onStarted = (): void => {};
        const started = new Promise<void>((resolve) => {
          onStarted = resolve;
        });
        const delivery = temporal.deliver(this.#ids, { workspace, queue, worker }, this.#polling.signal, () => {
          onStarted();
          this.#isTemporalAway = false;
          this.#setDelay(undefined);
        });
        this.#delivery = delivery;
        this.#started = Promise.race([started, delivery]).catch(() => {});
        const outcome = await delivery.finally(() => {
          this.#delivery = undefined;
        });
        if (outcome === 'unanswered' && worker && !signal.aborted)
          this.#report({ type: 'workerLost', ...this.#from(), worker });
      } catch (error) {
        this.#isTemporalAway = true;
        if (!signal.aborted) this.#setDelay(await temporal.explain(error));
      }
      // A call that has found its worker meanwhile goes there at once.
      if (this.#worker() === worker) await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }

  #worker(): string | undefined {
    const run = this.#latestRun();
    const instance = findRemoteCall(run, this.#ids);
    return instance && workerOf(run.identity.template.chart.scopes, run.snapshot, instance);
  }

  #setDelay(reason: string | undefined): void {
    if (reason === this.#delay || this.#stopped.signal.aborted) return;
    this.#delay = reason;
    this.#report({ type: 'delayed', ...this.#from(), reason });
  }

  #from(): Pick<Report, 'frame' | 'step' | 'call'> {
    return { frame: this.instance.frame, step: this.instance.step.id, call: this.number };
  }
}
