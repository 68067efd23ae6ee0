// These functions change the context of a scope that does not end at once: it first waits for the blocks inside it to
// stop, and then runs its handlers.
import { blockEntry } from '../template/scopes.ts';
import { closeSteps, failStep, withGuardOf } from './attempts.ts';
import { mayRetryBlock } from './blocks.ts';
import type { StepTable } from './chart-step.ts';
import { type RunContext, recordOf, type StepRecord } from './context.ts';

/** Fixes the outcome that the scope is about to end with, and closes its open steps. */
export function beginEnding(table: StepTable, context: RunContext): RunContext {
  const outcome = context.error === null ? (context.outcome ?? 'completed') : 'failed';
  return { ...closeSteps(table, context), outcome, hasFinishedSteps: outcome === 'completed' || undefined };
}

/**
 * A block fails only after its own handlers have run, and its scope may begin to end meanwhile. The failure still counts,
 * so that no terminal completes a scope in which a step has failed. Only a run that was cancelled stays as it is.
 */
export function takeBlockFailures(table: StepTable, context: RunContext): RunContext {
  return table.blocks.reduce((before, step) => {
    const record = recordOf(before, step);
    const failure = record.status === 'cancelled' ? record.block?.failure : undefined;
    if (!failure || (!failure.isGuard && (step.continueOnFail || mayRetryBlock(record, step)))) return before;
    const isCancelledRun = before.outcome === 'cancelled' && before.entry !== blockEntry;
    if (before.outcome === 'failed' || isCancelledRun) return withGuardOf(before, step, failure);
    const failed = failStep(before, step, failure);
    const steps = table.all.map((each): StepRecord => {
      const other = recordOf(failed, each);
      return each.kind === 'terminal' && other.status === 'completed' ? { ...other, status: 'cancelled' } : other;
    });
    return { ...failed, steps, outcome: 'failed', hasFinishedSteps: undefined };
  }, context);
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
