import { hasBody } from '../chart/chart-step.ts';
import { includes, type OrderedStep, orderOf, routesInto, type StepSet, union } from '../chart/order.ts';
import {
  type BodyDeclaration,
  type BodyDeclarations,
  keysOf,
  parseConfig,
  withDefaults,
} from '../template/declaration.ts';
import type { PipelineDefinition, PipelineStep, StepConfig } from '../template/model.ts';

/** A step, with what its place in the graph and its body's declaration say of it. */
export interface StepNode {
  id: string;
  step: PipelineStep;
  /** Its place in the template, and so that of its record in a run. */
  index: number;
  bit: StepSet;
  sources: StepNode[];
  /** Itself, and every step that can affect whether it starts. */
  slice: StepSet;
  /** The steps that have settled whenever it starts. */
  atStart: StepSet;
  /** How many steps it can affect. */
  reach: number;
  /** The steps that many wait for, and so do some that this one can skip; with all that comes before them. */
  hubs: StepSet;
  body: BodyDeclaration | undefined;
  config: StepConfig;
  /** The keys that it writes when it completes. */
  writes: string[];
  /** The routes that its body declares, and those that edges ask of it. */
  routes: { declared: readonly string[]; drawn: Set<string> };
}

export class Graph {
  /** Sources first. */
  readonly nodes: readonly StepNode[];
  readonly #byId = new Map<string, StepNode>();
  readonly #writers = new Map<string, StepNode[]>();

  constructor(definition: PipelineDefinition, bodies: BodyDeclarations) {
    const indexes = new Map(definition.steps.map(({ id }, index) => [id, index]));
    this.nodes = orderOf(definition, bodies).map((ordered) =>
      this.#add(ordered, indexes.get(ordered.step.id) ?? 0, bodies),
    );
    fillReachAndHubs(this.nodes);
  }

  get(id: string): StepNode {
    const node = this.#byId.get(id);
    if (!node) throw new Error(`The template has no step ${JSON.stringify(id)}`);
    return node;
  }

  among(set: StepSet): StepNode[] {
    return this.nodes.filter(({ bit }) => includes(set, bit));
  }

  /** The steps that write this key, or one that it reaches into. */
  writersOf(path: string): StepNode[] {
    return [...new Set(keysCovering(path).flatMap((key) => this.#writers.get(key) ?? []))];
  }

  get writtenKeys(): Iterable<string> {
    return this.#writers.keys();
  }

  #add(ordered: OrderedStep, index: number, bodies: BodyDeclarations): StepNode {
    const { step, bit, atStart } = ordered;
    const sources = ordered.sources.map((source) => this.get(source.step.id));
    const registered = hasBody(step) ? bodies.get(step.bodyKey ?? '') : undefined;
    const parsed = registered && parseConfig(step, registered);
    // A body that has changed since the template was saved may refuse its config, and then declares nothing of it.
    const body = parsed?.error ? undefined : registered;
    const config = parsed && !parsed.error ? parsed.config : withDefaults(step.config, undefined);
    const output = hasBody(step) ? (config.outputKey ?? []) : [];
    const node: StepNode = {
      id: step.id,
      step,
      index,
      bit,
      sources,
      atStart,
      body,
      config,
      slice: bit | union(sources.map(({ slice }) => slice)),
      reach: 0,
      hubs: 0n,
      writes: keysOf(body?.writes, config, step.id).concat(output),
      routes: { declared: keysOf(body?.routes, config, step.id), drawn: new Set() },
    };
    this.#byId.set(node.id, node);
    for (const key of node.writes) this.#writers.set(key, [...(this.#writers.get(key) ?? []), node]);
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

/** `a.b.0`, `a.b` and `a`. */
export function keysCovering(path: string): string[] {
  const parts = path.split('.');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('.'));
}

export function endsRun({ step, body }: StepNode): boolean {
  return step.kind === 'terminal' || body?.endsRun === true;
}

function sizeOf(set: StepSet): number {
  return set.toString(2).replaceAll('0', '').length;
}
