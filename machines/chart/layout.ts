import type { PipelineDefinition, PipelineStep } from '../template/model.ts';
import { among, includes, type OrderedStep, orderOf, routesInto, type StepSet, union } from './order.ts';

/** A lane is a list of segments that run one after another. */
export type Lane = Segment[];

export type Segment =
  /** `waits` is true if one of the step's sources is in another lane. The step then waits for it at a guard. */
  | { type: 'step'; step: PipelineStep; waits: boolean }
  | { type: 'parallel'; lanes: Lane[] }
  /** At most one branch runs: the one for the route that the router chose. */
  | { type: 'choice'; router: string; branches: { route: string; lane: Lane }[] };

type Group = readonly OrderedStep[];

/** Arranges a template's steps in series and in parallel, without adding a dependency that the template lacks. */
export function layOut(order: readonly OrderedStep[]): Lane {
  return laneOf(order, 0n);
}

/** Returns how many steps with a body can be open at the same time. */
export function widthOf(definition: PipelineDefinition): number {
  const ofLane = (lane: Lane): number => Math.max(0, ...lane.map(ofSegment));
  const ofSegment = (segment: Segment): number => {
    if (segment.type === 'parallel') return segment.lanes.reduce((sum, lane) => sum + ofLane(lane), 0);
    if (segment.type === 'choice') return Math.max(...segment.branches.map(({ lane }) => ofLane(lane)));
    return segment.step.kind === 'trigger' || segment.step.kind === 'terminal' ? 0 : 1;
  };
  return ofLane(layOut(orderOf(definition)));
}

export function stepsIn(lane: Lane, found: PipelineStep[] = []): PipelineStep[] {
  for (const segment of lane) {
    if (segment.type === 'step') found.push(segment.step);
    else if (segment.type === 'parallel') for (const inner of segment.lanes) stepsIn(inner, found);
    else for (const branch of segment.branches) stepsIn(branch.lane, found);
  }
  return found;
}

/** Lays out a group of steps as a lane. `passed` holds the steps that have settled when the chart reaches the lane. */
function laneOf(group: Group, passed: StepSet): Lane {
  const lane: Lane = [];
  let previous: Group = [];
  for (const part of splitInSeries(group)) {
    const [only] = part;
    if (only && part.length === 1) {
      lane.push({ type: 'step', step: only.step, waits: only.sources.some(({ bit }) => !includes(passed, bit)) });
    } else {
      lane.push(...sideBySide(part, passed, previous.length === 1 ? previous[0] : undefined));
    }
    passed |= setOf(part);
    previous = part;
  }
  return lane;
}

function sideBySide(group: Group, passed: StepSet, router: OrderedStep | undefined): Lane {
  const independent = splitInParallel(group);
  const groups = independent.length > 1 ? independent : splitIntoChains(group);
  const byRoute = new Map<string, OrderedStep[]>();
  const lanes: Lane[] = [];
  for (const members of groups) {
    const route = router && routeNeededBy(members, router);
    if (route === undefined) lanes.push(laneOf(members, passed));
    else byRoute.set(route, [...(byRoute.get(route) ?? []), ...members]);
  }
  if (router && byRoute.size > 0) {
    const branches = [...byRoute].map(([route, members]) => ({ route, lane: laneOf(members.sort(byBit), passed) }));
    const choice: Lane = [{ type: 'choice', router: router.step.id, branches }];
    if (lanes.length === 0) return choice;
    lanes.unshift(choice);
  }
  return [{ type: 'parallel', lanes }];
}

/** Returns the route that the router must choose for any of these steps to run, if there is such a route. */
function routeNeededBy(group: Group, router: OrderedStep): string | undefined {
  const needs = (route: string, node: OrderedStep): boolean => {
    // A step that another trigger also leads to can run although the router is ignored.
    if (node.entries !== router.entries) return false;
    const skipped = router.needRoute.get(route) ?? 0n;
    if (node.step.kind !== 'terminal') return includes(skipped, node.bit);
    return (
      node.sources.length > 0 &&
      node.step.triggers.every(({ sourceStepIds, routeKey }) => {
        if (sourceStepIds[0] === router.step.id && routeKey === route) return true;
        return includes(skipped, setOf(among(node.sources, sourceStepIds)));
      })
    );
  };
  const candidates = group.slice(0, 1).flatMap(routesInto);
  return candidates.find(([from, route]) => from === router && group.every((node) => needs(route, node)))?.[1];
}

/** Splits a group at each point where every later step comes after every earlier step. */
function splitInSeries(group: Group): Group[] {
  const parts: Group[] = [];
  let head = setOf(group);
  let beforeTail = head;
  let end = group.length;
  for (const [index, node] of [...group.entries()].reverse()) {
    head ^= node.bit;
    beforeTail &= node.before;
    if (!includes(beforeTail, head)) continue;
    parts.push(group.slice(index, end));
    end = index;
  }
  return parts.reverse();
}

/** Splits a group into parts, such that no step of one part is ordered before or after a step of another. */
function splitInParallel(group: Group): Group[] {
  let parts: StepSet[] = [];
  for (const { bit, before } of group) {
    const joined = parts.filter((part) => (part & before) !== 0n);
    parts = [...parts.filter((part) => (part & before) === 0n), union(joined) | bit];
  }
  const firstBit = (part: StepSet): StepSet => part & -part;
  parts.sort((a, b) => (firstBit(a) < firstBit(b) ? -1 : 1));
  return parts.map((part) => group.filter(({ bit }) => (part & bit) !== 0n));
}

/**
 * Splits a group into chains, when it cannot be split in series or in parallel. The chains run side by side, and their
 * steps wait for each other at guards.
 */
function splitIntoChains(group: Group): Group[] {
  const chains: { members: OrderedStep[]; last: OrderedStep }[] = [];
  for (const node of group) {
    const open = chains.filter(({ last }) => includes(node.before, last.bit));
    const chain = open.find(({ last }) => node.sources.includes(last)) ?? open[0];
    if (chain) {
      chain.members.push(node);
      chain.last = node;
    } else {
      chains.push({ members: [node], last: node });
    }
  }
  return chains.map(({ members }) => members);
}

function setOf(group: Group): StepSet {
  return union(group.map(({ bit }) => bit));
}

function byBit(a: OrderedStep, b: OrderedStep): number {
  return a.bit < b.bit ? -1 : 1;
}
