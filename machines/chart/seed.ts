// Works out which records a retry or a fork begins with.

import { framesOf } from './blocks.ts';
import type { IndexedStep } from './chart-step.ts';
import { hasSettled, pending, type StepRecord } from './context.ts';
import { contributionsOf, keeps, seedIn, statesFrom } from './contributions.ts';
import { downstreamOf } from './edges.ts';
import type { FrameSeed, JournalEntry, Seed } from './events.ts';
import { childKey, type FrameSnapshot, type RunSnapshot, rootFrame } from './frame.ts';
import { resultAt, withoutFailures } from './items.ts';
import type { ScopeTree } from './scope-tree.ts';

/** Returns the records of all of a run's frames. */
export function recordsOf(run: RunSnapshot): Seed {
  const of = ({ context: { steps, starts, undone, hasFinishedSteps, pin } }: FrameSnapshot): FrameSeed => ({
    steps,
    starts,
    undone,
    hasFinishedSteps,
    pin,
  });
  return { ...of(run), frames: Object.fromEntries([...run.frames].map(([key, frame]) => [key, of(frame)])) };
}

/** Returns what a retry begins with. The steps in `redo` run again, with all that follows them, as undone steps do. */
export function retrySeed(
  scopes: ScopeTree,
  run: RunSnapshot,
  journal: readonly JournalEntry[],
  redo: readonly string[] = [],
): Seed {
  const before = recordsOf(run);
  const records = reopen(scopes, before, run.context.entry, redo);
  const written = contributionsOf(scopes, before, journal);
  return statesFrom(
    scopes,
    records,
    written.filter((each) => each.step === undefined || keeps(scopes, records, each)),
  );
}

/**
 * Keeps the steps that have settled, and makes the others pending, with all the handlers. A block that had not settled
 * keeps the items and rounds that completed, and the settled steps of the others.
 */
export function reopen(scopes: ScopeTree, before: Seed, entry: string, redo: readonly string[]): Seed {
  const frames: Record<string, FrameSeed> = {};

  const keepFrames = (key: string, step: IndexedStep, indices: readonly number[]): void => {
    for (const child of indices.map((index) => childKey(key, step, index))) {
      const seed = seedIn(before, child);
      if (!seed) continue;
      frames[child] = { ...seed, undone: undefined };
      for (const block of scopes.of(child).steps.blocks) keepFrames(child, block, framesOf(recordIn(seed, block)));
    }
  };

  /** An item that has finished is final, whatever its own handlers undid. */
  const holdsUndone = (key: string, step: IndexedStep, record: StepRecord): boolean =>
    step.block?.type !== 'each' &&
    framesOf(record).some((index) => {
      const child = childKey(key, step, index);
      const seed = seedIn(before, child);
      if (!seed || seed.undone?.length) return seed !== undefined;
      return scopes.of(child).steps.blocks.some((block) => holdsUndone(child, block, recordIn(seed, block)));
    });

  const reopenFrame = (key: string, seed: FrameSeed, outerRedo: readonly string[]): FrameSeed => {
    const table = scopes.of(key).steps;
    const ids = [...outerRedo, ...(seed.undone ?? [])];
    const whole = new Set<string>();
    const partly = new Set<string>();
    for (const id of ids) {
      const holder = scopes.holderOf(key, id);
      if (holder && !holder.handler)
        (holder.id === id || holder.block?.type === 'each' ? whole : partly).add(holder.id);
    }
    for (const step of table.blocks)
      if (!step.handler && holdsUndone(key, step, recordIn(seed, step))) partly.add(step.id);

    const staysFinished = seed.hasFinishedSteps && whole.size + partly.size === 0;
    for (const step of table.all) {
      const { edges, kind, id } = step;
      // What ended the steps must be decided again, or it would no longer hold back those that it cut off.
      const ended =
        !staysFinished && (recordIn(seed, step).endedScope || (seed.hasFinishedSteps && kind === 'terminal'));
      if (ended || edges.some(({ sourceStepIds }) => sourceStepIds.some((source) => partly.has(source)))) whole.add(id);
    }
    const dropped = downstreamOf(table, key === rootFrame ? entry : '', [...whole]);

    const steps = table.all.map((step): StepRecord => {
      const record = recordIn(seed, step);
      const { block, costCents, tokens } = record;
      const fresh: StepRecord = { status: 'pending', costCents, tokens };
      if (record.ignored) return record;
      if (step.handler || dropped.has(step.id)) return fresh;
      if (staysFinished || (hasSettled(record) && !partly.has(step.id))) {
        keepFrames(key, step, framesOf(record));
        return record;
      }
      // A block that failed before it began has nothing to go on from.
      if (!block || block.next + framesOf(record).length === 0) return fresh;
      // An item whose failure was tolerated starts over. Only the latest of those has a frame left to drop.
      const indices = framesOf(record).filter((index) => resultAt(block.results ?? [], index)?.error === undefined);
      const unmet = partly.has(step.id) ? undefined : block.unmet;
      const isOver = (index: number): boolean => (block.items ? isCompletedItem(record, index) : unmet !== undefined);
      keepFrames(key, step, indices.filter(isOver));
      for (const child of indices.filter((index) => !isOver(index)).map((index) => childKey(key, step, index))) {
        const inner = seedIn(before, child);
        if (inner) frames[child] = reopenFrame(child, inner, ids);
      }
      const cutShortBy = unmet === undefined ? undefined : block.cutShortBy;
      return {
        ...fresh,
        files: record.files,
        block: {
          ...block,
          results: block.results && withoutFailures(block.results),
          open: [],
          kept: indices,
          unmet,
          cutShortBy,
          failure: undefined,
          resumes: true,
        },
      };
    });
    return { steps, starts: seed.starts, pin: seed.pin, hasFinishedSteps: staysFinished || undefined };
  };

  return { ...reopenFrame(rootFrame, before, redo), frames };
}

function recordIn({ steps }: FrameSeed, { index }: IndexedStep): StepRecord {
  return steps[index] ?? pending;
}

function isCompletedItem({ block }: StepRecord, index: number): boolean {
  const result = resultAt(block?.results ?? [], index);
  return result !== undefined && result.error === undefined;
}
