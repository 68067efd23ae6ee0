import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, primaryKey, text, unique, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { Json, JsonObject } from '../../machines/json.ts';
import type { DeliveryStatus, TriggerConfig } from '../../machines/trigger.ts';
import { instant, jsonText, runchart } from './base.ts';

/** A row for each entry of a template's `on`, and for each webhook of a workspace itself. */
export const triggers = runchart.table(
  'triggers',
  {
    workspace: text('workspace').notNull(),
    id: uuid('id').notNull(),
    /** Null for a workspace's webhook, which publishes events. */
    templateId: text('template_id'),
    /** `manual`, `schedule`, `webhook` or an event's name; or the name of a workspace's webhook. */
    type: text('type').notNull(),
    config: jsonText('config').$type<TriggerConfig>().notNull(),
    /** The user's switch. */
    enabled: boolean('enabled').notNull(),
    /** Why a schedule is off whatever its switch says. */
    problem: jsonText('problem').$type<string>(),
    /** Not hashed: it is shown again, and may be the key of the signatures. */
    token: text('token'),
    /** A schedule's earliest instant that has not been dealt with. Null while it is off. */
    nextRunAt: instant('next_run_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    unique('triggers_by_type').on(table.type, table.workspace, table.templateId).nullsNotDistinct(),
    index('triggers_by_template').on(table.templateId, table.workspace),
    uniqueIndex('triggers_by_token').on(table.token).where(sql`token is not null`),
    index('triggers_by_time').on(table.nextRunAt).where(sql`next_run_at is not null`),
  ],
);

/** What a pending delivery needs to start its run, whatever becomes of its trigger meanwhile. */
export interface PlannedStart {
  /** The trigger's fixed input. */
  input?: JsonObject;
  dedupKey?: string;
  depth: number;
}

/** What reached a trigger, and what came of it. A pending row is a promise to start a run. */
export const deliveries = runchart.table(
  'deliveries',
  {
    workspace: text('workspace').notNull(),
    /** A UUID of version 7, so ids sort by age. */
    id: uuid('id').notNull(),
    triggerId: uuid('trigger_id').notNull(),
    templateId: text('template_id'),
    type: text('type').notNull(),
    event: jsonText('event').$type<string>(),
    /** The sender's name for it. */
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
    index('deliveries_pending').on(table.id).where(sql`status = 'pending'`),
    uniqueIndex('deliveries_accepted')
      .on(table.key, table.triggerId, table.workspace)
      .where(sql`key is not null and status in ('pending', 'dispatched')`),
  ],
);

/** A step that waited for an event. `match` is JSON text. */
export interface OutboxWaiter {
  runId: string;
  step: number;
  since: number;
  match: string | null;
}

/** The events that the last commits of runs have written, until they are published. */
export const outbox = runchart.table(
  'outbox',
  {
    workspace: text('workspace').notNull(),
    id: bigint('id', { mode: 'number' }).generatedAlwaysAsIdentity(),
    type: text('type').notNull(),
    /** The template that ended, and how deep in a chain its run was. */
    templateId: text('template_id').notNull(),
    depth: integer('depth').notNull(),
    data: jsonText('data').$type<JsonObject>().notNull(),
    /** Those that waited at that moment, since an event is not kept for steps that wait later. */
    waiters: jsonText('waiters').$type<OutboxWaiter[]>(),
  },
  (table) => [primaryKey({ columns: [table.id, table.workspace] })],
);
