import { nextTimer, type RunSnapshot, statusOf } from '../../machines/chart/chart.ts';
import { commitsStart, type IndexedStep } from '../../machines/chart/chart-step.ts';
import { recordOf, type StepRecord } from '../../machines/chart/context.ts';
import type { Completion, JournalEntry, RunEvent } from '../../machines/chart/events.ts';
import { messageOf } from '../../machines/errors.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import type { RunStatus } from '../../machines/run.ts';
import type { AttemptResult } from './attempt-result.ts';
import { failure, resultOfOutcome } from './attempt-result.ts';
import type { Report } from './messages.ts';
import type { Run } from './run.ts';

/** XState takes longer over more results than this in one transition than it does over several transitions. */
const maxResultsPerEvent = 8;
/** Warnings are returned with each run in a list, so their number is capped. */
const maxWarnings = 100;

/**
 * Takes a run from one commit to the next, in memory. Each event is tried on the chart before it joins the journal,
 * so nothing is stored that could not be replayed. Dropping a turn undoes it.
 */
export class Turn {
  readonly before: Run;
  readonly now: number;
  readonly limits: Limits;
  readonly entries: JournalEntry[];
  readonly logs: Extract<Report, { type: 'log' }>[] = [];
  snapshot: RunSnapshot;
  /** All of the run's warnings, if this turn has added one. */
  warnings: string[] | undefined;
  crossedBudget = false;
  #seq: number;
  /** Results that arrived together, which `#flushCompletions` applies in one transition. */
  #completions: Completion[] = [];

  /** For a new run, `uncommitted` is the first entry of its journal. */
  constructor(before: Run, now: number, limits: Limits, uncommitted?: JournalEntry) {
    this.before = before;
    this.now = now;
    this.limits = limits;
    this.entries = uncommitted ? [uncommitted] : [];
    this.snapshot = before.snapshot;
    this.#seq = before.seq;
    if (before.status !== 'queued' && this.status === 'queued') this.apply({ type: 'run.started' });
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

  step(id: string): IndexedStep {
    return this.before.identity.template.chart.steps.get(id);
  }

  record(step: IndexedStep): StepRecord {
    return recordOf(this.snapshot.context, step);
  }

  /** Throws, and changes nothing, if a reducer refuses the event or the state would pass its limit. */
  apply(event: RunEvent): void {
    const entry = { seq: this.#seq + 1, at: this.now, ...event };
    const next = this.before.identity.template.chart.advance(this.snapshot, entry);
    const { bytes } = next.context.state;
    const writes = event.type === 'step.done' || event.type === 'step.suspended' || event.type === 'run.finished';
    if (writes && bytes > this.limits.stateBytes && bytes > this.snapshot.context.state.bytes) {
      throw new Error(overLimit("With this step's output, the run's state", 'stateBytes', this.limits));
    }
    this.snapshot = next;
    this.entries.push(entry);
    this.#seq = entry.seq;
  }

  /** The node that owned the run has died, so whatever it may have been executing was cut short. */
  interruptAll(): void {
    const { context } = this.before.snapshot;
    for (const step of this.before.identity.template.chart.steps.all) {
      const { call, began } = recordOf(context, step);
      const mayHaveBegun = call !== undefined && (began || !commitsStart(step));
      if (mayHaveBegun && !this.hasEnded) this.apply({ type: 'step.interrupted', step: step.id });
    }
  }

  fireTimers(until: number): void {
    for (let next = nextTimer(this.snapshot); next && next.dueAt <= until; next = nextTimer(this.snapshot)) {
      this.apply({ type: 'timer.fired', step: next.step, timer: next.timer });
    }
  }

  takeReports(reports: readonly Report[]): void {
    for (const report of reports) {
      if (report.type === 'log') this.logs.push(report);
      else if (report.type === 'warning') this.#warn(report.text);
      else this.#takeReport(report);
    }
    this.#flushCompletions();
  }

  addCost(step: string, cents: number, tokens: number): void {
    this.apply({ type: 'step.cost', step, cents, tokens });
    const budget = this.before.identity.template.definition.maxCostCents;
    const spent = this.snapshot.context.costCents;
    if (budget === undefined || cents === 0 || spent < budget) return;
    this.crossedBudget = true;
    this.apply({
      type: 'run.failed',
      error: `The run has cost ${spent} cents, and its budget is ${budget} (maxCostCents)`,
    });
  }

  /** Where a wait has ended and its body has no `resume`, the step completes in this same commit. */
  completeWaits(): void {
    const { template } = this.before.identity;
    const earlier = this.before.snapshot.context.steps;
    const { steps } = this.snapshot.context;
    for (let index = 0; index < steps.length && !this.hasEnded; index++) {
      const outcome = steps[index] === earlier[index] ? undefined : steps[index]?.outcome;
      const step = outcome && template.chart.steps.all[index];
      if (!step || this.record(step).call === undefined) continue;
      const bound = template.bind(step);
      if (bound.body && !bound.resumes) this.#settle(step.id, resultOfOutcome(bound, outcome, this.limits));
    }
  }

  #warn(text: string): void {
    const warnings = this.warnings ?? this.before.identity.warnings;
    if (warnings.length < maxWarnings && !warnings.includes(text)) this.warnings = [...warnings, text];
  }

  #takeReport(report: Exclude<Report, { type: 'log' | 'warning' }>): void {
    const { step } = report;
    const canBatch = report.type === 'ended' && report.result.type === 'completed' && !report.result.endsRun;
    if (!canBatch) this.#flushCompletions();
    // A result that came after its step's timeout is late, even where the timer had not been looked at yet.
    if (report.type === 'ended' && (nextTimer(this.snapshot)?.dueAt ?? Number.POSITIVE_INFINITY) < report.at) {
      this.#flushCompletions();
      this.fireTimers(report.at - 1);
    }
    if (this.hasEnded) return;
    if (report.type === 'cost') this.addCost(step, report.cents, report.tokens);
    else if (this.record(this.step(step)).call !== report.call) return;
    else if (report.type === 'progress') this.apply({ type: 'step.progress', step, progress: report.progress });
    else if (report.type !== 'ended') this.apply({ type: `step.${report.type}`, step });
    else if (canBatch && report.result.type === 'completed') this.#completions.push(report.result.completion);
    else this.#settle(step, report.result);
  }

  #flushCompletions(): void {
    const all = this.#completions;
    if (all.length === 0) return;
    this.#completions = [];
    const { chart } = this.before.identity.template;
    while (all.length > 0 && !this.hasEnded) {
      const whole = all.length <= maxResultsPerEvent || chart.endsBranches(this.snapshot, all);
      const results = all.splice(0, whole ? all.length : maxResultsPerEvent);
      try {
        this.apply({ type: 'step.done', results });
      } catch {
        // One of the results does not fit the state. Applied one by one, it fails only its own step.
        for (const completion of results)
          this.#settle(completion.step, { type: 'completed', completion, endsRun: false });
      }
    }
  }

  #settle(step: string, result: AttemptResult): void {
    if (this.hasEnded) return;
    try {
      if (result.type !== 'completed') this.apply(result);
      else this.apply({ type: result.endsRun ? 'run.finished' : 'step.done', results: [result.completion] });
    } catch (error) {
      this.apply(failure(step, messageOf(error)));
    }
  }
}
