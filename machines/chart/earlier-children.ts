// A retry starts a failed step anew. This finds what the step's child runs had achieved, so that its body can keep that.
import type { Json, JsonObject } from '../json.ts';
import type { IndexedStep } from './chart-step.ts';
import { hasSettled, pending, type StepRecord } from './context.ts';
import { seedIn } from './contributions.ts';
import type { FrameSeed, JournalEntry, Seed } from './events.ts';
import { rootFrame } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';

/** This describes a step's last wait for child runs. After a retry, it is the `memo` of the step's first call. */
export type EarlierChildren = {
  /** The body left this with the wait. */
  memo: Json;
  /** These are the children that it waited for, in order. Only one that completed has an output. */
  children: { id: string; output?: Json }[];
  lastInput: JsonObject;
};

/**
 * Gives a `memo` to each step that `keepsChildren` and that the retry runs again. It gets none if it is in `redone`, or
 * if a step before it runs again, because the children would then rest on results that are gone.
 */
export function withEarlierChildren(
  scopes: ScopeTree,
  seed: Seed,
  journal: readonly JournalEntry[],
  { keepsChildren, redone }: { keepsChildren: (step: IndexedStep) => boolean; redone: ReadonlySet<string> },
): Seed {
  const waits = lastWaitsIn(scopes, journal);
  const withMemos = (frame: string, frameSeed: FrameSeed): FrameSeed => {
    const table = scopes.of(frame).steps;
    const steps = table.all.map((step): StepRecord => {
      const record = frameSeed.steps[step.index] ?? pending;
      const memo = waits.get(keyOf(frame, step.id));
      if (!memo || record.status !== 'pending' || step.handler || redone.has(step.id) || !keepsChildren(step))
        return record;
      const sources = step.edges.flatMap(({ sourceStepIds }) => sourceStepIds);
      const isNext = sources.every((id) => hasSettled(frameSeed.steps[table.get(id).index] ?? pending));
      return isNext ? { ...record, memo } : record;
    });
    return { ...frameSeed, steps };
  };
  if (waits.size === 0) return seed;
  const frames = seed.frames && Object.entries(seed.frames).map(([key, each]) => [key, withMemos(key, each)]);
  return { ...withMemos(rootFrame, seed), ...(frames && { frames: Object.fromEntries(frames) }) };
}

function lastWaitsIn(scopes: ScopeTree, entries: readonly JournalEntry[]): Map<string, EarlierChildren> {
  const found = new Map<string, EarlierChildren>();
  const children = new Map<string, { output?: Json }>();
  for (const entry of entries) {
    const frame = entry.frame ?? rootFrame;
    if (entry.type === 'step.suspended' && entry.wait.kind === 'tasks') {
      const last = entry.spawns?.at(-1);
      if (last?.kind !== 'child') continue;
      const awaited: EarlierChildren['children'] = entry.wait.ids.map((id) => ({ id }));
      for (const child of awaited) children.set(child.id, child);
      found.set(keyOf(frame, entry.step), { memo: entry.memo ?? null, children: awaited, lastInput: last.input });
    } else if (entry.type === 'task.ended') {
      const child = children.get(entry.outcome.id);
      if (child && entry.outcome.error === undefined) child.output = entry.outcome.output;
    } else if ('results' in entry) {
      for (const { step } of entry.results) found.delete(keyOf(frame, step));
    } else if (entry.type === 'run.retried') {
      // A wait stays on record only if that retry kept it.
      for (const key of found.keys()) {
        const [inFrame, id] = JSON.parse(key) as [string, string];
        const { index } = scopes.of(inFrame).steps.get(id);
        if (seedIn(entry.seed, inFrame)?.steps[index]?.memo === undefined) found.delete(key);
      }
    }
  }
  return found;
}

function keyOf(frame: string, id: string): string {
  return JSON.stringify([frame, id]);
}
