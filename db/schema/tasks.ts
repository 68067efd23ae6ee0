import { sql } from 'drizzle-orm';
import { boolean, index, integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { TaskOutcome } from '../../machines/chart/wait.ts';
import type { JsonObject } from '../../machines/json.ts';
import { instant, jsonText, runchart } from './base.ts';

export type TaskStatus = 'open' | 'completed' | 'failed' | 'cancelled';

/** Tasks that steps created. A row with no run is a name that was completed, and goes once a step has waited for it. */
export const tasks = runchart.table(
  'tasks',
  {
    workspace: text('workspace').notNull(),
    id: text('id').notNull(),
    runId: uuid('run_id'),
    stepId: jsonText('step_id').$type<string>(),
    attempt: integer('attempt'),
    request: jsonText('request').$type<JsonObject>(),
    status: text('status').$type<TaskStatus>().notNull(),
    outcome: jsonText('outcome').$type<TaskOutcome>(),
    /** It has ended, and no run has been told yet. */
    undelivered: boolean('undelivered').notNull().default(false),
    createdAt: instant('created_at').notNull().defaultNow(),
    finishedAt: instant('finished_at'),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('tasks_by_run').on(table.runId, table.workspace),
    index('tasks_undelivered').on(table.workspace, table.id).where(sql`undelivered`),
  ],
);
