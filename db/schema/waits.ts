import { index, integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { Match } from '../../machines/lookup.ts';
import type { WaitKind } from '../../machines/run.ts';
import { jsonText, runchart } from './base.ts';

/** Records what suspended steps wait for, so that they can be found while their runs are not in memory. */
export const waits = runchart.table(
  'waits',
  {
    workspace: text('workspace').notNull(),
    runId: uuid('run_id').notNull(),
    /** The key of the frame that the step is in, which is empty outside blocks. */
    frame: text('frame').notNull().default(''),
    /** The step's position among all the steps of its template, those inside blocks included. */
    step: integer('step').notNull(),
    /** A wait has one row of its own kind, and one of the kind `task` for each task that has yet to end. */
    kind: text('kind').$type<WaitKind | 'task'>().notNull(),
    /** The name is the event's type or the task's id. It is empty for other kinds. */
    name: text('name').notNull(),
    /**
     * This is the number of the journal entry that began the wait, which tells it from a later wait of the same step.
     */
    since: integer('since').notNull(),
    match: jsonText('match').$type<Match>(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.runId, table.step, table.kind, table.name, table.frame] }),
    index('waits_by_name').on(table.name, table.kind, table.workspace),
    index('waits_by_kind').on(table.kind, table.workspace, table.runId),
  ],
);
