// These functions say where steps lie among a template's blocks, and how often a block can run the steps inside it.
import { defaultMaxRounds } from '../chart/compile-steps.ts';
import { isObject } from '../json.ts';
import { listsOf } from '../template/model.ts';
import type { Graph, StepNode } from './graph.ts';

/** Returns the steps and handlers in and below a graph, each block before what it holds. */
export function nodesIn({ all }: Graph): StepNode[] {
  return all.flatMap((node) => (node.inner ? [node, ...nodesIn(node.inner)] : node));
}

/** Returns a step and the blocks around it, the innermost first. */
export function chainOf(node: StepNode): StepNode[] {
  return node.graph.block ? [node, ...chainOf(node.graph.block)] : [node];
}

/** Returns the step of this graph that is the node, or the block of this graph in which the node lies. */
export function holderIn(graph: Graph, node: StepNode): StepNode | undefined {
  return chainOf(node).find((each) => each.graph === graph);
}

/** Returns the holders of two steps in the innermost graph that has both. They are the same if one holds the other. */
export function siblingsAround(first: StepNode, second: StepNode): [StepNode, StepNode] {
  const holder = chainOf(first).find(({ graph }) => holderIn(graph, second)) as StepNode;
  return [holder, holderIn(holder.graph, second) as StepNode];
}

/** Returns the blocks that lie around a node and in or below a graph, the innermost first. */
export function blocksBetween(graph: Graph, node: StepNode): StepNode[] {
  const chain = chainOf(node);
  return chain.slice(1, chain.findIndex((each) => each.graph === graph) + 1);
}

/** A list that a placeholder gives can have any length. */
export function canBeEmpty({ step: { each } }: StepNode): boolean {
  return each !== undefined && listsOf(each).some((list) => typeof list === 'string' || list.length === 0);
}

function canHaveSeveralItems({ step: { each } }: StepNode): boolean {
  return each !== undefined && listsOf(each).some((list) => typeof list === 'string' || list.length > 1);
}

export function runsItemsTogether(block: StepNode): boolean {
  return canHaveSeveralItems(block) && block.step.concurrency !== 1;
}

/** Says what a block's steps can run once more in, or returns undefined if they run only once. */
export function repetitionOf(block: StepNode): 'item' | 'round' | 'attempt' | undefined {
  const { repeat, config } = block.step;
  if (canHaveSeveralItems(block)) return 'item';
  if (repeat && (repeat.max ?? defaultMaxRounds) > 1) return 'round';
  return (config.retryPolicy?.maxAttempts ?? 1) > 1 ? 'attempt' : undefined;
}

/** Returns the keys that a loop gives to the steps inside it: `round`, the item's key, or the keys of a matrix. */
export function loopKeysOf({ step: { each, as = 'item', repeat } }: StepNode): string[] {
  if (each === undefined) return repeat ? ['round'] : [];
  return isObject(each) ? Object.keys(each) : [as];
}
