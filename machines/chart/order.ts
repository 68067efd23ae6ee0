import type { BodyDeclarations } from '../template/declaration.ts';
import { type PipelineDefinition, type PipelineStep, sourcesOf } from '../template/model.ts';

/** A set of steps has one bit for each step, so comparing all pairs of 2,000 steps takes 2,000 operations. */
export type StepSet = bigint;
const everything: StepSet = -1n;

export function includes(whole: StepSet, part: StepSet): boolean {
  return (whole & part) === part;
}

export interface OrderedStep {
  step: PipelineStep;
  bit: StepSet;
  sources: OrderedStep[];
  /** These steps have always settled by the time that this one starts or is skipped. */
  before: StepSet;
  /** These steps have always settled by the time that this one starts. */
  atStart: StepSet;
  /** These trigger steps lead to this one. */
  entries: StepSet;
  /** For a router, this maps each route to the steps that are skipped when it chooses a different one. */
  needRoute: Map<string, StepSet>;
}

/**
 * Works out which steps the chart may place after which, and returns them with sources first.
 *
 * An edge from A to B does not mean that A ends first. B is skipped as soon as any of its sources is skipped, and a
 * join after B may then start while A still runs. So B is placed after A only if A has settled both when B starts and
 * when B is skipped. Every other edge becomes a guard. Without `bodies`, every body is taken to be registered.
 */
export function orderOf(
  { steps }: Pick<PipelineDefinition, 'steps'>,
  bodies?: Pick<BodyDeclarations, 'has'>,
): OrderedStep[] {
  const maySkipItself = ({ kind, bodyKey = '', config }: PipelineStep): boolean =>
    config.extras?.runWhen !== undefined ||
    (config.if !== undefined && !config.optional) ||
    (kind !== 'terminal' && bodies?.has(bodyKey) === false);
  const ordered = sourcesFirst(steps);
  const triggers = union(ordered.filter(({ step }) => step.kind === 'trigger').map(({ bit }) => bit));
  const skippedWith = spreadSkips(ordered);
  const atSkip = new Map<OrderedStep, StepSet>();
  const settled = (node: OrderedStep): StepSet => node.bit | node.before;
  const passed = (node: OrderedStep): StepSet => node.bit | node.atStart;

  for (const node of ordered) {
    const { step, sources } = node;
    if (step.kind === 'trigger') {
      node.entries = node.bit;
      continue;
    }
    node.entries = sources.length > 0 ? union(sources.map(({ entries }) => entries)) : triggers;
    let start = triggers;
    let skip = everything;
    if (step.kind === 'join') {
      start |= union(sources.map(settled));
    } else if (step.kind === 'terminal') {
      const byEdge = step.triggers.map((edge) => union(among(sources, edge.sourceStepIds).map(settled)));
      start |= byEdge.length > 0 ? intersection(byEdge) : 0n;
      skip = start | node.bit;
    } else {
      start |= union(sources.map(passed));
      skip = intersection(sources.map((source) => atSkip.get(source) ?? everything));
      for (const [router, route] of routesInto(node)) skip &= passed(router) | (router.needRoute.get(route) ?? 0n);
    }
    if (maySkipItself(step)) skip &= start | (skippedWith.get(node) ?? 0n);
    node.atStart = start;
    atSkip.set(node, skip);
    node.before = start & skip;
  }
  return ordered;
}

/** Fills in `needRoute`, and maps each step to the steps that are skipped at once when it is skipped. */
function spreadSkips(ordered: readonly OrderedStep[]): Map<OrderedStep, StepSet> {
  const skippedWith = new Map(ordered.map((node) => [node, node.bit]));
  for (const node of ordered.toReversed()) {
    if (node.step.kind === 'join' || node.step.kind === 'terminal') continue;
    const below = skippedWith.get(node) ?? 0n;
    for (const source of node.sources) skippedWith.set(source, (skippedWith.get(source) ?? 0n) | below);
    for (const [{ needRoute }, route] of routesInto(node)) needRoute.set(route, (needRoute.get(route) ?? 0n) | below);
  }
  return skippedWith;
}

/** Returns the routers that a step depends on, each with the route that it must choose for the step to run. */
export function routesInto({ step, sources }: OrderedStep): [OrderedStep, string][] {
  return step.triggers.flatMap(({ sourceStepIds, routeKey }): [OrderedStep, string][] => {
    const router = routeKey !== undefined && sources.find((source) => source.step.id === sourceStepIds[0]);
    return router ? [[router, routeKey]] : [];
  });
}

export function among(nodes: readonly OrderedStep[], ids: readonly string[]): OrderedStep[] {
  const wanted = new Set(ids);
  return nodes.filter(({ step }) => wanted.has(step.id));
}

function sourcesFirst(steps: readonly PipelineStep[]): OrderedStep[] {
  const byId = new Map(steps.map((step) => [step.id, step]));
  const placed = new Map<string, OrderedStep>();
  const stack = [...steps.toReversed(), ...steps.filter(({ kind }) => kind === 'trigger').toReversed()];
  for (let step = stack.pop(); step; step = stack.pop()) {
    if (placed.has(step.id)) continue;
    const ids = sourcesOf(step);
    const missing = ids.filter((id) => !placed.has(id)).flatMap((id) => byId.get(id) ?? []);
    if (missing.length > 0) {
      stack.push(step, ...missing.toReversed());
      continue;
    }
    const sources = ids.flatMap((id) => placed.get(id) ?? []);
    const bit = 1n << BigInt(placed.size);
    placed.set(step.id, { step, bit, sources, before: 0n, atStart: 0n, entries: 0n, needRoute: new Map() });
  }
  return [...placed.values()];
}

export function union(sets: readonly StepSet[]): StepSet {
  return sets.reduce((all, set) => all | set, 0n);
}

function intersection(sets: readonly StepSet[]): StepSet {
  return sets.reduce((all, set) => all & set, everything);
}
