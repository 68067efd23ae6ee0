import { integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { JournalEntry } from '../../machines/chart/events.ts';
import type { LogStream } from '../../machines/commit.ts';
import { instant, jsonText, runchart } from './base.ts';

/** The journal has a row for each commit of a run. */
export const journal = runchart.table(
  'journal',
  {
    workspace: text('workspace').notNull(),
    runId: uuid('run_id').notNull(),
    /** This is the sequence number of the row's last entry. */
    seq: integer('seq').notNull(),
    entries: jsonText('entries').$type<JournalEntry[]>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.runId, table.seq] })],
);

export const logs = runchart.table(
  'logs',
  {
    workspace: text('workspace').notNull(),
    runId: uuid('run_id').notNull(),
    seq: integer('seq').notNull(),
    /** The key of the frame that the step is in, which is empty outside blocks. */
    frame: text('frame').notNull().default(''),
    /** The step's position among all the steps of its template, those inside blocks included. */
    step: integer('step').notNull(),
    attempt: integer('attempt').notNull(),
    /** The `seq` of the journal entry that asked for the body's call. Version 0.1.0 did not store it. */
    call: integer('call'),
    stream: text('stream').$type<LogStream>().notNull(),
    text: jsonText('text').$type<string>().notNull(),
    at: instant('at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.runId, table.seq] })],
);
