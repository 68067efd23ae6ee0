// Draws templates with blocks, loops, handlers, conditions and gates.
import type { Random } from '../chaos/random.ts';
import { type NestedStep, type PlannedScope, stepsIn } from './planned-scope.ts';
import type { PlannedEdge } from './planner.ts';

export function randomScope(random: Random): PlannedScope {
  const below = (limit: number) => random.between(0, limit);
  const oneIn = (odds: number) => below(odds) === 0;
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)];
  const times = <Item>(count: number, make: () => Item) => Array.from({ length: count }, make);
  let count = 0;

  function scope(depth: number, inHandler: boolean): PlannedScope {
    const steps: NestedStep[] = [];
    for (let left = 1 + below(depth === 0 ? 5 : 3); left > 0; left--) steps.push(following(steps, depth, inHandler));
    return { steps, ...handlers(steps, depth, inHandler) };
  }

  function following(siblings: NestedStep[], depth: number, inHandler: boolean): NestedStep {
    const earlier = siblings.filter(({ kind }) => kind !== 'terminal');
    const sources = earlier.length === 0 || oneIn(3) ? [] : [...new Set(times(1 + below(2), () => pick(earlier)))];
    const edges = sources.map((source): PlannedEdge => {
      const routes = source.isAsk ? ['approved', 'approved', 'rejected'] : ['left', 'right', undefined];
      return { sourceStepIds: [source.id], ...(source.kind === 'router' && { routeKey: pick(routes) }) };
    });
    if (sources.length > 0 && oneIn(5)) return { id: `s${count++}`, kind: 'terminal', edges };
    const step = { ...work(depth, inHandler), edges };
    if (step.kind === 'listen' && sources.length > 0 && !sources.some(({ isAsk }) => isAsk) && oneIn(4)) {
      Object.assign(step, { kind: 'join', edges: [{ sourceStepIds: sources.map(({ id }) => id) }] });
    }
    if (!oneIn(5)) return step;
    const watched = pick(earlier.filter(({ inside }) => !inside));
    const condition = watched ? { stepId: watched.id, hasCompleted: oneIn(2) } : oneIn(2);
    return { ...step, if: condition, optional: step.kind !== 'router' && oneIn(2) };
  }

  function work(depth: number, inHandler: boolean): NestedStep {
    const step: NestedStep = { id: `s${count++}`, kind: 'listen', edges: [], continueOnFail: oneIn(5) };
    if (depth < 3 && oneIn(depth + 2)) return { ...step, ...block(step.id, depth, inHandler) };
    if (oneIn(6)) return { ...step, kind: 'router', isAsk: true };
    return { ...step, kind: oneIn(6) ? 'router' : 'listen', isNotIdempotent: oneIn(8) };
  }

  function block(id: string, depth: number, inHandler: boolean): Partial<NestedStep> {
    const type = pick(['plain', 'each', 'repeat']);
    const isShort = type !== 'plain' && oneIn(4);
    const sole: NestedStep[] = [{ id, kind: 'listen', edges: [] }];
    const inside = isShort ? { steps: sole, ...handlers([], depth + 1, inHandler) } : scope(depth + 1, inHandler);
    const condition = () => {
      const { id: step, kind, isAsk } = pick(inside.steps.filter((each) => each.kind !== 'terminal'));
      return { step, ...(kind === 'router' && { route: isAsk ? 'approved' : 'left' }) };
    };
    // Delays differ widely, so that two deadlines seldom fall together.
    const delay = () => 1000 + below(1_000_000);
    return {
      inside,
      ...(type === 'each' && { each: { count: below(4), concurrency: 1 + below(3), continues: oneIn(3) } }),
      ...(type === 'repeat' && {
        repeat: { until: times(1 + below(2), condition), max: 1 + below(3), delayMs: oneIn(4) ? delay() : undefined },
      }),
      ...(!isShort && oneIn(4) && { retry: { maxAttempts: 2, delayMs: delay() } }),
      ...(!isShort && oneIn(5) && { timeoutMs: delay() }),
    };
  }

  function handlers(steps: NestedStep[], depth: number, inHandler: boolean) {
    const undoable = stepsIn({ steps, onFailure: [], finally: [] }).filter(({ kind }) => kind !== 'terminal');
    const handler = () => ({
      ...work(depth + 2, true),
      undoes: inHandler || oneIn(2) ? undefined : pick(undoable)?.id,
    });
    const list = () => times(oneIn(3) ? 1 + below(2) : 0, handler);
    return { onFailure: list(), finally: list() };
  }

  return scope(0, false);
}

/** Writes the scope as a template. Each body, and each `each`, appends its output to `log`. */
export function templateOfScope(scope: PlannedScope, bodyKey: string): object {
  const write = (step: NestedStep): object => {
    const { id, kind, edges, inside, each, repeat, retry, if: condition } = step;
    if (kind === 'terminal') return { id, kind, triggers: edges };
    const isShort = inside?.steps[0].id === id;
    const hasBody = isShort || !(inside || step.isAsk);
    return {
      id,
      kind,
      triggers: edges,
      ...(inside && { ...templateOfScope(inside, bodyKey), ...(isShort && { steps: undefined }) }),
      ...(hasBody && { bodyKey }),
      ...((hasBody || each) && { outputKey: 'log', reducer: 'append' }),
      ...(step.isAsk && { ask: 'Go on?' }),
      ...(step.isNotIdempotent && { extras: { idempotent: false } }),
      ...(each && {
        each: Array.from({ length: each.count }, (_, index) => index),
        concurrency: each.concurrency,
        onItemFailure: each.continues ? 'continue' : 'fail',
      }),
      repeat,
      retryPolicy: retry && { maxAttempts: retry.maxAttempts, initialDelayMs: retry.delayMs },
      timeoutMs: step.timeoutMs,
      if:
        typeof condition === 'object'
          ? `steps.${condition.stepId}.status ${condition.hasCompleted ? '==' : '!='} "completed"`
          : condition?.toString(),
      optional: step.optional || undefined,
      continueOnFail: step.continueOnFail || undefined,
      undoes: step.undoes,
    };
  };
  const lists = Object.entries(scope).flatMap(([name, steps]) => (steps.length > 0 ? [[name, steps.map(write)]] : []));
  return JSON.parse(JSON.stringify(Object.fromEntries(lists)));
}
