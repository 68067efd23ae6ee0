import { hasNewerPlaceholders } from '../placeholders.ts';
import type { BodyDeclarations } from '../template/declaration.ts';
import type { PipelineDefinition, PipelineStep } from '../template/model.ts';
import { blockEntry } from '../template/scopes.ts';
import { type ChartStep, StepTable } from './chart-step.ts';
import type { CompiledSteps } from './compile-steps.ts';
import { compileSteps } from './compile-steps.ts';
import { type Lane, layOut, type Segment, stepsIn } from './layout.ts';
import { type OrderedStep, orderOf } from './order.ts';
import { endingAtOnce, failureTargets, unwinding } from './scope-state.ts';
import type { StateConfig } from './state-config.ts';
import { stepState } from './step-state.ts';

/**
 * This is the newest format that this engine can run. Raise it when the meaning of a stored chart's guards, actions or
 * events changes, or when a chart needs ones that an older engine lacks. Format 2 added blocks, handlers and decisions,
 * and format 3 workers.
 */
export const chartFormat = 3;

/**
 * A compiled template is plain JSON. It is stored with the template's version, and runs follow the stored one, so a
 * newer compiler never changes a waiting run.
 */
export interface CompiledChart {
  format: number;
  /** This is an XState machine config. It names its guards, actions and delays, and machine.ts implements them. */
  config: StateConfig;
  /**
   * A run uses this config if it starts on an engine that lacks one of its bodies. Any step may then be skipped, and
   * the skip must reach the steps after it at once, even while their other sources run. The field is absent if `config`
   * already behaves that way.
   */
  configWithoutBodies?: StateConfig;
  steps: ChartStep[];
  /** These are the charts of the scopes inside blocks, from scope 1 on. Each is right whichever bodies are missing. */
  scopes?: { config: StateConfig; steps: ChartStep[] }[];
}

export function compileChart(definition: PipelineDefinition, bodies: BodyDeclarations): CompiledChart {
  const [root, ...inner] = compileSteps(definition, bodies) as [CompiledSteps, ...CompiledSteps[]];
  const { scope, steps } = root;
  const order = orderOf(scope, bodies);
  const hasWorkers = [root, ...inner].some((each) => each.steps.some(({ placement }) => placement));
  const format = hasWorkers ? 3 : formatOf(definition, steps);
  const compiled: CompiledChart = { format, config: configOf(definition, root, order), steps };
  const orderWithoutBodies = orderOf(scope, new Map());
  if (orderWithoutBodies.some(({ before }, index) => before !== order[index]?.before)) {
    compiled.configWithoutBodies = configOf(definition, root, orderWithoutBodies);
  }
  if (inner.length === 0) return compiled;
  const scopes = inner.map((each) => ({
    config: configOf(definition, each, orderOf(each.scope, new Map())),
    steps: each.steps,
  }));
  return { ...compiled, scopes };
}

/** A chart that needs nothing new keeps format 1, so that older engines on the same database can still run it. */
function formatOf(definition: PipelineDefinition, steps: readonly ChartStep[]): number {
  const isNew = ({ retry, ...step }: ChartStep): boolean =>
    retry.backoff === 'fixed' ||
    Boolean(
      retry.maxDelayMs ??
        step.block ??
        step.handler ??
        step.decidesStart ??
        step.decisions ??
        step.policy ??
        step.uninterruptible,
    );
  return steps.some(isNew) || hasNewerPlaceholders(definition.steps) ? 2 : 1;
}

function configOf(definition: PipelineDefinition, { scope, steps }: CompiledSteps, order: OrderedStep[]): StateConfig {
  const table = new StepTable(steps);
  const unwinds = scope.block !== undefined || steps.some((step) => step.block ?? step.handler ?? step.uninterruptible);
  const builder = new StateBuilder(table, unwinds ? failureTargets.unwinding : failureTargets.atOnce);
  const running = builder.region(layOut(order));
  const handlers = [...scope.onFailure, ...scope.finally].map(
    (step) => ({ type: 'step', step, waits: false }) as const,
  );
  return {
    id: plainName(scope.block?.id ?? definition.id),
    description: scope.block ? scope.block.config.label : definition.name,
    ...(unwinds
      ? unwinding(running, handlers.length > 0 ? builder.region(handlers) : undefined)
      : endingAtOnce(running)),
  };
}

function plainName(text: string): string {
  return text.replace(/[^\w-]/g, '_');
}

type States = [key: string, config: StateConfig][];

/**
 * Turns a layout into states. Every name that it generates contains a space, so none can clash with a plain step id.
 */
class StateBuilder {
  readonly #table: StepTable;
  readonly #failed: string;
  #nameCount = 0;

  constructor(table: StepTable, failed: string) {
    this.#table = table;
    this.#failed = failed;
  }

  /** Builds a compound state that goes through the lane's segments in order, and then reaches a final state. */
  region(lane: Lane): StateConfig {
    const id = `lane ${++this.#nameCount}`;
    const states: States = [['all settled', { id: `end of ${id}`, type: 'final' }]];
    const first = this.#sequence(lane, `end of ${id}`, states);
    return {
      id,
      initial: states.find(([, state]) => state.id === first)?.[0],
      states: Object.fromEntries(states.reverse()),
    };
  }

  /** Adds the lane's states from last to first, each leading to the next, and returns the id of the first. */
  #sequence(lane: Lane, next: string, states: States): string {
    return lane.reduceRight((following, segment) => {
      const [key, state] = this.#segment(segment, following, states);
      states.push([key, { id: `state ${key}`, ...state }]);
      return `state ${key}`;
    }, next);
  }

  #segment(segment: Segment, next: string, states: States): States[number] {
    const target = `#${next}`;
    if (segment.type === 'step') {
      const [key, step] = [this.#key(segment.step), this.#table.get(segment.step.id)];
      // A handler that fails does not stop the next one.
      const failed = step.handler ? target : this.#failed;
      return [key, stepState(step, { id: key, waits: segment.waits, next: target, failed })];
    }
    if (segment.type === 'parallel') return [`fan-out ${++this.#nameCount}`, this.#parallel(segment.lanes, target)];

    const { router } = segment;
    const routes = segment.branches.toReversed().map(({ route, lane }) => ({
      guard: { type: 'chose', params: { step: router, route } },
      target: `#${this.#sequence(lane, next, states)}`,
    }));
    const branches = segment.branches.map(({ route, lane }) => ({ route, steps: stepsIn(lane).map(({ id }) => id) }));
    const entry = { type: 'skipOtherRoutes', params: { step: router, branches } };
    return [`routes of ${this.#key({ id: router })}`, { entry, always: [...routes.reverse(), { target }] }];
  }

  #parallel(lanes: Lane[], target: string): StateConfig {
    const regions = lanes.map((lane) => this.region(lane));
    const lastSteps = lanes
      .flatMap((lane) => lane.slice(-1))
      .flatMap((last) => (last.type === 'step' ? last.step.id : []));
    // A transition in each of n regions costs XState about n³. Results that end every region therefore take this single
    // transition instead.
    const together = {
      guard: { type: 'endsBranches', params: { steps: lastSteps } },
      actions: 'recordResults',
      target,
    };
    return {
      type: 'parallel',
      states: Object.fromEntries(regions.map((region) => [`from ${region.initial}`, region])),
      onDone: { target },
      ...(lastSteps.length === lanes.length && { on: { 'branches.done': together } }),
    };
  }

  /**
   * Returns a safe state key for a step. Users choose step ids, but XState gives a meaning to `.` and `#`, and
   * JavaScript to keys that are numbers or are named like `constructor`.
   */
  #key({ id }: Pick<PipelineStep, 'id'>): string {
    if (id === blockEntry) return 'block entered';
    const plain = /^[A-Za-z_][\w-]*$/.test(id) && !(id in Object.prototype);
    return plain ? id : `${plainName(id.slice(0, 60))} (${this.#table.get(id).index + 1})`;
  }
}
