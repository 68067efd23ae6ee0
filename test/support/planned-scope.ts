// Describes a template with blocks and handlers, in the terms of the planner.
import type { PlannedStep } from './planner.ts';

export interface NestedStep extends PlannedStep {
  /** This is a constant, or asks whether a sibling has completed. */
  if?: boolean | { stepId: string; hasCompleted: boolean };
  optional?: boolean;
  isAsk?: boolean;
  isNotIdempotent?: boolean;
  undoes?: string;

  // Only a block has the remaining fields. A loop around one step has a step with its own id `inside`.
  inside?: PlannedScope;
  each?: { count: number; concurrency: number; continues: boolean };
  repeat?: { until: { step: string; route?: string }[]; max: number; delayMs?: number };
  retry?: { maxAttempts: number; delayMs: number };
  timeoutMs?: number;
}

export interface PlannedScope {
  /** The steps come with sources first. */
  steps: NestedStep[];
  onFailure: NestedStep[];
  finally: NestedStep[];
}

export const handlersOf = (scope: PlannedScope): NestedStep[] => [...scope.onFailure, ...scope.finally];

/** Returns the steps at any depth. With `handlers`, it includes those and the steps inside them. */
export function stepsIn(scope: PlannedScope | undefined, { handlers = false } = {}): NestedStep[] {
  const direct = scope ? [...scope.steps, ...(handlers ? handlersOf(scope) : [])] : [];
  return direct.flatMap((step) => [step, ...stepsIn(step.inside, { handlers })]);
}

/** A loop's handlers run once, so such a block is a plain block with the handlers, around a loop without them. */
export function withLoopInside(step: NestedStep): NestedStep {
  const { id, inside, each, repeat } = step;
  if (!(each || repeat) || handlersOf(inside).length === 0) return step;
  const loop = { id, kind: 'listen', edges: [], each, repeat, inside: { ...inside, onFailure: [], finally: [] } };
  return { ...step, each: undefined, repeat: undefined, inside: { ...inside, steps: [loop as NestedStep] } };
}
