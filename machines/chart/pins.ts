// A step with `runsOn` executes on a worker. These functions record which worker has claimed a call, and which one a
// step or a frame is pinned to because its files are there. None of it decides which step runs next.

import type { IndexedStep } from './chart-step.ts';
import { inspectsFiles } from './chart-step.ts';
import { type Claim, type Pin, type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';
import { frameIn, type RunSnapshot, type StepInstance, scopeNumberOf } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';
import { StateBag } from './state-bag.ts';
import { closeDrafts } from './writes.ts';

/** Says whether a run sends steps to workers at all. A dry run does not. */
export function usesWorkers({ context }: RunSnapshot): boolean {
  return !context.local && !context.dryRun;
}

/** Says whether a step has a call in progress that belongs on a worker. */
export function hasRemoteCall(run: RunSnapshot, { step, record }: StepInstance): boolean {
  if (!step.placement || record.call === undefined || !usesWorkers(run)) return false;
  return Boolean(record.inspecting ?? step.executesOnWorker);
}

/** Returns the claim on a step's current call, if a worker has made one. */
export function claimOf({ claim, call }: StepRecord): Claim | undefined {
  return claim?.call === call ? claim : undefined;
}

/** Returns the frame whose steps stay on one worker with this step, unless the step has a worker to itself. */
export function pinnedFrameOf(scopes: ScopeTree, frame: string, { placement }: IndexedStep): string | undefined {
  return scopes.chainOf(frame).find((key) => scopeNumberOf(key) === placement?.scope);
}

export function pinOf(scopes: ScopeTree, run: RunSnapshot, { frame, step, record }: StepInstance): Pin | undefined {
  const pinned = pinnedFrameOf(scopes, frame, step);
  return pinned === undefined ? record.pin : frameIn(run, pinned)?.context.pin;
}

/** Returns the only worker that may execute a step's call, or undefined if any of its queue may. */
export function workerOf(scopes: ScopeTree, run: RunSnapshot, instance: StepInstance): string | undefined {
  return (claimOf(instance.record) ?? pinOf(scopes, run, instance))?.worker;
}

/** Has a step begin its attempt anew, because what it had done so far was on a worker that is lost. */
export function restartAttempt(context: RunContext, step: IndexedStep, seq: number): RunContext {
  const { call, inspecting } = recordOf(context, step);
  return updateStep(closeDrafts(context, step, 'discard'), step, {
    since: seq,
    call: call === undefined ? undefined : seq,
    inspecting: inspecting ?? (inspectsFiles(step) || undefined),
    pin: undefined,
    memo: undefined,
    outcome: undefined,
    tasks: undefined,
  });
}

/** Returns the context with which a frame starts again. It keeps its costs, and the starts that handlers may undo. */
export function restartedContext(context: RunContext): RunContext {
  const { pin, undone, ...lasting } = context;
  return {
    ...lasting,
    state: StateBag.from(context.forkState ?? {}),
    drafts: [],
    steps: context.steps.map(({ costCents, tokens }) => ({ status: 'pending', costCents, tokens })),
    restarts: (context.restarts ?? 0) + 1,
  };
}
