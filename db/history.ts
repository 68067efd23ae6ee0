import { and, asc, eq, gt, inArray } from 'drizzle-orm';
import type { JournalEntry } from '../machines/chart/events.ts';
import type { RunKey } from '../machines/commit.ts';
import type { Orm } from './database.ts';
import { journal, logs } from './schema/history.ts';

/** Reads at most `limit` journal entries, starting after the one numbered `after`. */
export async function readJournal(
  orm: Orm,
  run: RunKey,
  after = 0,
  limit = Number.MAX_SAFE_INTEGER,
): Promise<JournalEntry[]> {
  const rows = await orm
    .select({ entries: journal.entries })
    .from(journal)
    .where(and(eq(journal.workspace, run.workspace), eq(journal.runId, run.id), gt(journal.seq, after)))
    .orderBy(asc(journal.seq))
    .limit(limit);
  return rows.flatMap(({ entries }) => entries.filter(({ seq }) => seq > after)).slice(0, limit);
}

export function readLogs(
  orm: Orm,
  run: RunKey,
  { after, limit, steps }: { after: number; limit: number; steps?: number[] },
): Promise<(typeof logs.$inferSelect)[]> {
  const ofStep = steps && inArray(logs.step, steps);
  return orm
    .select()
    .from(logs)
    .where(and(eq(logs.workspace, run.workspace), eq(logs.runId, run.id), gt(logs.seq, after), ofStep))
    .orderBy(asc(logs.seq))
    .limit(limit);
}
