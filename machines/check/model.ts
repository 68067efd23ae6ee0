import { Chart, type RunSnapshot } from '../chart/chart.ts';
import { hasBody } from '../chart/chart-step.ts';
import { type CompiledChart, compileChart } from '../chart/compile.ts';
import { pending, type StepRecord } from '../chart/context.ts';
import { edgeSummaryOf } from '../chart/edges.ts';
import type { RunEvent } from '../chart/events.ts';
import type { BodyDeclarations } from '../template/declaration.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { withContext } from '../xstate-adapter.ts';
import { type Variable, variablesOf } from './conditions.ts';
import { Graph, type StepNode } from './graph.ts';

const maxRemembered = 2000;

/**
 * Wraps a template's compiled chart so that a search can move it one step at a time. The search takes over two
 * decisions from the chart. A step with a `runWhen` always opens, and the search may then skip it. A terminal stays
 * open, and does not end the run.
 */
export class CheckModel {
  readonly definition: PipelineDefinition;
  readonly graph: Graph;
  readonly variables: ReadonlyMap<StepNode, Variable>;
  readonly #bodies: BodyDeclarations;
  readonly #chart: Chart;
  readonly #queued: RunSnapshot;
  readonly #made = new Map<RunSnapshot, Map<string, RunSnapshot>>();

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
    this.#queued = this.#chart.begin({});
  }

  lacksBody({ step }: StepNode): boolean {
    return hasBody(step) && !this.#bodies.has(step.bodyKey ?? '');
  }

  enter({ id }: StepNode): RunSnapshot {
    const created: RunEvent = { type: 'run.created', entry: id, unregistered: [], dryRun: false };
    return this.#remember(this.#queued, id, () =>
      this.#send(this.#send(this.#queued, created), { type: 'run.started' }),
    );
  }

  complete(run: RunSnapshot, node: StepNode, route?: string): RunSnapshot {
    return this.#remember(run, `complete ${node.index} ${JSON.stringify(route)}`, () =>
      node.step.kind === 'terminal'
        ? this.#settle(run, node, { status: 'completed' })
        : this.#send(run, { type: 'step.done', results: [{ step: node.id, route }] }),
    );
  }

  fail(run: RunSnapshot, { id, index }: StepNode): RunSnapshot {
    return this.#remember(run, `fail ${index}`, () =>
      this.#send(run, { type: 'step.failed', step: id, error: '', retry: false }),
    );
  }

  skip(run: RunSnapshot, node: StepNode): RunSnapshot {
    return this.#remember(run, `skip ${node.index}`, () =>
      this.#settle(run, node, { status: 'skipped', skippedAt: run.context.seq }),
    );
  }

  /** Summarizes what the settled sources of a pending step imply for it. */
  edgeSummary({ context }: RunSnapshot, { id, sources }: StepNode): string {
    const { steps } = context;
    if (sources.every(({ index }) => steps[index] === pending)) return '';
    return edgeSummaryOf(this.#chart.steps, context, this.#chart.steps.get(id));
  }

  /** Caches the result of a move, because the walks of one template repeat many moves. */
  #remember(run: RunSnapshot, move: string, make: () => RunSnapshot): RunSnapshot {
    const known = this.#made.get(run) ?? new Map<string, RunSnapshot>();
    const next = known.get(move) ?? make();
    if (this.#made.size < maxRemembered) this.#made.set(run, known.set(move, next));
    return next;
  }

  /**
   * Replaces a step's record with a settled one. The chart only notices that at its next event, so a harmless one is
   * sent.
   */
  #settle(run: RunSnapshot, node: StepNode, record: StepRecord): RunSnapshot {
    const context = { ...run.context, steps: run.context.steps.with(node.index, record) };
    const settled = { ...run, context, machine: withContext(run.machine, context) };
    return this.#send(settled, { type: 'step.progress', step: node.id, progress: null });
  }

  #send(run: RunSnapshot, event: RunEvent): RunSnapshot {
    return this.#chart.advance(run, { ...event, seq: run.context.seq + 1, at: 0 });
  }
}

export function recordIn({ context }: RunSnapshot, { index }: StepNode): StepRecord {
  return context.steps[index] ?? pending;
}
