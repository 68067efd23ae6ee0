import type { JsonObject } from '../json.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import { hasSettled, type RunContext, recordOf, type StepRecord } from './context.ts';
import type { JournalEntry, Seed } from './events.ts';
import { reduceIfFits } from './reducers.ts';
import { StateBag } from './state-bag.ts';
import { reducerFor, withSkippedOutput, withStepError } from './writes.ts';

/**
 * What a retry begins with: the steps that settled, and a state made again from their results alone,
 * so that nothing which another step wrote before it failed is reduced twice.
 */
export function retrySeed(table: StepTable, context: RunContext, journal: readonly JournalEntry[]): Seed {
  const steps = context.steps.map((record): StepRecord => {
    const { costCents, tokens } = record;
    return hasSettled(record) ? record : { status: 'pending', costCents, tokens };
  });
  const skippedBy = new Map<number | undefined, IndexedStep[]>();
  for (const step of table.all.filter(({ runWhen }) => runWhen)) {
    const { skippedAt } = recordOf(context, step);
    skippedBy.set(skippedAt, [...(skippedBy.get(skippedAt) ?? []), step]);
  }
  let state = StateBag.empty;
  for (const entry of journal) {
    for (const { step: id, writes } of writesIn(entry)) {
      const step = table.get(id);
      const { status, since = 0 } = recordOf(context, step);
      if (status === 'completed' && entry.seq > since) state = withWrites(state, step, writes);
    }
    for (const step of skippedBy.get(entry.seq) ?? []) state = withSkippedOutput(state, step);
  }
  for (const step of table.all) {
    const { tolerated, error = '' } = recordOf(context, step);
    if (tolerated) state = withStepError(state, step, error);
  }
  return { steps, state: state.toJSON() };
}

function writesIn(entry: JournalEntry): readonly { step: string; writes?: JsonObject }[] {
  if (entry.type === 'step.suspended') return [entry];
  return entry.type === 'step.done' || entry.type === 'run.finished' ? entry.results : [];
}

function withWrites(state: StateBag, step: IndexedStep, writes: JsonObject = {}): StateBag {
  return Object.entries(writes).reduce(
    (bag, [key, value]) => bag.set(key, reduceIfFits(reducerFor(step, key), key, bag.get(key), value)),
    state,
  );
}
