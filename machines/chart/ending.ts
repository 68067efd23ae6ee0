// These functions change the context of a scope that does not end at once: it first waits for the blocks inside it to
// stop, and then runs its handlers.
import { closeSteps } from './attempts.ts';
import type { StepTable } from './chart-step.ts';
import { type RunContext, recordOf } from './context.ts';

/** Fixes the outcome that the scope is about to end with, and closes its open steps. */
export function beginEnding(table: StepTable, context: RunContext): RunContext {
  const outcome = context.error === null ? (context.outcome ?? 'completed') : 'failed';
  return { ...closeSteps(table, context), outcome, hasFinishedSteps: outcome === 'completed' || undefined };
}

/** Stops a scope from outside. With an `error` it is to end failed, and otherwise cancelled. */
export function stopScope(context: RunContext, error: string | undefined): RunContext {
  return error === undefined ? { ...context, outcome: 'cancelled' } : { ...context, error };
}

/** Ends a scope without waiting for its handlers. A scope whose handlers were cut short does not count as completed. */
export function abortScope(context: RunContext, error: string | undefined): RunContext {
  if (context.outcome === 'failed' || context.outcome === 'cancelled') return context;
  return { ...context, error: error ?? null, outcome: error === undefined ? 'cancelled' : 'failed' };
}

export function hasOpenFrames(table: StepTable, context: RunContext): boolean {
  return table.blocks.some((step) => recordOf(context, step).block?.open.length);
}
