import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, primaryKey, text, unique, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { Json, JsonObject } from '../../machines/json.ts';
import type { DeliveryStatus, TriggerConfig } from '../../machines/trigger.ts';
import { instant, jsonText, runchart } from './base.ts';

/** There is a row for each entry of a template's `on`, and for each webhook that belongs to a workspace itself. */
export const triggers = runchart.table(
  'triggers',
  {
    workspace: text('workspace').notNull(),
    id: uuid('id').notNull(),
    /** This is null for a workspace's webhook, which publishes events instead of starting a run. */
    templateId: text('template_id'),
    /** The type is `manual`, `schedule`, `webhook`, an event's name, or the name of a workspace's webhook. */
    type: text('type').notNull(),
    /** This is the `id` of the entry in `on`, if it has one. */
    entryId: text('entry_id'),
    config: jsonText('config').$type<TriggerConfig>().notNull(),
    /** This is what the user chose. A trigger with a `problem` is off even when this is true. */
    enabled: boolean('enabled').notNull(),
    /** This says why a schedule cannot run, such as a missing input. */
    problem: jsonText('problem').$type<string>(),
    /** The token is not hashed, because it is shown again and may be the key that signs deliveries. */
    token: text('token'),
    /** This is a schedule's earliest instant that has not been handled. It is null while the schedule is off. */
    nextRunAt: instant('next_run_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    unique('triggers_by_type').on(table.type, table.workspace, table.templateId, table.entryId).nullsNotDistinct(),
    index('triggers_by_template').on(table.templateId, table.workspace),
    uniqueIndex('triggers_by_token').on(table.token).where(sql`token is not null`),
    index('triggers_by_time').on(table.nextRunAt).where(sql`next_run_at is not null`),
  ],
);

/** Holds what a pending delivery needs to start its run, even if its trigger is changed or removed meanwhile. */
export interface PlannedStart extends Pick<TriggerConfig, 'input' | 'if' | 'with'> {
  dedupKey?: string;
  /** Without one, the delivery's id is the key. */
  idempotencyKey?: string;
  /** This person replayed the delivery, or published its event. */
  actor?: string;
  depth: number;
}

/**
 * Records everything that reached a trigger, and its outcome. A pending row has been accepted, and its run has yet to
 * start.
 */
export const deliveries = runchart.table(
  'deliveries',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    triggerId: uuid('trigger_id').notNull(),
    templateId: text('template_id'),
    type: text('type').notNull(),
    event: jsonText('event').$type<string>(),
    /** The sender chooses this key, by which a repeated delivery is recognised. */
    key: text('key'),
    data: jsonText('data').$type<Json>(),
    start: jsonText('start').$type<PlannedStart>(),
    status: text('status').$type<DeliveryStatus>().notNull(),
    reason: jsonText('reason').$type<string>(),
    runId: uuid('run_id'),
    replayOf: uuid('replay_of'),
    receivedAt: instant('received_at').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('deliveries_by_trigger').on(table.triggerId, table.workspace, table.id),
    index('deliveries_pending').on(table.workspace, table.id).where(sql`status = 'pending'`),
    uniqueIndex('deliveries_accepted')
      .on(table.key, table.triggerId, table.workspace)
      .where(sql`key is not null and status in ('pending', 'dispatched')`),
  ],
);

/** Identifies a step that was waiting for an event. `match` is JSON text. */
export interface OutboxWaiter {
  runId: string;
  step: number;
  since: number;
  match: string | null;
}

/** The outbox holds the event that a run's last commit wrote, until it is published. */
export const outbox = runchart.table(
  'outbox',
  {
    workspace: text('workspace').notNull(),
    id: bigint('id', { mode: 'number' }).generatedAlwaysAsIdentity(),
    type: text('type').notNull(),
    /** `templateId` and `depth` are those of the run that ended. */
    templateId: text('template_id').notNull(),
    depth: integer('depth').notNull(),
    data: jsonText('data').$type<JsonObject>().notNull(),
    /** These steps were waiting when the run ended. A step that begins to wait later does not get the event. */
    waiters: jsonText('waiters').$type<OutboxWaiter[]>(),
    /** The event was set aside, and this failed delivery stands for it. */
    setAsideAs: uuid('set_aside_as'),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.workspace] }),
    index('outbox_pending').on(table.workspace, table.id).where(sql`set_aside_as is null`),
  ],
);
