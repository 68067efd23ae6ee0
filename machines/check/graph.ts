import { includes, type OrderedStep, orderOf, routesInto, type StepSet, union } from '../chart/order.ts';
import { withDefaults } from '../template/declaration.ts';
import type { StepConfig } from '../template/model.ts';
import type { Scope, ScopeStep } from '../template/scopes.ts';
import type { BodyFacts, DeclaredStep } from './body-facts.ts';

/** A node holds a step, and what the checks need to know from its edges and from its body's declaration. */
export interface StepNode {
  id: string;
  step: ScopeStep;
  /** The step lies in this graph. Its sets of steps, such as `slice`, hold only steps of the same graph. */
  graph: Graph;
  /** A block has the graph of the steps inside it. */
  inner?: Graph;
  handler?: 'onFailure' | 'finally';
  /** This is the step's position in its scope, and also that of its record in a frame. */
  index: number;
  bit: StepSet;
  sources: StepNode[];
  /** This set holds the step itself and every step that can affect whether it starts. */
  slice: StepSet;
  /** These steps have always settled when this one starts. */
  atStart: StepSet;
  /** This is the number of steps that this one can affect, counting itself. */
  reach: number;
  /**
   * A hub is a step with more than two followers. This set holds the hubs, and their ancestors, that are awaited by
   * steps which this one can skip. The search uses it only to choose a cheap order of moves.
   */
  hubs: StepSet;
  body: DeclaredStep | undefined;
  config: StepConfig;
  /** The step writes these keys when it completes. Those of the steps inside a block are not included. */
  writes: string[];
  /** `declared` holds the routes that the step's body declares, and `drawn` those that the edges out of it name. */
  routes: { declared: readonly string[]; drawn: Set<string> };
}

/** Holds the steps of one scope as nodes, and finds them by id or by a key that they write. */
export class Graph {
  readonly scope: Scope;
  /** Every graph but the template's lies inside a block. */
  readonly block: StepNode | undefined;
  /** These are the steps without the handlers. Each comes after its sources. */
  readonly nodes: readonly StepNode[];
  /** These are the steps and then the handlers. */
  readonly all: readonly StepNode[];
  readonly #byId = new Map<string, StepNode>();
  readonly #writers = new Map<string, StepNode[]>();

  /** Builds the template's graph, or with `block` the graph inside that block. */
  constructor(scopes: readonly Scope[], bodies: BodyFacts, block?: StepNode) {
    const scope = scopes[block?.step.inner ?? 0] as Scope;
    this.scope = scope;
    this.block = block;
    const indexes = new Map(scope.all.map(({ id }, index) => [id, index]));
    const add = (ordered: OrderedStep): StepNode =>
      this.#add(ordered, indexes.get(ordered.step.id) ?? 0, scopes, bodies);
    this.nodes = orderOf(scope, bodies.registered).map(add);
    fillReachAndHubs(this.nodes);
    const handlers = orderOf({ steps: [...scope.onFailure, ...scope.finally] }).map((ordered) => {
      const handler = scope.onFailure.includes(ordered.step) ? 'onFailure' : 'finally';
      return Object.assign(add({ ...ordered, bit: ordered.bit << BigInt(this.nodes.length) }), { handler });
    });
    this.all = [...this.nodes, ...handlers];
  }

  get(id: string): StepNode {
    const node = this.#byId.get(id);
    if (!node) throw new Error(`The template has no step ${JSON.stringify(id)}`);
    return node;
  }

  among(set: StepSet): StepNode[] {
    return this.nodes.filter(({ bit }) => includes(set, bit));
  }

  /**
   * Returns the steps and handlers that write this dotted path, or a key that contains it. A block also writes what the
   * steps inside it do, unless it is an `each`.
   */
  writersOf(path: string): StepNode[] {
    return [...new Set(keysCovering(path).flatMap((key) => this.#writers.get(key) ?? []))];
  }

  get writtenKeys(): Iterable<string> {
    return this.#writers.keys();
  }

  #add(ordered: OrderedStep, index: number, scopes: readonly Scope[], bodies: BodyFacts): StepNode {
    const { bit, atStart } = ordered;
    const step: ScopeStep = ordered.step;
    const sources = ordered.sources.map((source) => this.get(source.step.id));
    const body = bodies.scopes[this.scope.number]?.get(step.id);
    const config = body?.config ?? withDefaults(step.config, undefined);
    const output = step.kind === 'trigger' || step.kind === 'terminal' ? [] : (config.outputKey ?? []);
    const node: StepNode = {
      id: step.id,
      step,
      graph: this,
      index,
      bit,
      sources,
      atStart,
      body,
      config,
      slice: bit | union(sources.map(({ slice }) => slice)),
      reach: 0,
      hubs: 0n,
      writes: (body?.writes ?? []).concat(output),
      routes: { declared: body?.routes ?? [], drawn: new Set() },
    };
    if (step.inner !== undefined) node.inner = new Graph(scopes, bodies, node);
    this.#byId.set(node.id, node);
    const fromInside = step.each === undefined ? (node.inner?.writtenKeys ?? []) : [];
    for (const key of [...node.writes, ...fromInside])
      this.#writers.set(key, [...(this.#writers.get(key) ?? []), node]);
    for (const [router, route] of routesInto(ordered)) this.get(router.step.id).routes.drawn.add(route);
    return node;
  }
}

/** Fills in `reach` and `hubs`. */
function fillReachAndHubs(nodes: readonly StepNode[]): void {
  const followers = new Map<StepNode, number>();
  for (const source of nodes.flatMap(({ sources }) => sources)) followers.set(source, (followers.get(source) ?? 0) + 1);
  const below = new Map<StepNode, StepSet>();
  for (const node of nodes.toReversed()) {
    const affected = node.bit | (below.get(node) ?? 0n);
    node.reach = sizeOf(affected);
    const hubs = node.sources.filter((source) => (followers.get(source) ?? 0) > 2);
    const awaited = node.hubs | union(hubs.map(({ slice }) => slice));
    for (const source of node.sources) {
      below.set(source, affected | (below.get(source) ?? 0n));
      if (node.step.kind !== 'join' && node.step.kind !== 'terminal') source.hubs |= awaited;
    }
  }
}

/** Returns a dotted path and its prefixes. For `a.b.0`, they are `a.b.0`, `a.b` and `a`. */
export function keysCovering(path: string): string[] {
  const parts = path.split('.');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('.'));
}

export function endsRun({ step, body }: StepNode): boolean {
  return step.kind === 'terminal' || body?.endsRun === true;
}

export function hasCondition({ config }: StepNode): boolean {
  return config.extras.runWhen !== undefined || config.if !== undefined;
}

function sizeOf(set: StepSet): number {
  return set.toString(2).replaceAll('0', '').length;
}
