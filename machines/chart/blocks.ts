// These functions change a block's record as its items or rounds start and end. The chart decides which one runs, and
// `frame-tree.ts` then starts and stops the child frames that the record names. A block is a step that contains other
// steps, such as an `each` or a `repeat`. A frame is one execution of those steps: one item, or one round.

import { sizeInMemory } from '../json.ts';
import type { IndexedStep } from './chart-step.ts';
import { type BlockRecord, type Failure, type RunContext, recordOf, type StepRecord, updateStep } from './context.ts';
import type { FrameEnd } from './events.ts';
import { countItems, type ItemResult, type Items, labelOfItem, resultAt, withResult } from './items.ts';
import { withItemFiles } from './recorded-files.ts';
import { closeBlockDrafts } from './writes.ts';

const emptyBlock: BlockRecord = { since: 0, next: 0, open: [], kept: [] };

export function blockOf(context: RunContext, step: IndexedStep): BlockRecord {
  return recordOf(context, step).block ?? emptyBlock;
}

function updateBlock(
  context: RunContext,
  step: IndexedStep,
  change: Partial<BlockRecord>,
  record?: Partial<StepRecord>,
): RunContext {
  return updateStep(context, step, { ...record, block: { ...blockOf(context, step), ...change } });
}

/** Opens a block's first frames. After a retry or a fork, the block resumes from its earlier record. */
export function beginBlock(context: RunContext, step: IndexedStep, items: Items | undefined): RunContext {
  const earlier = recordOf(context, step).block;
  const maxRounds = step.block?.maxRounds ?? 1;
  // If this block was stopped in an earlier round, its writes to the state are still provisional. They are kept now,
  // so that a failure of the new attempt does not discard them.
  const opened = earlier?.resumes ? context : closeBlockDrafts(context, step, 'keep');
  const begin = (block: BlockRecord): RunContext => updateStep(opened, step, { deciding: undefined, block });
  if (!earlier?.resumes) {
    const fresh = { ...emptyBlock, since: context.seq };
    if (items) return begin(openItems(step, { ...fresh, items, results: [], bytes: sizeInMemory(items) }));
    return begin(step.block?.type === 'repeat' ? { ...fresh, open: [1], next: 2, maxRounds } : { ...fresh, open: [0] });
  }
  const { resumes, failure, ...block } = earlier;
  if (block.items) return begin(openItems(step, { ...block, next: 0, failed: 0 }));
  if (block.unmet === undefined) return begin({ ...block, open: block.kept, kept: [] });
  const ranOut = block.next > (block.maxRounds ?? 0);
  return startRound(begin(ranOut ? { ...block, maxRounds: block.next - 1 + maxRounds } : block), step);
}

/** Opens further items, up to the block's `concurrency`. An item that already has a result is skipped. */
function openItems({ block: settings }: IndexedStep, block: BlockRecord): BlockRecord {
  const { items = [], results = [] } = block;
  const count = countItems(items);
  const open = [...block.open];
  let { next } = block;
  for (; next < count && open.length < (settings?.concurrency ?? 1); next++) {
    if (!resultAt(results, next)) open.push(next);
  }
  return { ...block, next, open, kept: block.kept.filter((index) => !open.includes(index)) };
}

export function startRound(context: RunContext, step: IndexedStep): RunContext {
  const { next } = blockOf(context, step);
  return updateBlock(context, step, {
    open: [next],
    kept: [],
    next: next + 1,
    unmet: undefined,
    cutShortBy: undefined,
  });
}

/** Records the end of one of a block's frames. Unless the block is stopping, further items take its place. */
export function takeFrameEnd(context: RunContext, step: IndexedStep, end: FrameEnd): RunContext {
  const record = recordOf(context, step);
  const before = blockOf(context, step);
  const { index, outcomes } = end;
  let block: BlockRecord = {
    ...before,
    open: before.open.filter((each) => each !== index),
    kept: [...before.kept, index],
  };
  if (outcomes) block.earlier = { ...block.earlier, ...outcomes };
  if (end.files && end.status === 'completed') block.files = withItemFiles(block.files, end.files);
  // A frame that ran again after a retry replaces what it had stored, even with nothing.
  if (end.uploads || block.uploads) block.uploads = withResult(block.uploads ?? [], index, end.uploads ?? []);
  const failure = end.failure;
  // If a frame fails while its block is stopping, the failure is not stored as a result, so that a retry resumes the frame.
  const isTolerated = failure !== undefined && tolerates(step, failure) && isLive(record);
  if (block.items && (end.status === 'completed' || isTolerated)) {
    block = withFinishedItem(block, index, failure ? { error: failure.error } : { output: end.output ?? null });
  } else if (isTolerated) {
    block.cutShortBy = failure.error;
  }
  if (failure && !tolerates(step, failure)) {
    // The block reports its first failure. If a later one comes from a guard, `isGuard` is still set, to prevent a retry.
    block.failure ??= { ...failure, error: `${errorPrefixOf(step, block, index)}${failure.error}` };
    if (failure.isGuard) block.failure = { ...block.failure, isGuard: true };
  }
  if (block.items && isLive(record) && !block.failure) block = openItems(step, block);
  return updateStep(context, step, { block });
}

/** Says whether a block is running and has not failed, in which case its open frames continue. */
export function isLive({ status, block }: StepRecord): boolean {
  return status === 'running' && block?.failure === undefined;
}

function tolerates({ block }: IndexedStep, { steps, isGuard }: Failure): boolean {
  if (isGuard) return false;
  return block?.onItemFailure === 'continue' || steps.some((id) => block?.untilSteps?.includes(id));
}

/** Stores an item's result. The frames of earlier finished items are dropped, and this one is kept for display. */
function withFinishedItem(block: BlockRecord, index: number, result: ItemResult): BlockRecord {
  const { results = [], bytes = 0, completed = 0, failed = 0 } = block;
  return {
    ...block,
    results: withResult(results, index, result),
    bytes: bytes + sizeInMemory(result.error ?? result.output),
    kept: block.kept.filter((each) => each === index || !resultAt(results, each)),
    ...(result.error === undefined ? { completed: completed + 1 } : { failed: failed + 1 }),
  };
}

function errorPrefixOf(step: IndexedStep, { items }: BlockRecord, index: number): string {
  if (items) return `${labelOfItem(items, index)}: `;
  return step.block?.type === 'repeat' ? `round ${index}: ` : '';
}

/** Records why `until` was not met in the round that has ended, and sets the delay before the next round. */
export function noteUnmet(context: RunContext, step: IndexedStep, unmet: string): RunContext {
  const noted = updateBlock(context, step, { unmet }, { deciding: undefined });
  return { ...noted, delayMs: step.block?.delayMs ?? 0 };
}

export function hasRoundsLeft({ block }: StepRecord): boolean {
  return block !== undefined && block.next <= (block.maxRounds ?? 0);
}

export function runOutOfRounds(context: RunContext, step: IndexedStep, unmet: string): RunContext {
  const rounds = blockOf(context, step).next - 1;
  const error = `Its "until" did not hold in ${rounds === 1 ? '1 round' : `any of ${rounds} rounds`} (repeat.max). In the last, ${unmet}`;
  return stopBlock(noteUnmet(context, step, unmet), step, { error, steps: [], mayRetry: true });
}

/**
 * Marks a block's attempt to fail once its open frames have ended. The block keeps the error of its first failure,
 * and may be retried only if every failure allows that.
 */
export function stopBlock(context: RunContext, step: IndexedStep, failure: Failure): RunContext {
  const first = blockOf(context, step).failure ?? failure;
  const mayRetry = first.mayRetry && failure.mayRetry;
  return updateBlock(context, step, { failure: { ...first, mayRetry } }, { deciding: undefined });
}

/** Clears the failure of a block's attempt, before the block is tried again. */
export function clearFailure(context: RunContext, step: IndexedStep): RunContext {
  return updateBlock(context, step, { failure: undefined });
}

export function mayRetryBlock({ block, attempts = 0 }: StepRecord, { retry }: IndexedStep): boolean {
  return block?.failure?.mayRetry === true && !block.failure.isGuard && attempts < retry.maxAttempts;
}

/** Returns the indices of a block's frames that are in the snapshot. */
export function framesOf({ block }: StepRecord): readonly number[] {
  return block ? [...block.open, ...block.kept] : [];
}
