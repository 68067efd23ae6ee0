import { askBodyKey } from './ask.ts';
import { isBlock } from './model.ts';
import type { Report } from './report.ts';
import type { Mention, ReadStep } from './step.ts';
import { didYouMean, listOf, show } from './wording.ts';
import { at } from './written.ts';

export type StepsById = ReadonlyMap<string, ReadStep>;

/** Only the first problems get a hint, because searching all steps for each of thousands of mistakes takes seconds. */
const maxHints = 100;

export function indexSteps(steps: readonly ReadStep[], report: Report): StepsById {
  const byId = new Map<string, ReadStep>();
  for (const read of steps) {
    const { id } = read.step;
    const first = byId.get(id);
    if (!first) {
      byId.set(id, read);
      continue;
    }
    const line = first.written.position?.line;
    const message = `another step${line ? `, on line ${line},` : ''} already has this id.`;
    report.aboutStep(id).error('duplicate-step', message, at(read.written, 'id'));
  }
  return byId;
}

/** Returns the step that is mentioned, and reports an error if there is none. */
export function findStep({ id, place }: Mention, byId: StepsById, report: Report): ReadStep | undefined {
  const found = byId.get(id);
  if (!found) {
    const hint = report.count < maxHints ? didYouMean(id, byId.keys()) || choices(byId) : '';
    report.error('unknown-step', `there is no step called ${show(id)}.${hint}`, place);
  }
  return found;
}

function choices(byId: StepsById): string {
  return byId.size <= 20 ? ` The steps are ${listOf([...byId.keys()].map(show), 'and')}.` : '';
}

/** Says whether `source` is a router. If it is not, the route that is asked of it is reported. */
function expectRouter(source: ReadStep, route: Mention, report: Report): boolean {
  const { id, kind } = source.step;
  if (kind !== 'router' && source.isKindKnown) {
    const message = `the route ${show(route.id)} must come from a router, and ${show(id)} is a ${kind} step.`;
    report.error('bad-route', message, route.place);
  }
  return kind === 'router';
}

/** Reports a route that `source` cannot choose. A body that declares no routes may choose any. */
export function expectRoute(source: ReadStep, route: Mention, report: Report): void {
  const { routes = [], step } = source;
  if (!expectRouter(source, route, report) || routes.length === 0 || routes.includes(route.id)) return;
  const message = `${show(step.id)} chooses ${listOf(routes.map(show), 'or')}, never ${show(route.id)}.`;
  report.error('bad-route', message + didYouMean(route.id, routes), route.place);
}

/** Checks the edges between the steps of one list. `byId` has every step of the template. */
export function checkEdges(
  steps: readonly ReadStep[],
  siblings: StepsById,
  byId: StepsById,
  templateReport: Report,
): void {
  for (const { step, edges, mentions } of steps) {
    const report = templateReport.aboutStep(step.id);
    for (const mention of mentions) {
      if (siblings.has(mention.id) || !byId.has(mention.id)) {
        findStep(mention, siblings, report);
      } else {
        const message = `it can follow only a step of its own list, and ${show(mention.id)} is in another. Put the edge on the block, or name the block.`;
        report.error('unknown-step', message, mention.place);
      }
    }
    for (const { sources, routeKey, routePlace } of edges) {
      const [first] = sources as [Mention];
      const source = siblings.get(first.id);
      if (step.kind === 'trigger') {
        const message = `a trigger is where a run starts, so it cannot follow ${show(first.id)}.`;
        report.error('bad-trigger', message, first.place);
      } else if (routeKey !== undefined && step.kind === 'join') {
        const message = `a join runs whichever route was chosen, so its edges cannot have one (found ${show(routeKey)}).`;
        report.error('bad-route', message, routePlace);
      } else if (routeKey !== undefined && source) {
        checkRoutedEdge(source, { id: routeKey, place: routePlace }, report);
      }
    }
  }
}

function checkRoutedEdge(source: ReadStep, route: Mention, report: Report): void {
  const { step } = source;
  if (isBlock(step)) {
    const message = `${show(step.id)} is a block, which has no routes. Remove route, or move this step into the block.`;
    report.error('bad-route', message, route.place);
  } else if (step.bodyKey !== askBodyKey) {
    expectRouter(source, route, report);
  } else {
    expectRoute(source, route, report);
  }
}

/**
 * Checks that no two trigger steps have the same event type. Only the first may have none, and it takes the runs that
 * no other trigger step does.
 */
export function checkTriggerSteps(steps: readonly ReadStep[], report: Report): void {
  const triggerByEvent = new Map<string | undefined, string>();
  for (const { step, config } of steps.filter((read) => read.step.kind === 'trigger')) {
    const eventType = step.config.extras?.eventType;
    const otherTrigger = eventType === undefined ? triggerByEvent.values().next().value : triggerByEvent.get(eventType);
    if (otherTrigger !== undefined) {
      const clash = eventType === undefined ? 'is a trigger too' : `already takes ${show(eventType)}`;
      const message = `${show(otherTrigger)} ${clash}. Give each trigger its own extras.eventType.`;
      report.aboutStep(step.id).error('bad-trigger', message, at(config, 'extras', 'eventType'));
    } else {
      triggerByEvent.set(eventType, step.id);
    }
  }
}

/**
 * Sorts the steps so that each comes after the steps that it mentions. A cycle is reported and left out, so that
 * further cycles can be found.
 */
export function sortSteps(byId: StepsById, report: Report): ReadStep[] {
  const waiting = new Map<ReadStep, Set<ReadStep>>();
  const followers = new Map([...byId.values()].map((read) => [read, [] as ReadStep[]]));
  for (const read of byId.values()) {
    const sources = new Set(read.mentions.flatMap(({ id }) => byId.get(id) ?? []));
    for (const source of sources) followers.get(source)?.push(read);
    waiting.set(read, sources);
  }
  const release = (released: ReadStep[]): ReadStep[] => {
    for (const read of released) waiting.delete(read);
    // The loop also visits the steps that it appends.
    for (const read of released) {
      for (const follower of followers.get(read) ?? []) {
        const sources = waiting.get(follower);
        sources?.delete(read);
        if (sources?.size === 0 && waiting.delete(follower)) released.push(follower);
      }
    }
    return released;
  };
  const sorted = release([...waiting].filter(([, sources]) => sources.size === 0).map(([read]) => read));
  for (const stuck of waiting.keys()) {
    while (waiting.has(stuck)) {
      const cycle = cycleAbove(stuck, waiting);
      reportCycle(cycle, report);
      release(cycle);
    }
  }
  return sorted;
}

/**
 * Finds a cycle by following sources from `start`. Every step that still waits has a source that also waits, so the
 * walk must reach some step twice.
 */
function cycleAbove(start: ReadStep, waiting: ReadonlyMap<ReadStep, ReadonlySet<ReadStep>>): ReadStep[] {
  const walked = new Set<ReadStep>();
  let read = start;
  while (!walked.has(read)) {
    walked.add(read);
    read = waiting.get(read)?.values().next().value ?? read;
  }
  const path = [...walked];
  return [read, ...path.slice(path.indexOf(read) + 1).reverse()];
}

function reportCycle(cycle: readonly ReadStep[], report: Report): void {
  const [first] = cycle as [ReadStep];
  const closing = first.mentions.find(({ id }) => id === cycle.at(-1)?.step.id);
  const ids = [...cycle, first].map(({ step }) => show(step.id));
  const message = `it is in a cycle, so it could never start: ${ids.join(' → ')}.`;
  report.aboutStep(first.step.id).error('cycle', message, closing?.place);
}
