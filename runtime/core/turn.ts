import { changedSteps } from '../../machines/chart/changes.ts';
import { bytesHeldBy, nextTimer, type RunSnapshot, statusOf } from '../../machines/chart/chart.ts';
import { commitsStart } from '../../machines/chart/chart-step.ts';
import { pending, recordOf } from '../../machines/chart/context.ts';
import type { JournalEntry, RunEvent } from '../../machines/chart/events.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { frameIn, rootFrame } from '../../machines/chart/frame.ts';
import { hasRemoteCall } from '../../machines/chart/pins.ts';
import { messageOf, shortErrorLength, shorten } from '../../machines/errors.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import type { RunStatus } from '../../machines/run.ts';
import { routedByDecision } from './ask.ts';
import type { AttemptResult } from './attempt-result.ts';
import { failure, resultOfOutcome } from './attempt-result.ts';
import { decisionFor, nextUndecided } from './decisions.ts';
import type { Evaluator } from './evaluator.ts';
import { standardEvaluator } from './evaluator.ts';
import { contradictionOf } from './held-steps.ts';
import { verdictOnInterruption } from './interruptions.ts';
import type { Report } from './messages.ts';
import type { Receiver } from './receiver.ts';
import type { Run, RunIdentity } from './run.ts';

/** Warnings are returned with each run in a list, so their number is capped. */
const maxWarnings = 100;
/** A loop whose steps are all skipped calls no body. It is spread over several turns, so that it does not hold the node. */
const maxDecisions = 500;
/** A costly decision counts as one more for each time that it does this much work. */
const unitsPerDecision = 2000;
const addsValues = new Set<RunEvent['type']>(['step.done', 'step.suspended', 'run.finished', 'block.began']);

export interface TurnOptions {
  now: number;
  limits: Limits;
  evaluator?: Evaluator;
  publicUrl?: string;
  notify?: readonly Receiver[];
}

/**
 * Takes a run from one commit to the next, in memory. Each event is tried on the chart before it joins the journal,
 * so nothing is stored that could not be replayed. Dropping a turn undoes it.
 */
export class Turn {
  readonly before: Run;
  readonly identity: RunIdentity;
  readonly now: number;
  readonly limits: Limits;
  readonly evaluator: Evaluator;
  readonly publicUrl: string | undefined;
  readonly notify: readonly Receiver[];
  readonly entries: JournalEntry[];
  readonly logs: Extract<Report, { type: 'log' }>[] = [];
  /** The workers of these steps have reported that their calls are over, so nothing there needs to be stopped. */
  readonly returnedCalls: StepInstance[] = [];
  snapshot: RunSnapshot;
  /** All of the run's warnings, if this turn has added one. */
  warnings: string[] | undefined;
  crossedBudget = false;
  #seq: number;
  #decisionsLeft = maxDecisions;

  /** For a new run, `uncommitted` is the first entry of its journal. */
  constructor(
    before: Run,
    { now, limits, evaluator = standardEvaluator, publicUrl, notify = [] }: TurnOptions,
    uncommitted?: JournalEntry,
  ) {
    this.before = before;
    this.identity = before.identity;
    this.now = now;
    this.limits = limits;
    this.evaluator = evaluator;
    this.publicUrl = publicUrl;
    this.notify = notify;
    this.entries = uncommitted ? [uncommitted] : [];
    this.snapshot = before.snapshot;
    this.#seq = before.seq;
    if (before.status !== 'queued' && this.status === 'queued') this.apply({ type: 'run.started' });
    else this.#makeDecisions();
  }

  get seq(): number {
    return this.#seq;
  }

  get status(): RunStatus {
    return statusOf(this.snapshot);
  }

  get hasEnded(): boolean {
    return this.snapshot.machine.status !== 'active';
  }

  /** Whether the run's outcome is fixed, and it only waits for its blocks to stop and for its handlers. */
  get isEnding(): boolean {
    return this.snapshot.context.outcome !== undefined;
  }

  /** Returns a step as it is now in a frame. In a frame that is gone, it is pending. */
  instance(frame: string, id: string): StepInstance {
    const step = this.identity.template.chart.scopes.of(frame).steps.get(id);
    const snapshot = frameIn(this.snapshot, frame);
    return { frame, step, record: snapshot ? recordOf(snapshot.context, step) : pending };
  }

  /**
   * Applies an event to a frame, and then makes the decisions that it calls for. It throws, and changes nothing, if a
   * reducer refuses the event or the state would pass its limit.
   */
  apply(event: RunEvent, frame = rootFrame): void {
    const { lineage, template } = this.identity;
    const error =
      lineage.forkOf && !this.isEnding && contradictionOf(template.chart.scopes, this.snapshot, event, frame);
    if (error) this.#record({ type: 'run.failed', error }, rootFrame);
    else this.#record(event, frame);
    this.#makeDecisions();
  }

  /** Ends an attempt with its result. A result that does not fit the state fails the attempt instead. */
  settle({ frame, step }: StepInstance, result: AttemptResult): void {
    if (this.hasEnded) return;
    try {
      // A handler cannot end its run early, since the other handlers must still run.
      const type = result.type === 'completed' && result.endsRun && !step.handler ? 'run.finished' : 'step.done';
      this.apply(result.type === 'completed' ? { type, results: [result.completion] } : result, frame);
    } catch (error) {
      const upload = result.type === 'completed' ? result.completion.upload : undefined;
      this.apply({ ...failure(step.id, messageOf(error)), ...(upload && { upload }) }, frame);
    }
  }

  /** Fails the run for an error of the engine's own. Its handlers get one chance to run. */
  fail(error: string): void {
    if (!this.hasEnded) this.apply({ type: this.isEnding ? 'run.aborted' : 'run.failed', error });
  }

  /** The node that owned the run has died, so whatever it may have been executing was cut short. Workers go on. */
  interruptAll(): void {
    for (const instance of this.identity.template.chart.instances(this.before.snapshot)) {
      if (hasRemoteCall(this.before.snapshot, instance)) continue;
      const { frame, step, record } = instance;
      const mayHaveBegun = record.call !== undefined && !record.inspecting && (record.began || !commitsStart(step));
      if (mayHaveBegun && this.instance(frame, step.id).record.call === record.call) {
        this.apply({ type: 'step.interrupted', step: step.id, verdict: verdictOnInterruption(record) }, frame);
      }
    }
  }

  fireTimers(until: number): void {
    for (let next = nextTimer(this.snapshot); next && next.dueAt <= until; next = nextTimer(this.snapshot)) {
      this.apply({ type: 'timer.fired', step: next.step, timer: next.timer }, next.frame);
    }
  }

  addCost(frame: string, step: string, cents: number, tokens: number): void {
    const budget = this.identity.template.definition.maxCostCents;
    this.apply({ type: 'step.cost', step, cents, tokens }, frame);
    const spent = this.snapshot.context.costCents;
    // Handlers run to their end whatever they cost, because they may be undoing what the run has done.
    if (budget === undefined || cents === 0 || spent < budget || this.isEnding) return;
    this.crossedBudget = true;
    this.apply({
      type: 'run.failed',
      error: `The run has cost ${spent} cents, and its budget is ${budget} (maxCostCents)`,
    });
  }

  /** Where a wait has ended and its body has no `resume`, the step completes in this same commit. */
  completeWaits(): void {
    const { template } = this.identity;
    for (const { frame, step, record } of changedSteps(template.chart.scopes, this.before.snapshot, this.snapshot)) {
      if (!record.outcome || record.call === undefined) continue;
      const instance = this.instance(frame, step.id);
      const bound = template.bind(step);
      if (instance.record.call !== record.call || !bound.body || bound.resumes) continue;
      // The step's files are stored by a call, which runs where they are.
      if (template.sourceOf(step).config.artifacts) continue;
      const result = resultOfOutcome(bound, record.outcome, this.limits);
      this.settle(instance, routedByDecision(template.chart.scopes.of(frame).steps, instance, result));
    }
  }

  /** Adds a line of the engine's own to a step's log. */
  note({ frame, step, record: { call = 0, attempts: attempt = 1 } }: StepInstance, line: string): void {
    this.logs.push({
      type: 'log',
      frame,
      step: step.id,
      call,
      attempt,
      stream: 'log',
      text: `${line}\n`,
      at: this.now,
    });
  }

  warn(text: string): void {
    const warnings = this.warnings ?? this.identity.warnings;
    if (warnings.length < maxWarnings && !warnings.includes(text)) this.warnings = [...warnings, text];
  }

  charge(units: number): void {
    this.#decisionsLeft -= Math.floor(units / unitsPerDecision);
  }

  #record(event: RunEvent, frame: string): void {
    const { chart } = this.identity.template;
    const entry: JournalEntry = { seq: this.#seq + 1, at: this.now, ...this.#withBoundedError(event, frame) };
    if (frame !== rootFrame) entry.frame = frame;
    const next = chart.advance(this.snapshot, entry);
    if (addsValues.has(event.type)) {
      const bytes = bytesHeldBy(next, chart.scopes);
      if (bytes > this.limits.stateBytes && bytes > bytesHeldBy(this.snapshot, chart.scopes)) {
        throw new Error(overLimit("With this step's output, the run's state", 'stateBytes', this.limits));
      }
    }
    this.snapshot = next;
    this.entries.push(entry);
    this.#seq = entry.seq;
  }

  /** A block keeps the error of each failed item. A failure cannot be refused, so it is shortened when room is scarce. */
  #withBoundedError(event: RunEvent, frame: string): RunEvent {
    if (event.type !== 'step.failed' || frame === rootFrame) return event;
    const isScarce = bytesHeldBy(this.snapshot, this.identity.template.chart.scopes) > this.limits.stateBytes / 2;
    return isScarce ? { ...event, error: shorten(event.error, shortErrorLength) } : event;
  }

  #makeDecisions(): void {
    if (!this.identity.template.chart.hasDecisions) return;
    for (let next = nextUndecided(this); next && this.#decisionsLeft-- > 0; next = nextUndecided(this)) {
      try {
        this.#record(decisionFor(this, next), next.frame);
      } catch (error) {
        this.#record(failure(next.step.id, messageOf(error), false), next.frame);
      }
    }
  }
}
