// These functions change a step's record as it starts, is skipped, completes or fails. The chart decides which one
// runs.

import type { Json, JsonObject } from '../json.ts';
import { isOneOf, lookUp } from '../lookup.ts';
import { blockEntry } from '../template/scopes.ts';
import { type IndexedStep, inspectsFiles, type StepTable } from './chart-step.ts';
import type { Failure } from './context.ts';
import {
  hasSettled,
  isBehind,
  isOpen,
  type RunContext,
  readerOf,
  recordOf,
  type StepRecord,
  updateStep,
} from './context.ts';
import { isCutOff, reachableFrom } from './edges.ts';
import type { ChartEvent, Completion, InterruptionVerdict } from './events.ts';
import {
  applyWrites,
  closeBlockDrafts,
  closeDrafts,
  withoutStepError,
  withPart,
  withSkippedOutput,
  withStepError,
} from './writes.ts';

/** A step fails at this interruption, unless that comes with a verdict. */
const maxInterruptions = 10;
const maxDelayMs = 2 ** 45;

/** Returns the record without the fields that describe the attempt in progress, and with `change` applied. */
function afterAttempt(record: StepRecord, change: Partial<StepRecord>): StepRecord {
  const {
    call,
    deciding,
    inspecting,
    began,
    interruptions,
    wait,
    outcome,
    memo,
    tasks,
    claim,
    pin,
    delay,
    diff,
    ...lasting
  } = record;
  return Object.assign(lasting, change);
}

function endAttempt(context: RunContext, step: IndexedStep, change: Partial<StepRecord>): RunContext {
  let closed = closeDrafts(context, step, change.status === 'completed' ? 'keep' : 'discard');
  if (step.block && change.status !== 'running') closed = closeBlockDrafts(closed, step, 'keep');
  return { ...closed, steps: closed.steps.with(step.index, afterAttempt(recordOf(closed, step), change)) };
}

/** Completes the trigger step that the run enters at, and skips the steps that only other triggers lead to. */
export function enterAtTrigger(table: StepTable, context: RunContext): RunContext {
  const entry = table.get(context.entry);
  if (hasSettled(recordOf(context, entry))) return context;
  const { now } = context;
  const entered = updateStep(context, entry, { status: 'completed', attempts: 1, startedAt: now, finishedAt: now });
  if (table.all.every((step) => step === entry || step.kind !== 'trigger')) return entered;
  const reachable = reachableFrom(table, entry.id);
  const ignored: StepRecord = { status: 'skipped', ignored: true, finishedAt: now };
  return { ...entered, steps: table.all.map((step) => (reachable.has(step.id) ? recordOf(entered, step) : ignored)) };
}

/** Starts a step that the chart has reached, unless its edges, a missing body or its `runWhen` skip it. */
export function startOrSkip(table: StepTable, context: RunContext, step: IndexedStep): RunContext {
  const record = recordOf(context, step);
  if (isBehind(record)) return context;
  if (record.heldFor && !isCutOff(table, context, step)) return updateStep(context, step, { heldFor: undefined });
  if (isCutOff(table, context, step) || context.unregistered.includes(step.id)) return skip(context, [step]);
  if (step.handler === 'onFailure' && context.hasFinishedSteps) return skip(context, [step]);
  if (step.decidesStart) return updateStep(context, step, { status: 'running', deciding: 'start' });
  if (step.runWhen && !isOneOf(lookUp(readerOf(context), step.runWhen.key), step.runWhen.in)) {
    const skipped = updateStep(skip(context, [step]), step, { skippedAt: context.seq });
    return { ...skipped, state: withSkippedOutput(context.state, step) };
  }
  return startAttempt(context, step);
}

/** Skips a step that was waiting for the engine's decision. */
export function skipAsDecided(
  context: RunContext,
  step: IndexedStep,
  { waived, writes }: { waived?: true; writes?: JsonObject },
): RunContext {
  const skipped = endAttempt(context, step, {
    status: 'skipped',
    waived,
    skippedAt: context.seq,
    finishedAt: context.now,
  });
  if (!writes) return skipped;
  const { state, drafts } = skipped;
  const { outputKey = '', reducer, retriedWith: within } = step;
  const part = { reducer, value: writes[outputKey] ?? null, within };
  return { ...skipped, state: withSkippedOutput(state, step), drafts: withPart(drafts, state, outputKey, part) };
}

export function skip(context: RunContext, skipped: readonly IndexedStep[]): RunContext {
  const steps = [...context.steps];
  for (const step of skipped) {
    const record = recordOf(context, step);
    if (isBehind(record)) continue;
    steps[step.index] = { ...(record.heldFor ? undefined : record), status: 'skipped', finishedAt: context.now };
  }
  return { ...context, steps };
}

export function startAttempt(context: RunContext, step: IndexedStep): RunContext {
  const { attempts = 0, startedAt = context.now } = recordOf(context, step);
  const { seq } = context;
  const record: StepRecord = {
    ...recordOf(context, step),
    status: 'running',
    attempts: attempts + 1,
    startedAt,
    since: seq,
  };
  if (record.upload) record.upload = undefined;
  if (inspectsFiles(step)) Object.assign(record, { call: seq, inspecting: true, deciding: undefined });
  else if (step.block) record.deciding = 'items';
  else record.call = seq;
  if (step.decidesStart && !step.block) record.deciding = undefined;
  return { ...context, steps: context.steps.with(step.index, record) };
}

/** Starts a block's next attempt from nothing. What the steps of the failed attempt wrote is taken out of the state. */
export function restartBlock(context: RunContext, step: IndexedStep): RunContext {
  return startAttempt(updateStep(closeBlockDrafts(context, step, 'discard'), step, { block: undefined }), step);
}

/** Requests another call of the body within the same attempt, to resume it or to repeat it after an interruption. */
export function callBody(context: RunContext, step: IndexedStep): RunContext {
  return updateStep(context, step, { status: 'running', call: context.seq, began: undefined, wait: undefined });
}

/**
 * Completes the steps that the results are for. The chart runs this once for each of those steps. The first run records
 * every result, so that reducers see them in the order in which they arrived.
 */
export function recordResults(table: StepTable, context: RunContext, results: readonly Completion[]): RunContext {
  return results.reduce((before, { step: id, writes, route, upload }) => {
    const step = table.get(id);
    if (!isOpen(recordOf(before, step))) return before;
    const written = applyWrites(before, step, writes, 'final');
    if (step.continueOnFail && before.entry === blockEntry) written.state = withoutStepError(written.state, step);
    const change: Partial<StepRecord> = { status: 'completed', finishedAt: before.now, route, error: undefined };
    if (upload) change.upload = upload;
    if (step.keepsOutput) change.output = outputOf(before, step, writes);
    const { block } = recordOf(before, step);
    if (block?.items) change.block = { ...block, items: undefined, results: undefined, bytes: undefined };
    return endAttempt(written, step, change);
  }, context);
}

/** A body may have written its output as it suspended, and not as it completed. */
function outputOf({ state }: RunContext, { outputKey = '' }: IndexedStep, writes: JsonObject = {}): Json | undefined {
  return Object.hasOwn(writes, outputKey) ? writes[outputKey] : state.get(outputKey);
}

/** Ends a failed attempt, and sets the delay before the next one. */
export function backOff(context: RunContext, step: IndexedStep, error: string, minDelayMs = 0): RunContext {
  const { attempts = 1 } = recordOf(context, step);
  const { backoff, initialDelayMs, maxDelayMs: cap = maxDelayMs } = step.retry;
  const factor = Math.min({ fixed: 1, linear: attempts, exponential: 2 ** (attempts - 1) }[backoff], maxDelayMs);
  const planned = Math.min(initialDelayMs * factor, cap);
  const delayMs = context.dryRun ? 0 : Math.min(Math.max(planned, minDelayMs), maxDelayMs);
  return { ...endAttempt(context, step, { status: 'running', error }), delayMs };
}

/** Fails a step for good. Its scope fails with it, unless the step has `continueOnFail` and no guard has tripped. */
export function failStep(context: RunContext, step: IndexedStep, failure: Failure): RunContext {
  const { error } = failure;
  if (step.continueOnFail && !failure.isGuard) {
    const failed = endAttempt(context, step, { status: 'failed', tolerated: true, error, finishedAt: context.now });
    return { ...failed, state: withStepError(failed.state, step, error) };
  }
  const failed = endAttempt(context, step, { status: 'failed', error, finishedAt: context.now });
  // A scope keeps its original outcome and error, so a failed handler changes only one that was about to complete.
  if (step.handler && context.outcome !== 'completed') return withGuardOf(failed, step, failure);
  return {
    ...failed,
    error: `Step "${step.id}" failed: ${error}`,
    failure: { ...failure, steps: [step.id, ...failure.steps] },
    ...(step.handler && { outcome: 'failed' }),
  };
}

/** Where a failure does not change a scope's outcome, the blocks around the scope must still learn that it is a guard's. */
export function withGuardOf(context: RunContext, step: IndexedStep, { error, isGuard }: Failure): RunContext {
  if (!isGuard) return context;
  const failure = context.failure ?? guardFailure(context.error ?? `Step "${step.id}" failed: ${error}`);
  return { ...context, failure: { ...failure, isGuard } };
}

export function guardFailure(error: string): Failure {
  return { error, steps: [], mayRetry: false, isGuard: true };
}

export function mayRecover(record: StepRecord, step: IndexedStep, event: ChartEvent): boolean {
  if (!step.idempotent) return false;
  const verdict = verdictOf(event);
  if (verdict) return verdict === 'recover';
  return isPlanned(event) || (record.interruptions ?? 0) + 1 < maxInterruptions;
}

function verdictOf(event: ChartEvent): InterruptionVerdict | undefined {
  return event.type === 'step.interrupted' ? event.verdict : undefined;
}

function isPlanned(event: ChartEvent): boolean {
  return event.type === 'step.interrupted' && event.planned === true;
}

/** Counts an interruption, and sets the delay before the body is called again. */
export function awaitRecovery(context: RunContext, step: IndexedStep, event: ChartEvent): RunContext {
  const { interruptions = 0 } = recordOf(context, step);
  if (isPlanned(event)) return { ...updateStep(context, step, { call: undefined, interruptions }), delayMs: 0 };
  const interrupted = updateStep(context, step, { call: undefined, interruptions: interruptions + 1 });
  return { ...interrupted, delayMs: 50 * Math.min(interruptions, maxInterruptions) ** 2 };
}

/** Fails the run at an interrupted step whose body may not be called again. */
export function giveUp(context: RunContext, step: IndexedStep, event: ChartEvent): RunContext {
  const interruptions = verdictOf(event) ? recordOf(context, step).interruptions : maxInterruptions;
  const reason = step.idempotent
    ? `It was interrupted ${interruptions} times: its process died or lost its lease each time that it ran`
    : 'It was interrupted while its body was executing, and is not idempotent, so it was not run again';
  return failStep(context, step, guardFailure(reason));
}

/** Closes the open steps when a scope ends. A terminal that was reached completes, and the others are cancelled. */
export function closeSteps(table: StepTable, context: RunContext): RunContext {
  const steps = table.all.map((step) => {
    const record = recordOf(context, step);
    if (!isOpen(record)) return record;
    const reached = step.kind === 'terminal' && context.error === null;
    return afterAttempt(record, { status: reached ? 'completed' : 'cancelled', finishedAt: context.now });
  });
  // The drafts of a scope inside a block are shared with the steps outside it, which go on.
  if (context.entry !== blockEntry) return { ...context, steps, drafts: [] };
  return { ...table.all.reduce((before, step) => closeDrafts(before, step, 'discard'), context), steps };
}
