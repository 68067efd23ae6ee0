import { type ChartStep, hasBody } from '../chart/chart-step.ts';
import type { Script } from './script.ts';

export const goalKinds = ['trigger', 'step', 'route', 'skip', 'retry', 'timeout', 'failure'] as const;
export type GoalKind = (typeof goalKinds)[number];

/** A goal is something that a test path should make happen. A `skip` goal is a skip by the step's own `runWhen`. */
export interface Goal {
  kind: GoalKind;
  stepId: string;
  route?: string;
}

export function goalsOf(step: ChartStep, script: Script): Goal[] {
  const stepId = step.id;
  if (!hasBody(step)) return [{ kind: step.kind === 'trigger' ? 'trigger' : 'step', stepId }];
  const goal = (kind: GoalKind, applies: boolean): Goal[] => (applies ? [{ kind, stepId }] : []);
  const chosen = new Set(script.finishesOf(stepId).flatMap(({ route }) => route ?? []));
  return [
    ...goal('step', true),
    ...[...chosen].map((route): Goal => ({ kind: 'route', stepId, route })),
    ...goal('skip', step.runWhen !== undefined),
    ...goal('retry', step.retry.maxAttempts > 1),
    ...goal('timeout', step.timeoutMs !== undefined),
    ...goal('failure', true),
  ];
}

export function keyOf({ kind, stepId, route }: Goal): string {
  return JSON.stringify([kind, stepId, route]);
}

export function describeGoal({ kind, stepId, route }: Goal): string {
  const phrases: Record<GoalKind, string> = {
    trigger: `the run enters at ${stepId}`,
    step: `${stepId} completes`,
    route: `${stepId} chooses ${route}`,
    skip: `${stepId} is skipped by its runWhen`,
    retry: `${stepId} succeeds on a retry`,
    timeout: `${stepId} times out`,
    failure: `${stepId} fails`,
  };
  return phrases[kind];
}
