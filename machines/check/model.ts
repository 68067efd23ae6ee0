import { Chart, type RunSnapshot } from '../chart/chart.ts';
import { hasBody } from '../chart/chart-step.ts';
import { type CompiledChart, compileChart } from '../chart/compile.ts';
import { hasSettled, isOpen, pending, type StepRecord } from '../chart/context.ts';
import { outlookOf } from '../chart/edges.ts';
import type { RunEvent } from '../chart/events.ts';
import type { BodyDeclarations } from '../template/declaration.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { type Variable, variablesOf } from './conditions.ts';
import { Graph, type Node } from './graph.ts';

/**
 * A template's compiled chart, moved by hand. Two things that the chart does by itself are left to whoever walks it:
 * a step with a `runWhen` opens, for the walker to skip it or not, and a terminal stays open and ends nothing.
 */
export class Model {
  readonly definition: PipelineDefinition;
  readonly graph: Graph;
  readonly variables: ReadonlyMap<Node, Variable>;
  readonly #bodies: BodyDeclarations;
  readonly #chart: Chart;
  readonly #entered = new Map<Node, RunSnapshot>();

  constructor(
    definition: PipelineDefinition,
    bodies: BodyDeclarations,
    { format, config, steps }: CompiledChart = compileChart(definition, bodies),
  ) {
    this.definition = definition;
    this.graph = new Graph(definition, bodies);
    this.variables = variablesOf(this.graph, definition);
    this.#bodies = bodies;
    this.#chart = new Chart({
      format,
      config: { ...config, states: { ...config.states, running: { ...config.states?.running, on: {} } } },
      steps: steps.map(({ runWhen, ...step }) => step),
    });
  }

  lacksBody({ step }: Node): boolean {
    return hasBody(step) && !this.#bodies.has(step.bodyKey ?? '');
  }

  enter(trigger: Node): RunSnapshot {
    const created: RunEvent = { type: 'run.created', entry: trigger.id, unregistered: [], dryRun: false };
    const run =
      this.#entered.get(trigger) ?? this.#send(this.#send(this.#chart.begin({}), created), { type: 'run.started' });
    this.#entered.set(trigger, run);
    return run;
  }

  complete(run: RunSnapshot, node: Node, route?: string): RunSnapshot {
    if (node.step.kind === 'terminal') return this.#settle(run, node, { status: 'completed' });
    return this.#send(run, { type: 'step.done', results: [{ step: node.id, route }] });
  }

  fail(run: RunSnapshot, node: Node): RunSnapshot {
    return this.#send(run, { type: 'step.failed', step: node.id, error: '', retry: false });
  }

  skip(run: RunSnapshot, node: Node): RunSnapshot {
    return this.#settle(run, node, { status: 'skipped', skippedAt: run.context.seq });
  }

  /** How a step stands, as far as that can still matter: nothing after it depends on how it settled but through this. */
  standing(run: RunSnapshot, node: Node): string {
    const record = recordIn(run, node);
    if (hasSettled(record)) return '.';
    if (isOpen(record)) return 'o';
    if (!node.sources.some((source) => hasSettled(recordIn(run, source)))) return '-';
    return `-${outlookOf(this.#chart.steps, run.context, this.#chart.steps.get(node.id))}`;
  }

  /** The chart leaves a step that has settled at the next event, whichever that is. */
  #settle(run: RunSnapshot, node: Node, record: StepRecord): RunSnapshot {
    const context = { ...run.context, steps: run.context.steps.with(node.index, record) };
    const settled = { ...run, context, machine: { ...run.machine, context } };
    return this.#send(settled, { type: 'step.progress', step: node.id, progress: null });
  }

  #send(run: RunSnapshot, event: RunEvent): RunSnapshot {
    return this.#chart.advance(run, { ...event, seq: run.context.seq + 1, at: 0 });
  }
}

export function recordIn({ context }: RunSnapshot, { index }: Node): StepRecord {
  return context.steps[index] ?? pending;
}
