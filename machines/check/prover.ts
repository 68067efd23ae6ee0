import type { StepRecord } from '../chart/context.ts';
import { includes, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { UntilCondition } from '../template/model.ts';
import { choose } from './choices.ts';
import { endsRun, type Graph, type StepNode } from './graph.ts';
import { blocksBetween, canBeEmpty, chainOf, holderIn, repetitionOf } from './nesting.ts';
import type { ProofSearch } from './proof-search.ts';
import type { Question } from './walk.ts';

/**
 * Looks for paths on which a requirement is not met. It is met once any of the `required` steps has completed, and has
 * chosen `route` if one is given.
 *
 * Each scope is searched apart from the others. To the scope around it, a block is one step, which meets the requirement
 * if it cannot complete without it. Every item and round starts from nothing, so what holds for one holds for all.
 */
export class Prover {
  readonly #search: ProofSearch;
  readonly #required: readonly StepNode[];
  readonly #route: string | undefined;
  readonly #completions = new Map<StepNode, Choice[] | undefined>();

  constructor(search: ProofSearch, required: readonly StepNode[], route?: string) {
    this.#search = search;
    this.#required = required;
    this.#route = route;
  }

  /** Returns a path on which the target starts while the requirement is not met, or undefined if there is none. */
  startWithout(target: StepNode): Choice[] | undefined {
    const chain = chainOf(target);
    const level = chain.findIndex(({ graph }) => this.#holdersIn(graph).length > 0);
    const holder = chain[level] as StepNode;
    const own = holder.handler ? this.#handlerStartWithout(holder) : this.#stepStartWithout(holder);
    const outer = own && this.#search.pathThrough(chain.slice(level + 1));
    const inner = outer && this.#search.pathThrough(chain.slice(0, level));
    return own && outer && inner && [...outer, ...own, ...inner];
  }

  /** Returns a path on which a block completes while the requirement is not met, or undefined if there is none. */
  completionWithout(block: StepNode): Choice[] | undefined {
    if (!this.#completions.has(block)) this.#completions.set(block, this.#findCompletion(block));
    return this.#completions.get(block);
  }

  #holdersIn(graph: Graph): StepNode[] {
    return [...new Set(this.#required.flatMap((node) => holderIn(graph, node) ?? []))];
  }

  /**
   * Searches one graph, in which the holders of the required steps prevent the answer. A block that can complete without
   * the requirement prevents nothing, and its own choices are added to a path that needs it to complete.
   */
  #pathIn(graph: Graph, find: (preventers: Question['preventers']) => Choice[] | undefined): Choice[] | undefined {
    const holders = this.#holdersIn(graph).filter(({ handler }) => !handler);
    const meets = (holder: StepNode) => (record: StepRecord) =>
      record.status === 'completed' &&
      (!this.#required.includes(holder) || this.#route === undefined || record.route === this.#route);
    const preventing = (nodes: StepNode[]): Question['preventers'] => new Map(nodes.map((node) => [node, meets(node)]));
    const direct = find(preventing(holders));
    if (direct) return direct;

    const unreliable = holders.filter((holder) => !this.#required.includes(holder) && this.completionWithout(holder));
    const path = unreliable.length > 0 && find(preventing(holders.filter((holder) => !unreliable.includes(holder))));
    if (!path) return undefined;
    const earlier = union(unreliable.map(({ slice }) => slice));
    const isEarlier = ({ stepId }: Choice): boolean => includes(earlier, graph.get(stepId).bit);
    const inside = unreliable.flatMap((block) => this.completionWithout(block) ?? []);
    return [...path.filter(isEarlier), ...inside, ...path.filter((choice) => !isEarlier(choice))];
  }

  /**
   * Once a step may start, no later event takes that back. So the only order that matters is whether the required step
   * has finished, and only the ancestors of the target need to move.
   */
  #stepStartWithout(target: StepNode): Choice[] | undefined {
    const mayStayOpen = union(this.#holdersIn(target.graph).map(({ bit }) => bit));
    return this.#pathIn(target.graph, (preventers) => this.#search.pathTo(target, preventers, mayStayOpen));
  }

  /**
   * A handler runs after any failure or cancel, and after a handler before it has failed. With `undoes`, it runs only if
   * that step began, so it has what that step had at its start.
   */
  #handlerStartWithout(handler: StepNode): Choice[] | undefined {
    const { graph, config } = handler;
    const [holder] = this.#holdersIn(graph) as [StepNode];
    if (holder.step.kind === 'trigger') {
      const other = graph.nodes.find((node) => node.step.kind === 'trigger' && node !== holder);
      return other && [choose.trigger(other)];
    }
    if (holder.index >= handler.index) return [];
    const undone = config.undoes === undefined ? undefined : this.#search.model.outermost(config.undoes);
    if (undone && this.#lastsFromStartOf(undone, graph) && !this.startWithout(undone)) return undefined;
    const path = this.#search.pathThrough(
      chainOf(this.#required[0] as StepNode).filter((node) => holderIn(graph, node)),
    );
    return [...(path ?? []), choose.stops(this.#required[0] as StepNode)];
  }

  /** Says whether a requirement that was met when this step began is still met when the graph's handlers run. */
  #lastsFromStartOf(undone: StepNode, graph: Graph): boolean {
    const undoneHolder = holderIn(graph, undone);
    if (!undoneHolder || undoneHolder.handler) return false;
    const { model } = this.#search;
    const undoneIds = model.nodes.flatMap(({ config }) => config.undoes ?? []);
    // A retry makes an undone step pending again, with all that follows it.
    const isReset = (node: StepNode): boolean =>
      undoneIds.some((id) => {
        const holder = holderIn(node.graph, model.outermost(id));
        if (holder !== node) return holder !== undefined && includes(node.slice, holder.bit);
        return id === node.id || this.#required.includes(node) || node.step.each !== undefined;
      });
    const runsAgain = (block: StepNode): boolean =>
      holderIn(block.inner as Graph, undone) !== undefined &&
      (repetitionOf(block) !== undefined || block.step.repeat !== undefined);
    return this.#required.every((node) => {
      const blocks = blocksBetween(graph, node);
      return ![node, ...blocks].some(isReset) && !blocks.some(runsAgain);
    });
  }

  #findCompletion(block: StepNode): Choice[] | undefined {
    const { repeat, onItemFailure } = block.step;
    const graph = block.inner as Graph;
    if (canBeEmpty(block)) return [choose.empty(block)];
    if (onItemFailure === 'continue') return [choose.itemFails(block)];
    if (repeat?.until.some((condition) => this.#follows(condition, graph))) return undefined;
    const handlers = this.#holdersIn(graph).filter(({ handler }) => handler);
    const missed = handlers.map((handler) => this.#handlerMissed(handler));
    if (missed.includes(undefined)) return undefined;
    const path = handlers.length === this.#holdersIn(graph).length ? [] : this.#endWithout(graph);
    return path && [...path, ...missed.flatMap((choices) => choices ?? [])];
  }

  /** Says whether the requirement is met in every round in which this condition of an `until` holds. */
  #follows(condition: UntilCondition, graph: Graph): boolean {
    if (typeof condition === 'string') return false;
    const named = graph.get(condition.step);
    const inside = this.#required.filter((node) => chainOf(node).includes(named));
    if (inside.length === 0) return !this.startWithout(named);
    // A condition sees the route of only one item of an `each`, so it says nothing of the others.
    const hasItems = ({ step }: StepNode): boolean => step.each !== undefined;
    const isNamed = (node: StepNode): boolean => node.id === named.id && !blocksBetween(graph, node).some(hasItems);
    if (inside.some(isNamed) && (this.#route === undefined || this.#route === condition.route)) return true;
    return !inside.includes(named) && !this.completionWithout(named);
  }

  /**
   * Returns a path on which a block's steps end well while the requirement is not met. A round that a failure has cut
   * short is never the last.
   */
  #endWithout(graph: Graph): Choice[] | undefined {
    const holders = this.#holdersIn(graph).filter(({ handler }) => !handler);
    const slice = union(holders.map((holder) => holder.slice));
    const past = this.#pathIn(graph, (preventers) => this.#search.pathPast(graph, slice, preventers));
    if (past) return past;
    for (const node of this.#earlyEndsOf(graph)) {
      const path = this.#stepStartWithout(node);
      if (path) return [...path, choose.ends(node)];
    }
    return undefined;
  }

  /** Returns the steps that can end a block's steps before all have settled, and without failing the block. */
  #earlyEndsOf(graph: Graph): StepNode[] {
    const { model } = this.#search;
    // A body that is not known here may turn out to end its block. One that does so completes, but chooses no route.
    const mayEnd = (node: StepNode): boolean => endsRun(node) || (!node.inner && model.of(graph).lacksBody(node));
    const isHarmless = (node: StepNode): boolean => this.#required.includes(node) && this.#route === undefined;
    return graph.nodes.filter((node) => mayEnd(node) && !isHarmless(node));
  }

  /** Returns the choices by which a block completes although this handler of it has not met the requirement. */
  #handlerMissed(handler: StepNode): Choice[] | undefined {
    const { config, routes, graph } = handler;
    if (handler.handler === 'onFailure') return [choose.nothingFails(handler)];
    if (config.if !== undefined) return [choose.ifIsFalse(handler)];
    if (config.extras.runWhen) return [choose.skipped(handler)];
    if (config.undoes !== undefined) return [choose.nothingToUndo(handler)];
    if (config.continueOnFail) return [choose.fails(handler)];
    const model = this.#search.model.of(graph);
    if (model.lacksBody(handler)) return [choose.unregistered(handler)];
    if (!this.#required.includes(handler)) return this.completionWithout(handler);
    if (this.#route === undefined) return undefined;
    if (routes.declared.length === 0) return [choose.route(handler, undefined)];
    const other = routes.declared.find((route) => route !== this.#route && model.canChoose(handler, route));
    return other === undefined ? undefined : [choose.route(handler, other)];
  }
}
