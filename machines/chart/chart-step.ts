import { type BodyDeclaration, withDefaults } from '../template/declaration.ts';
import type { PipelineStep, Reducer, RunWhen, StepKind, StepRetryPolicy, StepTrigger } from '../template/model.ts';

/** What the chart's guards and actions know of a step. It is stored with the chart, every default filled in. */
export interface ChartStep {
  id: string;
  kind: StepKind;
  /** A join has one, with all that it waits for. */
  edges: StepTrigger[];
  runWhen?: RunWhen;
  outputKey?: string;
  reducer: Reducer;
  retry: Required<StepRetryPolicy>;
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

/** Whether the start of the body must be committed first: to count a timeout from it, or never to repeat it. */
export function commitsStart(step: ChartStep): boolean {
  return !step.idempotent || step.timeoutMs !== undefined;
}

/** A step with its place in the template, which is also the place of its record in a run. */
export interface IndexedStep extends ChartStep {
  index: number;
}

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
