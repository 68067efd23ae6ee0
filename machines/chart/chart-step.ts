import type { ApprovalPolicy } from '../template/approval.ts';
import type { Reducer, RunWhen, StepKind, StepRetryPolicy, StepTrigger } from '../template/model.ts';
import type { Placement } from '../template/placement.ts';
import type { Scope } from '../template/scopes.ts';

/** This is what the chart's guards and actions know of a step. It is stored with the chart, with defaults filled in. */
export interface ChartStep {
  id: string;
  kind: StepKind;
  /** These are the edges into the step. A join has a single edge, which lists every step that it waits for. */
  edges: StepTrigger[];
  runWhen?: RunWhen;
  outputKey?: string;
  reducer: Reducer;
  retry: Required<Omit<StepRetryPolicy, 'maxDelayMs'>> & StepRetryPolicy;
  continueOnFail: boolean;
  idempotent: boolean;
  timeoutMs?: number;
  /** The engine decides whether the step starts, by its `if`, its `undoes` or, inside a block, its `runWhen`. */
  decidesStart?: true;
  handler?: 'onFailure' | 'finally';
  /** This handler undoes the step with this id. */
  undoes?: string;
  /** Some handler undoes this step, so its starts are counted. */
  canBeUndone?: true;
  uninterruptible?: true;
  /** These blocks around the step may start again, by a `retryPolicy` or on another worker, and share the state that the step writes to. */
  retriedWith?: string[];
  /** The template reads `steps`, so the step's record holds its output. */
  keepsOutput?: true;
  /** An `ask` fails on a decision other than `approved` that no edge takes, unless an `until` names it. */
  decisions?: 'drawn' | 'any';
  /** A rule with `unchanged` requires this step, so each attempt begins by recording the files. */
  recordsFiles?: true;
  /** Each attempt begins by comparing the files with what these steps have recorded. */
  comparesFiles?: string[];
  /** This says who may answer the gate. */
  policy?: ApprovalPolicy;
  /** The step has `runsOn`, or lies in something that has. Its files are then inspected on a worker. */
  placement?: Placement;
  executesOnWorker?: true;
  /** The gate stays on the node, so each attempt begins by capturing the diff that it shows on the worker. */
  capturesDiff?: true;
  block?: BlockSettings;
}

export interface BlockSettings {
  /** This is the number of the scope inside the block. */
  scope: number;
  type: Scope['type'];
  concurrency?: number;
  onItemFailure?: 'fail' | 'continue';
  maxRounds?: number;
  delayMs?: number;
  /** `until` names these steps, so a failure of one of them ends only the round. */
  untilSteps?: string[];
  /** A step inside is not idempotent, so the block is not tried again after its own timeout. */
  holdsNonIdempotent?: true;
  /** The block stays on one worker, and starts again if that is lost. */
  isPinned?: true;
}

/** Says whether a step of a scope or of a chart executes a body. A block does not. */
export function hasBody(step: { kind: StepKind; inner?: number; block?: BlockSettings }): boolean {
  return step.kind !== 'trigger' && step.kind !== 'terminal' && step.inner === undefined && step.block === undefined;
}

/**
 * Says whether the start of a step's body is committed before the body runs. A timeout counts from that commit, and a
 * body that is not idempotent is never repeated after it. `undoes` and `interruptible` also depend on it.
 */
export function commitsStart(step: ChartStep): boolean {
  const isCounted = step.canBeUndone || step.uninterruptible || step.undoes !== undefined;
  return !step.idempotent || step.timeoutMs !== undefined || isCounted;
}

export function inspectsFiles(step: ChartStep): boolean {
  return (step.recordsFiles ?? step.comparesFiles ?? step.capturesDiff) !== undefined;
}

export interface IndexedStep extends ChartStep {
  /** This is the step's position in its scope, and also that of its record in `RunContext.steps`. */
  index: number;
  /** This is its position among the steps of all scopes, by which rows in the database name it. */
  number: number;
}

/** Holds a scope's steps and handlers in the template's order, and finds them by id. */
export class StepTable {
  readonly all: readonly IndexedStep[];
  readonly blocks: readonly IndexedStep[];
  /** These are the handlers that undo a step. */
  readonly undoers: readonly IndexedStep[];
  readonly #byId: ReadonlyMap<string, IndexedStep>;

  constructor(steps: readonly ChartStep[], firstNumber = 0) {
    this.all = steps.map((step, index) => ({ ...step, index, number: firstNumber + index }));
    this.blocks = this.all.filter(({ block }) => block);
    this.undoers = this.all.filter(({ undoes }) => undoes !== undefined);
    this.#byId = new Map(this.all.map((step) => [step.id, step]));
  }

  find(id: string): IndexedStep | undefined {
    return this.#byId.get(id);
  }

  get(id: string): IndexedStep {
    const step = this.#byId.get(id);
    if (!step) throw new Error(`The chart has no step ${JSON.stringify(id)}`);
    return step;
  }
}
