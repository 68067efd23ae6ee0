import type { Database } from '../db/database.ts';
import { streamJournal } from '../db/history.ts';
import { findRun, type RunReading, type StoredRun } from '../db/runs.ts';
import { statusOf } from '../machines/chart/chart.ts';
import type { JournalEntry } from '../machines/chart/events.ts';
import type { RunKey } from '../machines/commit.ts';
import { noSuch } from '../machines/errors.ts';
import { type Run, type RunIdentity, replayCostOf } from './core/run.ts';
import { blankSnapshot, setAsideEvent } from './core/set-aside.ts';
import { isRunId } from './names.ts';
import { type SharedSnapshot, SharedSnapshots } from './shared-snapshots.ts';
import type { Catalog } from './templates/catalog.ts';
import { WeightedSemaphore } from './weighted-semaphore.ts';

/** A run up to this stored size is read at once, and each caller gets its own copy. */
const maxSmallRunBytes = 256 * 1024;
/** Callers read this many bytes of larger runs at a time from one database. */
const maxReadBytes = 16 * 2 ** 20;

const largeReads = new WeakMap<Database, { turns: WeightedSemaphore; snapshots: SharedSnapshots }>();

/** Where runs and their templates are read from. */
export interface RunStore {
  database: Database;
  catalog: Catalog;
}

export async function identityOf(catalog: Catalog, { workspace, id }: RunKey, stored: StoredRun): Promise<RunIdentity> {
  const saved = await catalog.version(workspace, stored.templateId, stored.templateVersion);
  const template = saved.forRunWith(JSON.parse(stored.bodies));
  const { parentId, rootId, createdAt } = stored;
  const lineage = JSON.parse(stored.lineage);
  const warnings = JSON.parse(stored.warnings);
  return { workspace, id, template, parentId, rootId, lineage, warnings, createdAt };
}

/**
 * Rebuilds a run from its row: the latest checkpoint, and the journal entries that came after it. A run that was not
 * read because it is set aside gets a blank snapshot that has failed.
 */
export async function restoreRun(
  catalog: Catalog,
  key: RunKey,
  stored: StoredRun,
  shared?: SharedSnapshot,
): Promise<Run> {
  const identity = await identityOf(catalog, key, stored);
  const { chart } = identity.template;
  const { version, status, owner, seq, logSeq } = stored;
  const row = { identity, version, status, owner, seq, logSeq };
  if (shared?.version === version) return { ...row, ...shared };
  if (stored.input === null || stored.tail === null) {
    const end = { ...setAsideEvent(chart, JSON.parse(stored.error ?? '""')), seq, at: stored.finishedAt ?? 0 };
    return { ...row, snapshot: chart.advance(blankSnapshot(chart, stored), end), replayCost: 0, isUnread: true };
  }
  const input = JSON.parse(stored.input);
  const tail = (JSON.parse(stored.tail) as JournalEntry[][]).flat();
  const checkpoint = stored.checkpoint === null ? chart.begin(input) : chart.restore(stored.checkpoint, input);
  const snapshot = tail.reduce((before, entry) => chart.advance(before, entry), checkpoint);
  return { ...row, snapshot, replayCost: replayCostOf(tail.length, stored.tail.length) };
}

/** A caller that builds on what the run holds must ask for it `evenIfSetAside`. */
export async function requireRun(
  { database, catalog }: RunStore,
  key: RunKey,
  reading?: Pick<RunReading, 'evenIfSetAside'>,
): Promise<Run> {
  const large = largeReads.get(database) ?? {
    turns: new WeightedSemaphore(maxReadBytes),
    snapshots: new SharedSnapshots(),
  };
  largeReads.set(database, large);
  async function read(maxBytes?: number): Promise<{ stored: StoredRun; shared?: SharedSnapshot }> {
    const shared = large.snapshots.get(key.id);
    const wanted = { ...reading, maxBytes, knownVersion: shared?.version };
    const stored = isRunId(key.id) ? await findRun(database, key, wanted) : undefined;
    if (!stored) throw noSuch('run', key.id);
    return { stored, shared };
  }

  const first = await read(maxSmallRunBytes);
  if (first.stored.bytes <= maxSmallRunBytes) return restoreRun(catalog, key, first.stored, first.shared);
  // Loading the template may wait for a search, which must not hold up the reads of other runs.
  await catalog.version(key.workspace, first.stored.templateId, first.stored.templateVersion);
  const endTurn = await large.turns.acquire(first.stored.bytes);
  try {
    const { stored, shared } = await read();
    const run = await restoreRun(catalog, key, stored, shared);
    // A run that was set aside must stay unread for other callers.
    if (!run.isUnread && !reading?.evenIfSetAside && run.snapshot !== shared?.snapshot) large.snapshots.add(run);
    return run;
  } finally {
    endTurn();
  }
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
