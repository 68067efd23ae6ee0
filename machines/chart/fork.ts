import type { JsonObject } from '../json.ts';
import type { StepTable } from './chart-step.ts';
import { hasSettled, pending, type RunContext, recordOf, type StepRecord } from './context.ts';
import { downstreamOf } from './edges.ts';
import type { Contribution, JournalEntry } from './events.ts';
import { contributionsOf } from './seed.ts';

/** The run that a fork is made from. */
export interface Original {
  table: StepTable;
  context: RunContext;
  journal: readonly JournalEntry[];
}

/** The records that a fork begins with, in the order of its own `table`. All from the steps in `redo` on are pending. */
export function keptRecords(original: Original, table: StepTable, entry: string, redo: string[]): StepRecord[] {
  // Kept as it is, what ended the run would no longer hold back the steps that it cut off.
  const endingResults = original.journal.flatMap((each) => (each.type === 'run.finished' ? each.results : []));
  const dropped = downstreamOf(table, entry, [...redo, ...endingResults.map(({ step }) => step)]);
  return table.all.map(({ id, kind }) => {
    const before = original.table.find(id);
    if (!before || dropped.has(id) || kind === 'trigger' || kind === 'terminal') return pending;
    // Places in the journal, and costs, belong to the original.
    const { since, skippedAt, costCents, tokens, ...record } = recordOf(original.context, before);
    return hasSettled(record) && !record.ignored ? record : pending;
  });
}

/**
 * What the kept steps wrote. A change that an earlier fork made to a key lasts too, unless it `isReserved`, or stood
 * for the result of a step that now runs again and would be counted twice.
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
