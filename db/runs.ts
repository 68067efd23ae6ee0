import { and, eq, isNotNull, isNull, or, sql } from 'drizzle-orm';
import type { Lineage, RunKey } from '../machines/commit.ts';
import type { RunStatus } from '../machines/run.ts';
import { releaseUploads } from './artifacts.ts';
import type { Database, Orm } from './database.ts';
import { type InboxPage, inboxColumns, inboxPage } from './inbox.ts';
import { journal, logs } from './schema/history.ts';
import { inbox } from './schema/inbox.ts';
import { runInputs, runs } from './schema/runs.ts';
import { tasks } from './schema/tasks.ts';

/**
 * Holds everything needed to load a run. `lineage`, `input`, `bodies`, `warnings`, `error` and `tail` are JSON text.
 * `input`, `checkpoint` and `tail` are null if they were not read.
 */
export interface StoredRun extends InboxPage {
  templateId: string;
  templateVersion: number;
  parentId: string | null;
  rootId: string;
  lineage: string;
  input: string | null;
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
  tail: string | null;
  dryRun: boolean;
  error: string | null;
  costCents: number;
  tokens: number;
  finishedAt: number | null;
}

export interface RunReading {
  /** If the run and its mail have more bytes than this, neither is read, and `bytes` says how many they have. */
  maxBytes?: number;
  /** The caller has the run as of this version, so it is read only if it has changed. */
  knownVersion?: number;
  /** A run that was set aside is read only if this is true. */
  evenIfSetAside?: boolean;
  withInbox?: boolean;
}

const tail = 'from runchart.journal j where j.workspace = r.workspace and j.run_id = r.id and j.seq > r.checkpoint_seq';
const isWanted = `r.version <> $4::text::integer
  and ($5::text::boolean or r.status <> 'failed' or r.set_aside_seq is distinct from r.seq)`;
const fits = 'size.bytes <= $3::text::float8';
const ifRead = (value: string): string => `case when ${fits} and ${isWanted} then ${value} end`;

const selectRun = `
  select template_id as "templateId", template_version as "templateVersion", parent_id::text as "parentId",
    root_id::text as "rootId", lineage, to_json(bodies)::text as bodies, warnings,
    (extract(epoch from created_at) * 1000)::float8 as "createdAt",
    (extract(epoch from finished_at) * 1000)::float8 as "finishedAt",
    version, status, owner::text, seq, log_seq as "logSeq", dry_run as "dryRun", error, cost_cents as "costCents", tokens,
    (select lease_until > now() from runchart.nodes n where n.id = r.owner) as "leaseHolds",
    size.bytes::float8, ${ifRead('input')} as input, ${ifRead('checkpoint')} as checkpoint,
    ${ifRead(`(select concat('[', string_agg(entries, ',' order by seq), ']') ${tail})`)} as tail,
    ${inboxColumns(fits)}
  from runchart.runs r, ${inboxPage('$6::text::boolean')} page,
    lateral (select page.bytes + case when ${isWanted} then octet_length(input) + coalesce(octet_length(checkpoint), 0)
      + (select coalesce(sum(octet_length(entries)), 0) ${tail}) else 0 end as bytes offset 0) size
  where workspace = $1 and id = $2::uuid`;

/** Reads a run in one statement, so that its row, journal and inbox are all from the same instant. */
export async function findRun(
  database: Database,
  key: RunKey,
  reading: RunReading = {},
): Promise<StoredRun | undefined> {
  const { maxBytes = Number.MAX_SAFE_INTEGER, knownVersion = 0, evenIfSetAside = false, withInbox = false } = reading;
  const params = [key.workspace, key.id, maxBytes, knownVersion, evenIfSetAside, withInbox].map(String);
  return (await database.prepared<StoredRun>(selectRun, params))[0];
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
