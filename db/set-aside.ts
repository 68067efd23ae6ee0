// The queries that end a run which cannot be loaded. None of them reads what the run holds.
import type { RunKey, WaitRow } from '../machines/commit.ts';
import type { Database } from './database.ts';

const ofRun = 'workspace = $1 and run_id = $2::uuid';

export interface OpenWork {
  waits: Omit<WaitRow, 'workspace' | 'runId'>[];
  taskIds: string[];
  childIds: string[];
}

const selectOpenWork = `select json_build_object(
  'waits', array(select json_build_object('frame', frame, 'step', step, 'kind', kind, 'name', name, 'since', since)
    from runchart.waits where ${ofRun}),
  'taskIds', array(select id from runchart.tasks where ${ofRun} and status = 'open'),
  'childIds', array(select id from runchart.runs where parent_id = $2::uuid and workspace = $1 and finished_at is null)
  )::text as work`;

export async function findOpenWork(database: Database, { workspace, id }: RunKey): Promise<OpenWork> {
  const [row] = await database.prepared<{ work: string }>(selectOpenWork, [workspace, id]);
  return JSON.parse(row?.work ?? '');
}

const note = `update runchart.runs set set_aside_seq = seq + 1
  where workspace = $1 and id = $2::uuid and version = $3::text::integer`;

/** Notes that the run's next journal entry sets it aside. The note counts only once that entry has failed the run. */
export async function noteSetAside(database: Database, { workspace, id }: RunKey, version: number): Promise<void> {
  await database.prepared(note, [workspace, id, String(version)]);
}

/** Drops the signals that have reached a run which has ended. */
export async function deleteSignals(database: Database, { workspace, id }: RunKey): Promise<void> {
  await database.prepared(`delete from runchart.inbox where ${ofRun} and not wants_reply`, [workspace, id]);
}
