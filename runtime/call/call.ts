import { commitsStart, type IndexedStep } from '../../machines/chart/chart-step.ts';
import { recordOf } from '../../machines/chart/context.ts';
import { messageOf } from '../../machines/errors.ts';
import type { Calls } from '../actor/calls.ts';
import type { Report, Verdict } from '../actor/messages.ts';
import type { Node } from '../node/node.ts';
import type { Run } from '../run.ts';
import type { BoundStep } from '../templates/template-version.ts';
import { createContext } from './context.ts';
import { dryVerdict, sampleVerdict } from './dry-run.ts';
import { CallOutput } from './output.ts';
import { breachOf } from './rules.ts';
import { prepareSpawns, type SpawnRequest } from './spawns.ts';
import { failure, verdictOnOutcome, verdictOnResult } from './verdict.ts';

/** How long a stopped body is waited for. A script's processes are killed within two seconds. */
const windDownMs = 2500;

/** One execution of a body's `run` or `resume`, from the wait for a worker slot to its checked result. */
export class Call {
  readonly number: number;
  readonly node: Node;
  /** As of the commit that asked for this call. */
  readonly run: Run;
  readonly step: IndexedStep;
  readonly bound: BoundStep;
  readonly output: CallOutput;
  readonly spawns: SpawnRequest[] = [];
  readonly #calls: Calls;
  readonly #report: (report: Report) => void;
  #phase: 'new' | 'waiting' | 'executing' | 'over' = 'new';
  #stopped = false;
  #abort: AbortController | undefined;
  #onStartCommitted: (() => void) | undefined;
  #onReturn: (() => void) | undefined;

  constructor(
    node: Node,
    run: Run,
    step: IndexedStep,
    owner: { number: number; calls: Calls; report: (report: Report) => void },
  ) {
    this.node = node;
    this.run = run;
    this.step = step;
    this.number = owner.number;
    this.#calls = owner.calls;
    this.#report = owner.report;
    this.bound = run.identity.template.bind(step);
    this.output = new CallOutput(this, owner.report);
  }

  get isExecuting(): boolean {
    return this.#phase === 'executing';
  }

  /** Made on first use: most bodies never look at it, and it costs more than the rest of their context. */
  get signal(): AbortSignal {
    this.#abort ??= new AbortController();
    if (this.#stopped) this.#abort.abort();
    return this.#abort.signal;
  }

  /** `previous` is an earlier call of the step that is still winding down, which this one should not overlap. */
  start(previous: Promise<void> | undefined): void {
    if (previous) {
      void previous.then(() => this.start(undefined));
    } else if (this.#phase === 'new') {
      this.#phase = 'waiting';
      this.node.slots.acquire(this.#withSlot);
    }
  }

  startWasCommitted(): void {
    this.#onStartCommitted?.();
  }

  /** Aborts the body and ignores whatever it does from now on. If it was executing, resolves once it has wound down. */
  stop(): Promise<void> | undefined {
    const wasExecuting = this.isExecuting;
    this.#stopped = true;
    this.#finish();
    if (!wasExecuting) return undefined;
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, windDownMs);
      this.#onReturn = () => {
        clearTimeout(timer);
        resolve();
      };
      this.#abort?.abort();
    });
  }

  /** Secrets are hidden before a long message is cut, which could leave half of one. */
  failure(reason: unknown, retry = true): ReturnType<typeof failure> {
    return failure(this.step.id, this.output.mask(messageOf(reason)), retry);
  }

  #finish(): void {
    const holdsSlot = this.#phase === 'waiting' || this.#phase === 'executing';
    this.#phase = 'over';
    this.output.close();
    if (holdsSlot) this.node.slots.release(this.#withSlot);
  }

  readonly #withSlot = async (): Promise<void> => {
    const from = { step: this.step.id, call: this.number };
    if (commitsStart(this.step) && !this.#stopped) {
      this.#report({ type: 'began', ...from });
      await new Promise<void>((resolve) => {
        this.#onStartCommitted = resolve;
      });
    }
    while (!this.#stopped && !this.#calls.inCharge) await this.#calls.nextCommit();
    if (this.#stopped) return;

    this.#phase = 'executing';
    let verdict: Verdict;
    try {
      verdict = await this.#execute();
    } catch (error) {
      verdict = this.failure(error);
    }
    this.#onReturn?.();
    if (this.#stopped) return;
    this.#finish();
    this.#report({ type: 'ended', ...from, verdict, at: this.node.settings.clock.now() });
  };

  async #execute(): Promise<Verdict> {
    const { body, problem } = this.bound;
    const { dryRun } = this.run.snapshot.context;
    if (!body || problem) return this.failure(problem ?? 'Its body is not registered', false);
    const breach = breachOf(this);
    if (breach) return this.failure(breach, false);
    if (!dryRun) return this.#executeBody();
    if (!body.supportsDryRun) return sampleVerdict(this);
    return dryVerdict(this, await this.#executeBody().catch((error) => this.failure(error)));
  }

  async #executeBody(): Promise<Verdict> {
    const { bound, node } = this;
    const { outcome } = recordOf(this.run.snapshot.context, this.step);
    if (outcome && !bound.body?.resume) return verdictOnOutcome(bound, outcome, node.settings.limits);
    const context = createContext(this);
    const result = await (outcome ? bound.body?.resume?.(context, structuredClone(outcome)) : bound.body?.run(context));
    const verdict = verdictOnResult(this, result);
    if (this.spawns.length === 0 || verdict.type === 'step.failed') return verdict;
    if (verdict.type === 'step.suspended') return { ...verdict, spawns: await prepareSpawns(this) };
    this.output.warn(`The step "${this.step.id}" did not wait for its tasks or child runs, so they never started`);
    return verdict;
  }
}
