import type { Database } from '../db/database.ts';
import { streamJournal } from '../db/history.ts';
import { findRun, type StoredRun } from '../db/runs.ts';
import { statusOf } from '../machines/chart/chart.ts';
import type { JournalEntry } from '../machines/chart/events.ts';
import type { RunKey } from '../machines/commit.ts';
import { noSuch } from '../machines/errors.ts';
import { type Run, replayCostOf } from './core/run.ts';
import { isRunId } from './names.ts';
import type { Catalog } from './templates/catalog.ts';

/** Where runs and their templates are read from. */
export interface RunStore {
  database: Database;
  catalog: Catalog;
}

/** Rebuilds a run from its row: the latest checkpoint, and the journal entries that came after it. */
export async function restoreRun(catalog: Catalog, { workspace, id }: RunKey, stored: StoredRun): Promise<Run> {
  const saved = await catalog.version(workspace, stored.templateId, stored.templateVersion);
  const template = saved.forRunWith(JSON.parse(stored.bodies));
  const { chart } = template;
  const input = JSON.parse(stored.input);
  const tail = (JSON.parse(stored.tail) as JournalEntry[][]).flat();
  const checkpoint = stored.checkpoint === null ? chart.begin(input) : chart.restore(stored.checkpoint, input);
  const { parentId, rootId, createdAt, version, status, owner, seq, logSeq } = stored;
  const lineage = JSON.parse(stored.lineage);
  const warnings = JSON.parse(stored.warnings);
  return {
    identity: { workspace, id, template, parentId, rootId, lineage, warnings, createdAt },
    snapshot: tail.reduce((snapshot, entry) => chart.advance(snapshot, entry), checkpoint),
    replayCost: replayCostOf(tail.length, stored.tail.length),
    version,
    status,
    owner,
    seq,
    logSeq,
  };
}

export async function requireRun({ database, catalog }: RunStore, key: RunKey): Promise<Run> {
  const stored = isRunId(key.id) ? await findRun(database, key) : undefined;
  if (!stored) throw noSuch('run', key.id);
  return restoreRun(catalog, key, stored);
}

/** Gives the run as it was after the journal entry `seq`. The result is only for showing, and must not be committed. */
export async function rewindRun({ database }: RunStore, run: Run, seq: number): Promise<Run> {
  if (seq >= run.seq) return run;
  const { chart } = run.identity.template;
  let snapshot = chart.begin(run.snapshot.context.input);
  for await (const entry of streamJournal(database.orm, run.identity, { last: seq }))
    snapshot = chart.advance(snapshot, entry);
  return { ...run, snapshot, seq, status: statusOf(snapshot) };
}
