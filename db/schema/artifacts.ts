import { sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { runchart } from './base.ts';

/**
 * An upload holds the files that one attempt of a step has stored. It has a row for its own run, and one for each fork
 * that has kept it. Its files are deleted once all of those runs have been.
 */
export const uploads = runchart.table(
  'uploads',
  {
    workspace: text('workspace').notNull(),
    id: uuid('id').notNull(),
    runId: uuid('run_id').notNull(),
    /** This names the attempt that may write the upload. It is null once all the files are stored. */
    writer: text('writer'),
    /** This is `folder`, or the URL of the bucket that holds the content. */
    location: text('location').notNull(),
    /** The run has been deleted. The row stays until the storage has been told. */
    isReleased: boolean('is_released').notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id, table.runId] }),
    index('uploads_of_run').on(table.workspace, table.runId),
    index('uploads_released').on(table.id).where(sql`is_released`),
  ],
);

export const artifacts = runchart.table(
  'artifacts',
  {
    workspace: text('workspace').notNull(),
    uploadId: uuid('upload_id').notNull(),
    position: integer('position').notNull(),
    path: text('path').notNull(),
    bytes: bigint('bytes', { mode: 'number' }).notNull(),
    sha256: text('sha256').notNull(),
    mode: integer('mode').notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.uploadId, table.position] })],
);
