// Checks how the steps of a template, and those of each block, relate to each other.
import { widthOf } from '../chart/layout.ts';
import { type Limits, overLimit } from '../limits.ts';
import { approvedRoute, askBodyKey } from './ask.ts';
import { routeEdgesFromAsks } from './ask-edges.ts';
import { checkEdges, checkTriggerSteps, expectRoute, findStep, type StepsById, sortSteps } from './graph.ts';
import { warnOfIgnoredRejections } from './ignored-rejection.ts';
import { placedConditions } from './loop.ts';
import { isBlock, type PipelineDefinition, type UntilCondition } from './model.ts';
import type { Report } from './report.ts';
import { scopesOf } from './scopes.ts';
import type { ReadScope, ReadStep } from './step.ts';
import { show } from './wording.ts';
import { warnOfWriteRaces } from './write-race.ts';
import { at, type Written } from './written.ts';

const defaultConcurrency = 8;

/** Checks a scope and those in it, and routes the edges out of each `ask`. Says whether all their edges are sound. */
export function checkScopes(root: ReadScope, byId: StepsById, limits: Limits, report: Report): boolean {
  let isSound = true;
  const check = (scope: ReadScope, openItems: number): void => {
    const { steps } = scope;
    const countBefore = report.count;
    const siblings = new Map<string, ReadStep>();
    for (const read of steps) if (!siblings.has(read.step.id)) siblings.set(read.step.id, read);
    for (const read of steps) routeEdgesFromAsks(read, siblings, report.aboutStep(read.step.id));
    checkEdges(steps, siblings, byId, report);
    if (scope === root) checkTriggerSteps(steps, report);
    else refuseTriggers(steps, report);
    const sorted = sortSteps(siblings, report);
    if (report.count === countBefore && siblings.size === steps.length) warnOfWriteRaces(steps, sorted, report);
    else isSound = false;
    for (const read of [...steps, ...scope.onFailure, ...scope.finally]) {
      const stepReport = report.aboutStep(read.step.id);
      checkUntil(read, byId, stepReport);
      const open = countOpenItems(read, openItems, limits, stepReport);
      if (read.inner) check(read.inner, open);
    }
  };
  check(root, 1);
  return isSound;
}

function refuseTriggers(steps: readonly ReadStep[], report: Report): void {
  for (const { step, written } of steps.filter((read) => read.step.kind === 'trigger')) {
    const message = 'a block holds no trigger, since its steps start when it does. Remove this step.';
    report.aboutStep(step.id).error('bad-trigger', message, at(written, 'kind'));
  }
}

/** Returns how many items of this step can be open at once, when `outer` items of the blocks around it are. */
function countOpenItems({ step, written }: ReadStep, outer: number, limits: Limits, report: Report): number {
  if (step.each === undefined) return outer;
  const open =
    outer * Math.min(step.concurrency ?? defaultConcurrency, Array.isArray(step.each) ? step.each.length : Infinity);
  if (open > limits.openItems && outer <= limits.openItems) {
    const message = overLimit(`The number of items that can be open at once, ${open},`, 'openItems', limits);
    report.error('limit', `${message}. Lower concurrency here or on a block around it.`, at(written, 'concurrency'));
  }
  return open;
}

function checkUntil(loop: ReadStep, byId: StepsById, report: Report): void {
  const { repeat } = loop.step;
  if (!repeat) return;
  repeat.until = placedConditions(repeat, loop.written).map(([condition, place]) =>
    checkCondition(condition, place, loop, byId, report),
  );
  warnOfIgnoredRejections(loop, report);
}

/** Returns the condition to store. Like an edge, one that names an `ask` and no route means `approved`. */
function checkCondition(
  condition: UntilCondition,
  place: Written,
  loop: ReadStep,
  byId: StepsById,
  report: Report,
): UntilCondition {
  const own = loop.step.steps ? (loop.inner?.steps ?? []) : [loop];
  if (typeof condition === 'string') {
    if (own.some(({ step, outputKey }) => step.id === condition && outputKey !== condition)) {
      report.error('schema', `until is an expression here. To wait for the step, write { step: ${condition} }.`, place);
    }
    return condition;
  }
  const named = findStep({ id: condition.step, place: at(place, 'step') }, byId, report);
  if (!named) return condition;
  const { step } = named;
  if (!own.includes(named)) {
    const message = `until must name one of this block's own steps, and ${show(step.id)} is not. For a step in an inner block, name that block.`;
    report.error('unknown-step', message, at(place, 'step'));
    return condition;
  }
  // A block has no routes, but a loop of one step sees those of its own body.
  const hasRoutes = named === loop || !isBlock(step);
  const isGate = step.bodyKey === askBodyKey && step.kind === 'router' && hasRoutes;
  const route = condition.route ?? (isGate ? approvedRoute : undefined);
  if (route === undefined) return condition;
  const mention = { id: route, place: at(place, 'route') };
  if (hasRoutes) expectRoute(named, mention, report);
  else report.error('bad-route', `${show(step.id)} is a block, which has no routes. Remove route.`, mention.place);
  return { step: step.id, route };
}

export function checkWidths(
  definition: PipelineDefinition,
  { template, steps }: { template: Written; steps: StepsById },
  limits: Limits,
  report: Report,
): void {
  for (const scope of scopesOf(definition)) {
    const width = widthOf({ ...definition, steps: scope.steps });
    if (width <= limits.parallelBranches) continue;
    const message = overLimit(`The number of parallel branches, ${width},`, 'parallelBranches', limits);
    report.error('limit', message, at((scope.block && steps.get(scope.block.id)?.written) ?? template, 'steps'));
  }
}
