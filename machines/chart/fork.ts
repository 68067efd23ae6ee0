// Works out what a fork keeps of the run that it is made from. The fork may run on another version of the template.

import type { JsonObject } from '../json.ts';
import { withApprovalsAskedAgain } from './ask-again.ts';
import { pending, type StepRecord } from './context.ts';
import { contributionsOf, keeps } from './contributions.ts';
import type { Contribution, FrameSeed, JournalEntry, Seed } from './events.ts';
import { frameKey, pathOf, type RunSnapshot, rootFrame } from './frame.ts';
import type { ScopeChart } from './scope-chart.ts';
import type { ScopeTree } from './scope-tree.ts';
import { recordsOf, reopen } from './seed.ts';

/** The run that a fork is made from. */
export interface Original {
  scopes: ScopeTree;
  run: RunSnapshot;
  /** A `JournalDigest` of the journal is enough. */
  journal: readonly JournalEntry[];
}

/** Returns the records that a fork begins with. The steps in `redo`, and all that follow them, are pending. */
export function keptRecords(original: Original, scopes: ScopeTree, entry: string, redo: readonly string[]): Seed {
  const before = recordsOf(original.run);
  const frames = Object.entries(before.frames ?? {}).flatMap(([key, seed]) => {
    const moved = moveFrame(original.scopes, scopes, key);
    return moved === undefined ? [] : [[moved, moveRecords(original.scopes.of(key), scopes.of(moved), seed)] as const];
  });
  const root = moveRecords(original.scopes.root, scopes.root, before);
  // What ended the original is decided again. Kept as it is, it would no longer hold back the steps that it cut off.
  const sinceRetry = original.journal.slice(original.journal.findLastIndex(({ type }) => type === 'run.retried') + 1);
  const enders = sinceRetry.flatMap((each) => (each.type === 'run.finished' && !each.frame ? each.results : []));
  const steps = scopes.root.steps.all.map(({ index, kind }) => {
    const record = root.steps[index] ?? pending;
    return kind === 'trigger' || kind === 'terminal' || record.ignored ? pending : record;
  });
  const again = [...redo, ...enders.map(({ step }) => step)];
  const settled = reopen(scopes, { steps, undone: root.undone, frames: Object.fromEntries(frames) }, entry, again);
  const kept = withApprovalsAskedAgain(scopes, settled, entry);
  const inner = Object.entries(kept.frames ?? {}).map(([key, seed]) => [key, withoutHistory(seed)]);
  return { ...withoutHistory(kept), ...(inner.length > 0 && { frames: Object.fromEntries(inner) }) };
}

/** Positions in the journal, costs, and the starts that handlers may undo all belong to the original. */
function withoutHistory({ steps, hasFinishedSteps }: FrameSeed): FrameSeed {
  const strip = ({ since, skippedAt, costCents, tokens, ...record }: StepRecord): StepRecord =>
    record.block ? { ...record, block: { ...record.block, since: 0 } } : record;
  return { steps: steps.map(strip), ...(hasFinishedSteps && { hasFinishedSteps }) };
}

function moveRecords(from: ScopeChart, to: ScopeChart, seed: FrameSeed): FrameSeed {
  return { ...seed, steps: to.steps.all.map(({ id }) => seed.steps[from.steps.find(id)?.index ?? -1] ?? pending) };
}

/** Returns a frame's key in another version of the template, if that has the same blocks around it. */
function moveFrame(from: ScopeTree, to: ScopeTree, key: string): string | undefined {
  const counterpart = ({ parent }: ScopeChart): ScopeChart | undefined => {
    if (!parent) return to.root;
    const block = counterpart(parent.scope)?.steps.find(parent.step.id)?.block;
    return block && to.all[block.scope];
  };
  const scope = counterpart(from.of(key));
  return scope && frameKey(scope.number, pathOf(key));
}

/**
 * Returns what the kept steps wrote. A change that an earlier fork made to a key lasts too, unless the key `isReserved`,
 * or unless the change stood for the result of a step that now runs again and would be counted twice.
 */
export function keptContributions(
  original: Original,
  scopes: ScopeTree,
  records: Seed,
  isReserved: (key: string) => boolean,
): Contribution[] {
  const rewritten = new Set<string>();
  return contributionsOf(original.scopes, recordsOf(original.run), original.journal).flatMap((each): Contribution[] => {
    const { step, writes } = each;
    if (step === undefined) {
      const lasting = Object.entries(writes).filter(([key]) => !rewritten.has(key) && !isReserved(key));
      return lasting.length > 0 ? [{ writes: Object.fromEntries(lasting) as JsonObject }] : [];
    }
    const frame = moveFrame(original.scopes, scopes, each.frame ?? rootFrame);
    const moved = frame ? { frame, step, writes } : { step, writes };
    if (frame !== undefined && scopes.of(frame).steps.find(step) && keeps(scopes, records, moved)) return [moved];
    for (const key of Object.keys(writes)) rewritten.add(key);
    return [];
  });
}
