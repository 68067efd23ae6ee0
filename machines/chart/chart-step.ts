import { type BodyDeclaration, withDefaults } from '../template/declaration.ts';
import type { PipelineStep, Reducer, RunWhen, StepKind, StepRetryPolicy, StepTrigger } from '../template/model.ts';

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
}

export function chartStepOf(step: PipelineStep, body: BodyDeclaration | undefined): ChartStep {
  const { outputKey, reducer, retryPolicy, continueOnFail, timeoutMs, extras } = withDefaults(step.config, body);
  const edges = step.waitForStepIds ? [{ sourceStepIds: step.waitForStepIds }] : step.triggers;
  return {
    id: step.id,
    kind: step.kind,
    edges: edges.filter(({ sourceStepIds }) => sourceStepIds.length > 0),
    runWhen: extras?.runWhen,
    outputKey,
    reducer: reducer ?? 'override',
    retry: {
      maxAttempts: retryPolicy?.maxAttempts ?? 1,
      backoff: retryPolicy?.backoff ?? 'exponential',
      initialDelayMs: retryPolicy?.initialDelayMs ?? 1000,
    },
    continueOnFail: continueOnFail ?? false,
    idempotent: extras?.idempotent ?? true,
    timeoutMs,
  };
}

export function hasBody(step: { kind: StepKind }): boolean {
  return step.kind !== 'trigger' && step.kind !== 'terminal';
}

/**
 * Says whether the start of a step's body is committed before the body runs. A timeout counts from that commit, and a
 * body that is not idempotent is never repeated after it.
 */
export function commitsStart(step: ChartStep): boolean {
  return !step.idempotent || step.timeoutMs !== undefined;
}

/** `index` is the step's position in the template, and also the position of its record in `RunContext.steps`. */
export interface IndexedStep extends ChartStep {
  index: number;
}

/** Holds a chart's steps in the template's order, and finds them by id. */
export class StepTable {
  readonly all: readonly IndexedStep[];
  readonly #byId: ReadonlyMap<string, IndexedStep>;

  constructor(steps: readonly ChartStep[]) {
    this.all = steps.map((step, index) => ({ ...step, index }));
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
