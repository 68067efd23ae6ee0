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

/** A node holds a step, and what the checks need to know from its edges and from its body's declaration. */
export interface StepNode {
  id: string;
  step: PipelineStep;
  /** This is the step's position in the template, and also that of its record in a run. */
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
  body: BodyDeclaration | undefined;
  config: StepConfig;
  /** The step writes these keys when it completes. */
  writes: string[];
  /** `declared` holds the routes that the step's body declares, and `drawn` those that the edges out of it name. */
  routes: { declared: readonly string[]; drawn: Set<string> };
}

/** Holds a template's steps as nodes, and finds them by id or by a key that they write. */
export class Graph {
  /** Each node comes after its sources. */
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

  /** Returns the steps that write this dotted path, or a key that contains it. */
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
    // A body that changed after the template was saved may refuse the config. Its declaration is then ignored.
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

/** Returns a dotted path and its prefixes. For `a.b.0`, they are `a.b.0`, `a.b` and `a`. */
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
