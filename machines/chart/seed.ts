// A retry and a fork both keep some steps, and rebuild the state from the results of those steps alone.
import type { JsonObject } from '../json.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import { hasSettled, type RunContext, recordOf, type StepRecord } from './context.ts';
import type { Contribution, JournalEntry, Seed } from './events.ts';
import { reduceIfFits } from './reducers.ts';
import { StateBag } from './state-bag.ts';
import { reducerFor, withStepError } from './writes.ts';

/**
 * Returns what a retry starts with. It keeps the settled steps, and drops whatever the others wrote before they failed.
 */
export function retrySeed(table: StepTable, context: RunContext, journal: readonly JournalEntry[]): Seed {
  const steps = context.steps.map((record): StepRecord => {
    const { costCents, tokens } = record;
    return hasSettled(record) ? record : { status: 'pending', costCents, tokens };
  });
  return { steps, state: stateFrom(table, steps, contributionsOf(table, context, journal)).toJSON() };
}

/**
 * Returns what a run's settled steps wrote, in the order of reduction. For a fork, the writes that it kept come first.
 */
export function contributionsOf(
  table: StepTable,
  context: RunContext,
  journal: readonly JournalEntry[],
): Contribution[] {
  const standIns = new Map<number | undefined, Contribution[]>();
  for (const step of table.all) {
    const { id, outputKey, runWhen } = step;
    if (outputKey === undefined || runWhen?.skippedOutput === undefined) continue;
    const { skippedAt } = recordOf(context, step);
    const standIn = { step: id, writes: { [outputKey]: runWhen.skippedOutput } };
    standIns.set(skippedAt, [...(standIns.get(skippedAt) ?? []), standIn]);
  }
  return journal.flatMap((entry) => {
    if (entry.type === 'run.created') return entry.fork?.contributions ?? [];
    const lasting = writesIn(entry).flatMap(({ step, writes }) => {
      const { status, since = 0 } = recordOf(context, table.get(step));
      return writes && status === 'completed' && entry.seq > since ? [{ step, writes }] : [];
    });
    return [...lasting, ...(standIns.get(entry.seq) ?? [])];
  });
}

export function stateFrom(
  table: StepTable,
  steps: readonly StepRecord[],
  contributions: readonly Contribution[],
): StateBag {
  let state = StateBag.empty;
  for (const { step, writes } of contributions) {
    state = withWrites(state, step === undefined ? undefined : table.get(step), writes);
  }
  for (const step of table.all) {
    const record = steps[step.index];
    if (record?.tolerated) state = withStepError(state, step, record.error ?? '');
  }
  return state;
}

function writesIn(entry: JournalEntry): readonly { step: string; writes?: JsonObject }[] {
  if (entry.type === 'step.suspended') return [entry];
  return entry.type === 'step.done' || entry.type === 'run.finished' ? entry.results : [];
}

function withWrites(state: StateBag, step: IndexedStep | undefined, writes: JsonObject): StateBag {
  return Object.entries(writes).reduce(
    (bag, [key, value]) => bag.set(key, step ? reduceIfFits(reducerFor(step, key), key, bag.get(key), value) : value),
    state,
  );
}
