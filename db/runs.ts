import { and, eq, isNotNull, isNull, or, sql } from 'drizzle-orm';
import type { Lineage, RunKey } from '../machines/commit.ts';
import type { RunStatus } from '../machines/run.ts';
import { releaseUploads } from './artifacts.ts';
import type { Database, Orm } from './database.ts';
import { unreadMessages } from './inbox.ts';
import { journal, logs } from './schema/history.ts';
import { inbox } from './schema/inbox.ts';
import { runInputs, runs } from './schema/runs.ts';
import { tasks } from './schema/tasks.ts';

/**
 * Holds everything needed to load a run. `lineage`, `input`, `bodies`, `warnings`, `tail` and `inbox` are JSON text.
 */
export interface StoredRun {
  templateId: string;
  templateVersion: number;
  parentId: string | null;
  rootId: string;
  lineage: string;
  input: string;
  bodies: string;
  warnings: string;
  createdAt: number;
  version: number;
  status: RunStatus;
  owner: string | null;
  /** Tells whether the owner's lease is still valid. It is null if the owner is not a node, or has left. */
  leaseHolds: boolean | null;
  seq: number;
  logSeq: number;
  checkpoint: string | null;
  /** These are the journal's rows since the checkpoint. */
  tail: string;
  inbox: string;
}

const selectRun = `
  select template_id as "templateId", template_version as "templateVersion", parent_id::text as "parentId",
    root_id::text as "rootId", lineage, input, to_json(bodies)::text as bodies, warnings,
    (extract(epoch from created_at) * 1000)::float8 as "createdAt",
    version, status, owner::text, seq, log_seq as "logSeq", checkpoint,
    (select lease_until > now() from runchart.nodes n where n.id = r.owner) as "leaseHolds",
    (select concat('[', string_agg(entries, ',' order by seq), ']') from runchart.journal j
      where j.workspace = r.workspace and j.run_id = r.id and j.seq > r.checkpoint_seq) as tail,
    (${unreadMessages}) as inbox
  from runchart.runs r where workspace = $1 and id = $2::uuid`;

/** Reads a run in one statement, so that its row, journal and inbox are all from the same instant. */
export async function findRun(database: Database, { workspace, id }: RunKey): Promise<StoredRun | undefined> {
  return (await database.prepared<StoredRun>(selectRun, [workspace, id]))[0];
}

/** Finds the run that already holds one of these keys. A match on the idempotency key is preferred. */
export async function findDuplicate(
  orm: Orm,
  workspace: string,
  templateId: string,
  { dedupKey, idempotencyKey }: { dedupKey?: string; idempotencyKey?: string },
): Promise<string | undefined> {
  const holdsKey = or(
    idempotencyKey === undefined ? undefined : eq(runs.idempotencyKey, idempotencyKey),
    dedupKey === undefined ? undefined : and(eq(runs.dedupKey, dedupKey), isNull(runs.finishedAt)),
  );
  if (!holdsKey) return undefined;
  const found = await orm
    .select({ id: runs.id, idempotencyKey: runs.idempotencyKey })
    .from(runs)
    .where(and(eq(runs.workspace, workspace), eq(runs.templateId, templateId), holdsKey));
  return (found.find((run) => run.idempotencyKey === idempotencyKey) ?? found[0])?.id;
}

/** Returns the hash of a run's dedup key, null if it has none, or undefined if the run does not exist. */
export async function findDedupKey(orm: Orm, { workspace, id }: RunKey): Promise<string | null | undefined> {
  const ofRun = and(eq(runs.workspace, workspace), eq(runs.id, id));
  return (await orm.select({ dedupKey: runs.dedupKey }).from(runs).where(ofRun))[0]?.dedupKey;
}

export async function findRunEnd(
  orm: Orm,
  { workspace, id }: RunKey,
): Promise<{ status: RunStatus; finishedAt: Date | null } | undefined> {
  const ofRun = and(eq(runs.workspace, workspace), eq(runs.id, id));
  return (await orm.select({ status: runs.status, finishedAt: runs.finishedAt }).from(runs).where(ofRun))[0];
}

/** Deletes a run if it has ended, and returns whether it did. Call it in a transaction. */
export async function deleteEndedRun(orm: Orm, { workspace, id }: RunKey): Promise<boolean> {
  const ended = and(eq(runs.workspace, workspace), eq(runs.id, id), isNotNull(runs.finishedAt));
  const [deleted] = await orm
    .delete(runs)
    .where(ended)
    .returning({ terms: sql<string>`array(select runchart.input_terms(input))::text` });
  if (!deleted) return false;
  const hasTerm = sql`term = any(${deleted.terms}::text::uuid[])`;
  await orm.delete(runInputs).where(and(hasTerm, eq(runInputs.workspace, workspace), eq(runInputs.runId, id)));
  for (const table of [journal, logs, tasks, inbox]) {
    await orm.delete(table).where(and(eq(table.workspace, workspace), eq(table.runId, id)));
  }
  await releaseUploads(orm, { workspace, id });
  return true;
}

const selectVersions = `
  select k.id::text, coalesce((select version from runchart.runs r where r.workspace = k.workspace and r.id = k.id), 0) as version
  from json_to_recordset($1::text::json) as k(workspace text, id uuid)`;

/** Reads the current version of each run. A run that no longer exists has the version 0. */
export function versionsOf(database: Database, keys: readonly RunKey[]): Promise<{ id: string; version: number }[]> {
  return database.prepared(selectVersions, [JSON.stringify(keys)]);
}

export async function findTemplateOfRun(
  orm: Orm,
  { workspace, id }: RunKey,
): Promise<{ templateId: string; templateVersion: number } | undefined> {
  const { templateId, templateVersion } = runs;
  return (
    await orm
      .select({ templateId, templateVersion })
      .from(runs)
      .where(and(eq(runs.workspace, workspace), eq(runs.id, id)))
  )[0];
}

export async function findLineage(orm: Orm, { workspace, id }: RunKey): Promise<Lineage | undefined> {
  const hasKey = and(eq(runs.workspace, workspace), eq(runs.id, id));
  return (await orm.select({ lineage: runs.lineage }).from(runs).where(hasKey))[0]?.lineage;
}
