import type { BodyDeclarations } from '../template/declaration.ts';
import type { PipelineDefinition, PipelineStep } from '../template/model.ts';
import { type ChartStep, chartStepOf, StepTable } from './chart-step.ts';
import { type Block, type Lane, layOut, stepsIn } from './layout.ts';
import { type OrderedStep, orderOf } from './order.ts';
import { type StateConfig, stepState } from './step-state.ts';

/** Raise this number when the meaning of a stored chart's guards, actions or events changes. */
export const chartFormat = 1;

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
}

export function compileChart(definition: PipelineDefinition, bodies: BodyDeclarations): CompiledChart {
  const steps = definition.steps.map((step) => chartStepOf(step, bodies.get(step.bodyKey ?? '')));
  const table = new StepTable(steps);
  const order = orderOf(definition, bodies);
  const compiled = { format: chartFormat, config: configOf(definition, table, order), steps };
  const orderWithoutBodies = orderOf(definition, new Map());
  if (orderWithoutBodies.every(({ before }, index) => before === order[index]?.before)) return compiled;
  return { ...compiled, configWithoutBodies: configOf(definition, table, orderWithoutBodies) };
}

function configOf(definition: PipelineDefinition, table: StepTable, order: readonly OrderedStep[]): StateConfig {
  const ended = (status: string): StateConfig => ({ id: `run ${status}`, type: 'final', entry: 'closeSteps' });
  return {
    id: plainName(definition.id),
    description: definition.name,
    initial: 'queued',
    on: {
      'run.cancelled': { target: '.cancelled' },
      'run.failed': { target: '.failed', actions: 'failRun' },
      'run.finished': { target: '.completed', actions: 'recordResults' },
      'step.began': { actions: 'recordBeginning' },
      'step.progress': { actions: 'recordProgress' },
      'step.cost': { actions: 'addCost' },
      'step.answered': { actions: 'takeAnswer' },
      'event.received': { actions: 'takeEvent' },
      'task.ended': { actions: 'takeTaskOutcome' },
    },
    states: {
      queued: { on: { 'run.started': { target: 'running', actions: 'enterAtTrigger' } } },
      running: {
        ...new StateBuilder(table).region(layOut(order)),
        onDone: { target: 'completed' },
        on: { 'terminal.reached': { target: 'completed' } },
      },
      completed: ended('completed'),
      failed: ended('failed'),
      cancelled: ended('cancelled'),
    },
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
  #nameCount = 0;

  constructor(table: StepTable) {
    this.#table = table;
  }

  /** Builds a compound state that goes through the lane's blocks in order, and then reaches a final state. */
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
    return lane.reduceRight((following, block) => {
      const [key, state] = this.#block(block, following, states);
      states.push([key, { id: `state ${key}`, ...state }]);
      return `state ${key}`;
    }, next);
  }

  #block(block: Block, next: string, states: States): States[number] {
    const target = `#${next}`;
    if (block.type === 'step') {
      return [this.#key(block.step), stepState(this.#table.get(block.step.id), { waits: block.waits, next: target })];
    }
    if (block.type === 'parallel') return [`fan-out ${++this.#nameCount}`, this.#parallel(block.lanes, target)];

    const { router } = block;
    const routes = block.branches.toReversed().map(({ route, lane }) => ({
      guard: { type: 'chose', params: { step: router, route } },
      target: `#${this.#sequence(lane, next, states)}`,
    }));
    const branches = block.branches.map(({ route, lane }) => ({ route, steps: stepsIn(lane).map(({ id }) => id) }));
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
    const plain = /^[A-Za-z_][\w-]*$/.test(id) && !(id in Object.prototype);
    return plain ? id : `${plainName(id.slice(0, 60))} (${this.#table.get(id).index + 1})`;
  }
}
