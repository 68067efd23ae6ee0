import { type ChartStep, hasBody } from '../chart/chart-step.ts';
import { blockEntry } from '../template/scopes.ts';
import type { Script } from './script.ts';

/** A path reaches these goals without a failure, except that a step in `onFailure` needs one before it. */
export const choiceKinds = ['trigger', 'step', 'route', 'skip', 'if', 'items', 'empty'] as const;
export const goalKinds = [...choiceKinds, 'round', 'lastRound', 'retry', 'timeout', 'failure'] as const;
export type GoalKind = (typeof goalKinds)[number];

/** A goal is something that a test path should make happen. `describeGoal` says what each kind means. */
export interface Goal {
  kind: GoalKind;
  stepId: string;
  route?: string;
}

/** Returns the goals of these steps. A block and the one step inside it share an id, and with it some goals. */
export function goalsOf(steps: readonly ChartStep[], script: Script): Goal[] {
  return uniqueGoals(steps.flatMap((step) => (step.id === blockEntry ? [] : goalsOfStep(step, script))));
}

function goalsOfStep(step: ChartStep, script: Script): Goal[] {
  const { id: stepId, block } = step;
  if (step.kind === 'trigger') return [{ kind: 'trigger', stepId }];
  const goal = (kind: GoalKind, applies: boolean): Goal[] => (applies ? [{ kind, stepId }] : []);
  const works = step.kind !== 'terminal';
  const chosen = new Set(block ? [] : script.finishesOf(stepId).flatMap(({ route }) => route ?? []));
  const counts = block?.type === 'each' ? script.itemCountsOf(stepId) : [];
  return [
    ...goal('step', true),
    ...[...chosen].map((route): Goal => ({ kind: 'route', stepId, route })),
    ...goal('skip', works && step.runWhen !== undefined),
    ...goal('if', script.hasIf(stepId)),
    ...goal('items', counts.includes(2)),
    ...goal('empty', counts.includes(0)),
    ...goal('round', (block?.maxRounds ?? 0) > 1),
    ...goal('lastRound', block?.type === 'repeat'),
    ...goal('retry', works && step.retry.maxAttempts > 1),
    ...goal('timeout', works && step.timeoutMs !== undefined),
    ...goal('failure', hasBody(step)),
  ];
}

export function keyOf({ kind, stepId, route }: Goal): string {
  return JSON.stringify([kind, stepId, route]);
}

export function uniqueGoals(goals: readonly Goal[]): Goal[] {
  return [...new Map(goals.map((goal) => [keyOf(goal), goal])).values()];
}

export function describeGoal({ kind, stepId, route }: Goal): string {
  const phrases: Record<GoalKind, string> = {
    trigger: `the run enters at ${stepId}`,
    step: `${stepId} completes`,
    route: `${stepId} chooses ${route}`,
    skip: `${stepId} is skipped by its runWhen`,
    if: `${stepId} is skipped by its if`,
    items: `${stepId} has two items`,
    empty: `${stepId} has no items`,
    round: `${stepId} starts a second round`,
    lastRound: `${stepId} runs out of rounds`,
    retry: `${stepId} succeeds on a retry`,
    timeout: `${stepId} times out`,
    failure: `${stepId} fails`,
  };
  return phrases[kind];
}
