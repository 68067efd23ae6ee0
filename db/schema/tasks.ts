import { sql } from 'drizzle-orm';
import { boolean, doublePrecision, index, integer, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core';
import type { TaskOutcome } from '../../machines/chart/wait.ts';
import type { JsonObject } from '../../machines/json.ts';
import type { TaskStatus } from '../values/tasks.ts';
import { instant, jsonText, runchart } from './base.ts';

/**
 * Holds the tasks that steps have created. A row without a run is a task that was completed before any step created it,
 * and it is deleted once a step has waited for it.
 */
export const tasks = runchart.table(
  'tasks',
  {
    workspace: text('workspace').notNull(),
    id: text('id').notNull(),
    runId: uuid('run_id'),
    stepId: jsonText('step_id').$type<string>(),
    attempt: integer('attempt'),
    /** A subtask names its parent here. No step waits for a subtask, and it is cancelled when its parent ends. */
    parentId: text('parent_id'),
    assignee: text('assignee'),
    request: jsonText('request').$type<JsonObject>(),
    status: text('status').$type<TaskStatus>().notNull(),
    outcome: jsonText('outcome').$type<TaskOutcome>(),
    /** This is true if the task has ended and no run has been told yet. */
    undelivered: boolean('undelivered').notNull().default(false),
    claimedBy: text('claimed_by'),
    /** This is the SHA-256 of the only token that gives access to the task. */
    tokenHash: text('token_hash'),
    /** This counts the answers that did not fit the task's schema. */
    refusedAnswers: integer('refused_answers').notNull().default(0),
    costCents: doublePrecision('cost_cents').notNull().default(0),
    tokens: doublePrecision('tokens').notNull().default(0),
    createdAt: instant('created_at').notNull().defaultNow(),
    finishedAt: instant('finished_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('tasks_by_run').on(table.runId, table.workspace),
    index('tasks_open').on(table.workspace, table.id).where(sql`status = 'open'`),
    index('tasks_by_parent').on(table.parentId, table.workspace).where(sql`parent_id is not null`),
    uniqueIndex('tasks_by_token').on(table.tokenHash).where(sql`token_hash is not null`),
    index('tasks_undelivered').on(table.workspace, table.id).where(sql`undelivered`),
  ],
);
