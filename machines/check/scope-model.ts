import { hasBody, StepTable } from '../chart/chart-step.ts';
import type { CompiledChart } from '../chart/compile.ts';
import { initialContext, pending, type StepRecord } from '../chart/context.ts';
import { edgeSummaryOf } from '../chart/edges.ts';
import type { RunEvent } from '../chart/events.ts';
import type { FrameSnapshot } from '../chart/frame.ts';
import { ScopeChart, withChangedContext } from '../chart/scope-chart.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { wrapsOneStep } from '../template/scopes.ts';
import { type Variable, variablesOf } from './conditions.ts';
import type { Graph, StepNode } from './graph.ts';

const maxRemembered = 2000;

/** A meter is told how much work a search is about to do, and may stop it by throwing. */
export type Meter = (work: number) => void;

/**
 * Wraps the compiled chart of one scope so that a search can move it one step at a time. The search takes over three
 * things from the chart. A step with a `runWhen` or an `if` always opens, and the search may then skip it. A terminal
 * stays open, and does not end the scope. A block completes or fails like any step, and nothing inside it runs.
 */
export class ScopeModel {
  readonly definition: PipelineDefinition;
  readonly graph: Graph;
  readonly variables: ReadonlyMap<StepNode, Variable>;
  readonly meter: Meter;
  readonly #bodies: ReadonlySet<string>;
  readonly #chart: ScopeChart;
  readonly #queued: FrameSnapshot;
  readonly #made = new Map<FrameSnapshot, Map<string, FrameSnapshot>>();

  constructor(
    definition: PipelineDefinition,
    graph: Graph,
    bodies: ReadonlySet<string>,
    { config, steps }: Pick<CompiledChart, 'config' | 'steps'>,
    meter: Meter,
  ) {
    this.definition = definition;
    this.graph = graph;
    this.meter = meter;
    this.variables = variablesOf(graph, definition);
    this.#bodies = bodies;
    const table = new StepTable(steps.map(({ runWhen, ...step }) => step));
    const unending = { ...config, states: { ...config.states, running: { ...config.states?.running, on: {} } } };
    this.#chart = new ScopeChart(graph.scope.number, unending, table, undefined);
    this.#queued = this.#chart.queued(initialContext(table, {}));
  }

  /** A block around one step lacks its body if that step does. */
  lacksBody({ step, inner }: StepNode): boolean {
    if (inner) return wrapsOneStep(inner.scope) && this.lacksBody(inner.get(step.id));
    return hasBody(step) && !step.placement && !this.#bodies.has(step.bodyKey ?? '');
  }

  /** Says whether a step can complete with this route. An `ask` fails on a refusal that leads nowhere. */
  canChoose({ id, routes }: StepNode, route: string): boolean {
    return this.#chart.steps.get(id).decisions !== 'drawn' || route === 'approved' || routes.drawn.has(route);
  }

  enter({ id }: StepNode): FrameSnapshot {
    return this.#remember(this.#queued, id, () =>
      this.#send(withChangedContext(this.#queued, { entry: id }), { type: 'run.started' }),
    );
  }

  complete(run: FrameSnapshot, node: StepNode, route?: string): FrameSnapshot {
    return this.#remember(run, `complete ${node.index} ${JSON.stringify(route)}`, () =>
      node.step.kind === 'terminal'
        ? this.#settle(run, node, { status: 'completed' })
        : this.#send(run, { type: 'step.done', results: [{ step: node.id, route }] }),
    );
  }

  fail(run: FrameSnapshot, { id, index }: StepNode): FrameSnapshot {
    return this.#remember(run, `fail ${index}`, () =>
      this.#send(run, { type: 'step.failed', step: id, error: '', retry: false }),
    );
  }

  /** With `waived`, the steps after this one go on. */
  skip(run: FrameSnapshot, node: StepNode, waived?: true): FrameSnapshot {
    return this.#remember(run, `skip ${node.index} ${waived}`, () =>
      this.#settle(run, node, { status: 'skipped', skippedAt: run.context.seq, waived }),
    );
  }

  /** Summarizes what the settled sources of a pending step imply for it. */
  edgeSummary({ context }: FrameSnapshot, { id, sources }: StepNode): string {
    const { steps } = context;
    if (sources.every(({ index }) => steps[index] === pending)) return '';
    return edgeSummaryOf(this.#chart.steps, context, this.#chart.steps.get(id));
  }

  /** Caches the result of a move, because the walks of one template repeat many moves. */
  #remember(run: FrameSnapshot, move: string, make: () => FrameSnapshot): FrameSnapshot {
    const known = this.#made.get(run) ?? new Map<string, FrameSnapshot>();
    const next = known.get(move) ?? make();
    if (this.#made.size < maxRemembered) this.#made.set(run, known.set(move, next));
    return next;
  }

  /**
   * Replaces a step's record with a settled one. The chart only notices that at its next event, so a harmless one is
   * sent.
   */
  #settle(run: FrameSnapshot, node: StepNode, record: StepRecord): FrameSnapshot {
    const settled = withChangedContext(run, { steps: run.context.steps.with(node.index, record) });
    return this.#send(settled, { type: 'step.progress', step: node.id, progress: null });
  }

  #send(run: FrameSnapshot, event: RunEvent): FrameSnapshot {
    return this.#chart.take(run, { ...event, seq: run.context.seq + 1, at: 0 });
  }
}

export function recordIn({ context }: FrameSnapshot, { index }: StepNode): StepRecord {
  return context.steps[index] ?? pending;
}
