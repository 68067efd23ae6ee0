import type { JsonObject } from '../json.ts';
import type { StepTable } from './chart-step.ts';
import { hasSettled, pending, type RunContext, recordOf, type StepRecord } from './context.ts';
import { downstreamOf } from './edges.ts';
import type { Contribution, JournalEntry } from './events.ts';
import { contributionsOf } from './seed.ts';

/** This is the run that a fork is made from. */
export interface Original {
  table: StepTable;
  context: RunContext;
  journal: readonly JournalEntry[];
}

/**
 * Returns the records that a fork begins with, in the order of the fork's own `table`. The steps in `redo`, and every
 * step after them, are pending.
 */
export function keptRecords(original: Original, table: StepTable, entry: string, redo: string[]): StepRecord[] {
  // A step that ended the run must run again. If its record were kept, the steps after it would start.
  const endingResults = original.journal.flatMap((each) => (each.type === 'run.finished' ? each.results : []));
  const dropped = downstreamOf(table, entry, [...redo, ...endingResults.map(({ step }) => step)]);
  return table.all.map(({ id, kind }) => {
    const before = original.table.find(id);
    if (!before || dropped.has(id) || kind === 'trigger' || kind === 'terminal') return pending;
    // Journal positions and costs belong to the original run, so they are dropped.
    const { since, skippedAt, costCents, tokens, ...record } = recordOf(original.context, before);
    return hasSettled(record) && !record.ignored ? record : pending;
  });
}

/**
 * Returns what the kept steps wrote, and the changes that earlier forks made to the state. Such a change is dropped if
 * its key `isReserved`, or if it replaced the result of a step that now runs again and would be counted twice.
 */
export function keptContributions(
  { table, context, journal }: Original,
  isKept: (stepId: string) => boolean,
  isReserved: (key: string) => boolean,
): Contribution[] {
  const rewritten = new Set<string>();
  return contributionsOf(table, context, journal).flatMap(({ step, writes }): Contribution[] => {
    if (step === undefined) {
      const lasting = Object.entries(writes).filter(([key]) => !rewritten.has(key) && !isReserved(key));
      return lasting.length > 0 ? [{ writes: Object.fromEntries(lasting) as JsonObject }] : [];
    }
    if (isKept(step)) return [{ step, writes }];
    for (const key of Object.keys(writes)) rewritten.add(key);
    return [];
  });
}
