import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { changedSteps } from '../../machines/chart/changes.ts';
import type { Chart } from '../../machines/chart/chart.ts';
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { isOpen, type StepRecord } from '../../machines/chart/context.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import type { JsonObject } from '../../machines/json.ts';

export interface Attempt {
  step: IndexedStep;
  number: number;
  startedAt: number;
  finishedAt: number;
  status: 'completed' | 'failed' | 'cancelled';
  error?: string;
}

const entriesPerYield = 50;

/** Yields a run's attempts in the order in which they ended. The journal does not list them, so it is replayed. */
export async function* attemptsOf(
  chart: Chart,
  input: JsonObject,
  journal: AsyncIterable<JournalEntry> | Iterable<JournalEntry>,
): AsyncGenerator<Attempt> {
  const startedAt = new Map<string, number>();
  let snapshot = chart.begin(input);
  for await (const entry of journal) {
    const earlier = snapshot;
    snapshot = chart.advance(snapshot, entry);
    for (const { frame, step, earlier: before, record: after } of changedSteps(chart.scopes, earlier, snapshot)) {
      const name = `${frame} ${step.number}`;
      if (isUnderway(before) === isUnderway(after)) continue;
      if (isUnderway(after)) {
        startedAt.set(name, entry.at);
        continue;
      }
      // A step that is still running has failed this attempt, and waits for its next.
      const status = after.status === 'completed' || after.status === 'cancelled' ? after.status : 'failed';
      const times = { startedAt: startedAt.get(name) ?? entry.at, finishedAt: entry.at };
      yield {
        step,
        number: before.attempts ?? 1,
        ...times,
        status,
        error: status === 'failed' ? after.error : undefined,
      };
    }
    if (entry.seq % entriesPerYield === 0) await yieldToEventLoop();
  }
}

function isUnderway(record: StepRecord): boolean {
  return isOpen(record) && (record.call ?? record.wait ?? record.interruptions) !== undefined;
}
