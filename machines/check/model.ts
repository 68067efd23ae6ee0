import type { CompiledChart } from '../chart/compile.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { scopesOf } from '../template/scopes.ts';
import type { BodyFacts } from './body-facts.ts';
import { Graph, type StepNode } from './graph.ts';
import { nodesIn } from './nesting.ts';
import { type Meter, ScopeModel } from './scope-model.ts';

/** Holds a graph for each scope of a template, and the model of each graph's chart that a search can move. */
export class CheckModel {
  readonly definition: PipelineDefinition;
  readonly root: Graph;
  /** Each graph comes before those inside it. */
  readonly graphs: readonly Graph[];
  /** These are the steps and handlers of all graphs, each block before what it holds. */
  readonly nodes: readonly StepNode[];
  readonly #bodies: BodyFacts;
  readonly #meter: Meter;
  readonly #compiled: CompiledChart;
  readonly #byId: ReadonlyMap<string, StepNode[]>;
  readonly #models = new Map<Graph, ScopeModel>();

  constructor(definition: PipelineDefinition, bodies: BodyFacts, compiled: CompiledChart, meter: Meter = () => {}) {
    this.definition = definition;
    this.root = new Graph(scopesOf(definition), bodies);
    this.nodes = nodesIn(this.root);
    this.graphs = [this.root, ...this.nodes.flatMap(({ inner }) => inner ?? [])];
    this.#bodies = bodies;
    this.#compiled = compiled;
    this.#meter = meter;
    const byId = new Map<string, StepNode[]>();
    for (const node of this.nodes) byId.set(node.id, [...(byId.get(node.id) ?? []), node]);
    this.#byId = byId;
  }

  of(graph: Graph): ScopeModel {
    const chart = this.#compiled.scopes?.[graph.scope.number - 1] ?? this.#compiled;
    const model =
      this.#models.get(graph) ?? new ScopeModel(this.definition, graph, this.#bodies.registered, chart, this.#meter);
    this.#models.set(graph, model);
    return model;
  }

  /** Returns the step with this id. Where a block shares its id with the one step inside it, this is the block. */
  outermost(id: string): StepNode {
    return this.#byId.get(id)?.[0] ?? this.root.get(id);
  }

  /** Returns the step with this id. Where a block shares its id with the one step inside it, this is that step. */
  innermost(id: string): StepNode {
    return this.#byId.get(id)?.at(-1) ?? this.root.get(id);
  }
}
