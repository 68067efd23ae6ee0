import { and, asc, eq, getTableColumns, gt, inArray, type SQL, sql } from 'drizzle-orm';
import type { JournalEntry } from '../machines/chart/events.ts';
import type { RunKey } from '../machines/commit.ts';
import { type Batch, readBatch } from './batch.ts';
import type { Orm } from './database.ts';
import { journal, logs } from './schema/history.ts';

/** Reads a batch of at most `limit` journal entries, starting after the one numbered `after`. */
export async function readJournalBatch(
  orm: Orm,
  run: RunKey,
  after: number,
  limit: number,
): Promise<Batch<JournalEntry>> {
  const { rows, hasMore } = await readBatch({ entries: journal.entries }, asc(journal.seq), limit, (fields) =>
    orm
      .select(fields)
      .from(journal)
      .where(and(eq(journal.workspace, run.workspace), eq(journal.runId, run.id), gt(journal.seq, after))),
  );
  const entries = rows.flatMap(({ entries }) => entries.filter(({ seq }) => seq > after));
  return { rows: entries.slice(0, limit), hasMore: hasMore || entries.length > limit };
}

const entriesPerBatch = 5000;

/** Gives a run's journal from after the entry `after` up to the entry `last`, and holds only one batch of it at a time. */
export async function* streamJournal(
  orm: Orm,
  run: RunKey,
  { after: start = 0, last = Infinity }: { after?: number; last?: number },
): AsyncGenerator<JournalEntry> {
  for (let after = start; after < last; ) {
    const { rows, hasMore } = await readJournalBatch(orm, run, after, Math.min(entriesPerBatch, last - after));
    yield* rows;
    if (!hasMore) return;
    after += rows.length;
  }
}

type LogRow = typeof logs.$inferSelect;

/** Selects the logs of some steps, in the frames whose paths begin with `path`. */
interface LogFilter {
  steps?: number[];
  path?: number[];
}

function logsOf({ workspace, id }: RunKey, { steps, path = [] }: LogFilter): SQL | undefined {
  const inFrames = sql`starts_with(split_part(${logs.frame}, ':', 2) || '.', ${`${path.join('.')}.`})`;
  return and(
    eq(logs.workspace, workspace),
    eq(logs.runId, id),
    steps && inArray(logs.step, steps),
    path.length > 0 ? inFrames : undefined,
  );
}

export function readLogs(
  orm: Orm,
  run: RunKey,
  { after, limit, ...filter }: LogFilter & { after: number; limit: number },
): Promise<Batch<LogRow>> {
  return readBatch(getTableColumns(logs), asc(logs.seq), limit, (fields) =>
    orm
      .select(fields)
      .from(logs)
      .where(and(logsOf(run, filter), gt(logs.seq, after))),
  );
}

/** Lists each step that has logged in each frame, with the numbers of its entries in order. */
export function listLogWriters(
  orm: Orm,
  run: RunKey,
  filter: LogFilter,
): Promise<{ step: number; frame: string; seqs: number[] }[]> {
  const seqs = sql`json_agg(${logs.seq} order by ${logs.seq})::text`.mapWith(JSON.parse);
  return orm
    .select({ step: logs.step, frame: logs.frame, seqs })
    .from(logs)
    .where(logsOf(run, filter))
    .groupBy(logs.step, logs.frame);
}

/** Reads the first of these entries, in the order of `seqs`, as far as they fit in a batch. */
export function readLogEntries(orm: Orm, run: RunKey, seqs: number[]): Promise<Batch<LogRow>> {
  const order = sql`array_position(${`{${seqs.join()}}`}::text::integer[], ${logs.seq})`;
  return readBatch(getTableColumns(logs), order, seqs.length, (fields) =>
    orm
      .select(fields)
      .from(logs)
      .where(and(logsOf(run, {}), inArray(logs.seq, seqs))),
  );
}
