import type { Orm } from '../db/database.ts';
import { streamJournal } from '../db/history.ts';
import type { JournalEntry } from '../machines/chart/events.ts';
import { JournalDigest } from '../machines/chart/journal-digest.ts';
import { noSuch, RunchartError } from '../machines/errors.ts';
import { type Limits, overLimit } from '../machines/limits.ts';
import type { Run } from './core/run.ts';

/** Reads what a retry or a fork needs of a run's journal, a batch at a time. It gives the refusal if that cannot be held. */
export async function readDigest(
  orm: Orm,
  { identity, snapshot, seq }: Run,
  limits: Limits,
  purpose: 'retry' | 'fork',
): Promise<JournalEntry[] | RunchartError> {
  async function fill(digest: JournalDigest): Promise<JournalEntry[] | RunchartError> {
    let reached = 0;
    for await (const entry of streamJournal(orm, identity, { last: seq })) {
      digest.add(entry);
      reached = entry.seq;
      if (digest.bytes <= limits.historyBytes) continue;
      const subject = `What a ${purpose} needs of this run's history`;
      return new RunchartError('limit', overLimit(subject, 'historyBytes', limits));
    }
    return reached < seq ? noSuch('run', identity.id) : digest.entries;
  }

  const outline = new JournalDigest(identity.template.chart.scopes, snapshot);
  const entries = await fill(outline);
  const whole = entries instanceof RunchartError ? undefined : outline.withLastingValues(purpose);
  return whole ? fill(whole) : entries;
}
