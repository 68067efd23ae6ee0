import { commitsStart } from '../../machines/chart/chart-step.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { messageOf } from '../../machines/errors.ts';
import { roughSizeInMemory } from '../../machines/json.ts';
import { executeCall } from '../call/execute.ts';
import { CallOutput } from '../call/output.ts';
import { type CallHost, callRequestOf } from '../call/request.ts';
import { routedByDecision } from '../core/ask.ts';
import { type AttemptResult, type FailedAttempt, failure } from '../core/attempt-result.ts';
import { dryRunResult, sampleResult } from '../core/dry-run.ts';
import { watchMsOf } from '../core/interruptions.ts';
import type { Report } from '../core/messages.ts';
import { brokenRuleOf } from '../core/rules.ts';
import type { Run } from '../core/run.ts';
import { fullFolderOf, waitForSpace } from './full-disk.ts';
import type { ActorHost } from './host.ts';
import { OutagePauses, retryDuringOutage } from './outage-retry.ts';
import { prepareSpawns } from './spawns.ts';

/** How long a stopped body is waited for. A script's processes are killed within two seconds. */
const stopTimeoutMs = 3000;
/** A larger result keeps its slot until it is committed. Quick bodies would otherwise pile up results without bound. */
const maxUnheldResultBytes = 64 * 1024;

/** What a call needs from the actor of its run. */
export interface CallOwner {
  /** Whether this node is sure that it still owns the run. */
  readonly ownsRun: boolean;
  /** Resolves at the run's next commit, after which `ownsRun` may have changed. */
  nextCommit(): Promise<void>;
  report(report: Report): void;
}

/** One call of a step's body on this node: it waits for a slot, executes, and reports its result unless it is stopped. */
export class Call {
  readonly instance: StepInstance;
  readonly number: number;
  readonly #host: ActorHost;
  readonly #owner: CallOwner;
  /** The run as of the commit that asked for this call. */
  readonly #run: Run;
  readonly #output: CallOutput;
  #phase: 'new' | 'waiting' | 'executing' | 'over' = 'new';
  #stopped = false;
  /** The call has a slot, or a place in the queue for one. */
  #hasSlot = false;
  #abort: AbortController | undefined;
  /** This ends the quarantine's watch. It lasts until the result is committed, since that too may kill the node. */
  #watch: AbortController | undefined;
  #outagePauses: OutagePauses | undefined;
  #onStartCommitted: (() => void) | undefined;
  #onReturn: (() => void) | undefined;

  constructor(host: ActorHost, owner: CallOwner, run: Run, instance: StepInstance) {
    const { frame, step, record } = instance;
    const { call = 0, attempts = 1 } = record;
    const { limits, clock, secret } = host.settings;
    this.instance = instance;
    this.number = call;
    this.#host = host;
    this.#owner = owner;
    this.#run = run;
    this.#output = new CallOutput({
      frame,
      step: step.id,
      call,
      attempt: attempts,
      secrets: run.identity.template.secrets,
      secret,
      limits,
      now: () => clock.now(),
      report: owner.report,
    });
  }

  get isExecuting(): boolean {
    return this.#phase === 'executing';
  }

  get isOver(): boolean {
    return this.#phase === 'over';
  }

  /** Starts the call once `previous` has resolved, so that it does not overlap a stopped call that is still exiting. */
  start(previous: Promise<unknown> | undefined): void {
    if (previous) {
      void previous.then(() => this.start(undefined));
    } else if (this.#phase === 'new') {
      this.#phase = 'waiting';
      this.#hasSlot = true;
      this.#host.slots.acquire(this.#run.identity.workspace, this.#withSlot);
    }
  }

  startWasCommitted(): void {
    this.#onStartCommitted?.();
  }

  /** Aborts the body and ignores whatever it does from now on. If it was executing, this resolves once it has returned. */
  stop(): Promise<void> | undefined {
    const wasExecuting = this.isExecuting;
    this.#stopped = true;
    this.#watch?.abort();
    this.#finish();
    if (!wasExecuting) return undefined;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, stopTimeoutMs);
      this.#onReturn = () => {
        clearTimeout(timer);
        resolve();
      };
      this.#abort?.abort();
    });
  }

  /** The signal is made on first use: most bodies never read it, and it costs more than the rest of their context. */
  readonly #signal = (): AbortSignal => {
    this.#abort ??= new AbortController();
    if (this.#stopped) this.#abort.abort();
    return this.#abort.signal;
  };

  #finish(keepsSlot = false): void {
    this.#phase = 'over';
    this.#output.close();
    if (keepsSlot || !this.#hasSlot) return;
    this.#hasSlot = false;
    this.#host.slots.release(this.#run.identity.workspace, this.#withSlot);
  }

  readonly #withSlot = async (): Promise<void> => {
    const from = { frame: this.instance.frame, step: this.instance.step.id, call: this.number };
    const watchMs = watchMsOf(this.instance.record);
    if (watchMs !== undefined && !this.#stopped && !(await this.#passesQuarantine(watchMs))) {
      this.#watch?.abort();
      this.#finish();
      if (!this.#stopped) this.#owner.report({ type: 'quarantined', ...from });
      return;
    }
    if (commitsStart(this.instance.step) && !this.instance.record.inspecting && !this.#stopped) {
      this.#owner.report({ type: 'began', ...from });
      await new Promise<void>((resolve) => {
        this.#onStartCommitted = resolve;
      });
    }
    while (!this.#stopped && !this.#owner.ownsRun) await this.#owner.nextCommit();
    if (this.#stopped) return;

    this.#phase = 'executing';
    let result: AttemptResult;
    let startedAt: number;
    do {
      startedAt = performance.now();
      result = await this.#attempt();
    } while (
      result.type === 'step.failed' &&
      this.instance.step.idempotent &&
      (await this.#waitToRepeat(result, startedAt))
    );
    this.#onReturn?.();
    if (this.#stopped) return;
    this.#finish(roughSizeInMemory(result) > maxUnheldResultBytes);
    this.#owner.report({ type: 'ended', ...from, result, at: this.#host.settings.clock.now() });
  };

  /** Waits if the database or a full disk has caused a failure, and then says whether to call the body again. */
  async #waitToRepeat(failed: FailedAttempt, startedAt: number): Promise<boolean> {
    const { database, settings, slots } = this.#host;
    const { workspace } = this.#run.identity;
    const fullFolder = await fullFolderOf(failed, settings.home);
    if (this.#stopped) return false;
    if (fullFolder) {
      this.#output.warn(`The step "${this.instance.step.id}" had to wait for space on the disk of ${fullFolder}`);
      const reclaimSlot = slots.lend(workspace, this.#withSlot);
      await waitForSpace(fullFolder, this.#signal());
      await reclaimSlot();
      return this.#mayRepeat();
    }
    this.#outagePauses ??= new OutagePauses();
    // The outage is recognized in the failure's text, because a body may catch the error and report it in its own words.
    // Only this engine's outages count, since a body may have other databases that fail in the same way.
    const outage = database.outages.causeOf(failed.error, startedAt);
    if (!outage || !(await this.#outagePauses.pauseAfter(outage, this.#signal())) || this.#stopped) return false;
    // Committing this line also shows whether the node still owns the run.
    this.#output.log(`The database was not available, so the body is called again: ${messageOf(outage)}\n`);
    return this.#mayRepeat();
  }

  async #mayRepeat(): Promise<boolean> {
    while (!this.#stopped && !this.#owner.ownsRun) await this.#owner.nextCommit();
    return !this.#stopped;
  }

  #passesQuarantine(watchMs: number): Promise<boolean> {
    const { workspace, id } = this.#run.identity;
    const { frame, step, record } = this.instance;
    const suspect = { workspace, name: `step ${id} ${step.number} ${frame}`, progress: record.since ?? 0 };
    this.#watch = new AbortController();
    return this.#host.quarantine.admitCall(suspect, watchMs, this.#watch.signal);
  }

  async #attempt(): Promise<AttemptResult> {
    const { template } = this.#run.identity;
    if (this.instance.record.inspecting) return this.#inspect();
    const bound = template.bind(this.instance.step);
    const refusal = bound.body
      ? (bound.problem ?? brokenRuleOf(this.#run, this.instance))
      : 'Its body is not registered';
    if (refusal) return this.#failure(refusal, false);
    const { steps } = template.chart.scopes.of(this.instance.frame);
    if (!this.#run.snapshot.context.dryRun) return routedByDecision(steps, this.instance, await this.#execute());
    if (!bound.body?.supportsDryRun) return sampleResult(steps, bound);
    return dryRunResult(steps, bound, await this.#execute());
  }

  async #inspect(): Promise<AttemptResult> {
    const broken = brokenRuleOf(this.#run, this.instance);
    if (broken) return this.#failure(broken, false);
    // No step of a dry run or a generated test has worked on files.
    if (this.#run.snapshot.context.dryRun || this.#host.settings.hasStubBodies)
      return { type: 'step.inspected', step: this.instance.step.id };
    return this.#execute();
  }

  async #execute(): Promise<AttemptResult> {
    const { settings, catalog } = this.#host;
    const run = this.#run;
    const { result, spawns } = await executeCall(
      callRequestOf(run, this.instance, settings.publicUrl),
      this.#callHost(),
    );
    if (result.type !== 'step.suspended' || spawns.length === 0) return result;
    return prepareSpawns({ run, settings, catalog, signal: this.#signal() }, spawns).then(
      (prepared) => ({ ...result, spawns: prepared }),
      (error) => this.#failure(error),
    );
  }

  #callHost(): CallHost {
    const { settings, publish, lifecycle } = this.#host;
    const { bodies, home, startedIn, limits, suspendedStepTimeoutMs, secret, secretsDir, clock } = settings;
    const { workspace, id: runId, lineage } = this.#run.identity;
    const { step, frame, record } = this.instance;
    return {
      bodies,
      home,
      startedIn,
      limits,
      suspendedStepTimeoutMs,
      secret,
      secretsDir,
      output: this.#output,
      artifacts: this.#host.artifacts.ofCall({ workspace, runId, step: step.id, frame, attempt: record.attempts ?? 1 }),
      hasStubBodies: settings.hasStubBodies,
      lendSlot: () =>
        this.isExecuting ? this.#host.slots.lend(this.#run.identity.workspace, this.#withSlot) : async () => {},
      signal: this.#signal,
      now: () => clock.now(),
      publish: (event) => {
        const published = this.isExecuting
          ? retryDuringOutage(this.#signal(), () => publish(workspace, event, lineage.depth + 1))
          : Promise.resolve();
        // A body that does not await the promise must not end the process with an unhandled rejection.
        published.catch(lifecycle.warn);
        return published;
      },
    };
  }

  #failure(reason: unknown, retry = true): AttemptResult {
    return failure(this.instance.step.id, this.#output.mask(messageOf(reason)), retry);
  }
}
