import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { Lineage } from '../../machines/commit.ts';
import type { KeyWait } from '../../machines/concurrency-key.ts';
import type { JsonObject } from '../../machines/json.ts';
import type { RunStatus } from '../../machines/run.ts';
import { instant, jsonText, runchart } from './base.ts';

// A step's commit changes no indexed column, so PostgreSQL can update the row within its page. A migration sets the
// table's fillfactor to leave room for that, since Drizzle cannot declare one.
export const runs = runchart.table(
  'runs',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    templateId: text('template_id').notNull(),
    templateVersion: integer('template_version').notNull(),
    parentId: uuid('parent_id'),
    rootId: uuid('root_id').notNull(),
    lineage: jsonText('lineage').$type<Lineage>().notNull(),
    /** This is a copy of the lineage's `startedBy`, by which runs can be searched. */
    startedBy: text('started_by'),
    /** Both keys are stored as hashes, since a key may be any text of any length. */
    dedupKey: text('dedup_key'),
    idempotencyKey: text('idempotency_key'),
    concurrencyKey: text('concurrency_key'),
    /** An unfinished run holds its concurrency key if this is null. Otherwise it is queued. */
    keyWait: text('key_wait').$type<KeyWait>(),
    dryRun: boolean('dry_run').notNull(),
    input: jsonText('input').$type<JsonObject>().notNull(),
    /** A node must have all of these bodies to execute the run. */
    bodies: text('bodies').array().notNull(),
    createdAt: instant('created_at').notNull(),

    /** Every write names the version that it follows, and is refused if that is no longer current. */
    version: integer('version').notNull(),
    /**
     * The owner is the node that executes the run's bodies. It is the nil UUID while the run needs a node, and null
     * while it only waits.
     */
    owner: uuid('owner'),
    /** This is when the run's earliest timer is due. */
    wakeAt: instant('wake_at'),
    /** `seq` and `logSeq` are the numbers of the last entries in the run's journal and log. */
    seq: integer('seq').notNull(),
    logSeq: integer('log_seq').notNull(),
    /** The checkpoint is the run's snapshot as of `checkpointSeq`. Later changes are in the journal. */
    checkpoint: text('checkpoint'),
    checkpointSeq: integer('checkpoint_seq').notNull(),
    /** A failed run whose last journal entry has this number was set aside, and is shown without being loaded. */
    setAsideSeq: integer('set_aside_seq'),

    // The following columns are copied from the snapshot, so that a list of runs need not load it.
    status: text('status').$type<RunStatus>().notNull(),
    error: jsonText('error').$type<string>(),
    warnings: jsonText('warnings').$type<string[]>().notNull(),
    costCents: doublePrecision('cost_cents').notNull(),
    tokens: doublePrecision('tokens').notNull(),
    finishedAt: instant('finished_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('runs_by_template').on(table.templateId, table.workspace, table.id),
    index('runs_by_status').on(table.status, table.workspace, table.id),
    index('runs_by_parent').on(table.parentId, table.workspace, table.id).where(sql`parent_id is not null`),
    index('runs_by_starter').on(table.startedBy, table.workspace, table.id).where(sql`started_by is not null`),
    index('runs_unfinished')
      .on(table.status, table.workspace, table.templateId, table.id)
      .where(sql`finished_at is null`),
    index('runs_by_owner').on(table.owner, table.workspace, table.id).where(sql`owner is not null`),
    index('runs_by_timer').on(table.wakeAt).where(sql`wake_at is not null`),
    index('runs_by_workspace_timer').on(table.workspace, table.wakeAt).where(sql`wake_at is not null`),
    index('runs_admissible')
      .on(table.workspace, table.templateId, table.id)
      .where(sql`status = 'queued' and key_wait is null`),
    index('runs_by_key')
      .on(table.concurrencyKey, table.workspace, table.keyWait, table.id)
      .where(sql`concurrency_key is not null and finished_at is null`),
    uniqueIndex('runs_key_holder')
      .on(table.concurrencyKey, table.workspace)
      .where(sql`concurrency_key is not null and key_wait is null and finished_at is null`),
    uniqueIndex('runs_dedup')
      .on(table.dedupKey, table.workspace, table.templateId)
      .where(sql`dedup_key is not null and finished_at is null`),
    uniqueIndex('runs_idempotency')
      .on(table.idempotencyKey, table.workspace, table.templateId)
      .where(sql`idempotency_key is not null`),
  ],
);

/**
 * Finds runs by their input. A term is the hash of one top-level key with its text, number or boolean, as the database's
 * function `runchart.input_terms` gives it. The rows are written once, so a step's commit does not pay for this index.
 */
export const runInputs = runchart.table(
  'run_inputs',
  { term: uuid('term').notNull(), workspace: text('workspace').notNull(), runId: uuid('run_id').notNull() },
  (table) => [primaryKey({ columns: [table.term, table.workspace, table.runId] })],
);
