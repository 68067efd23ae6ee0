import { bigint, index, integer, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, runchart } from './base.ts';

/** A notice is written by the commit that causes it, and deleted once its receiver has accepted it. */
export const notices = runchart.table(
  'notices',
  {
    workspace: text('workspace').notNull(),
    id: bigint('id', { mode: 'number' }).generatedAlwaysAsIdentity(),
    /** This names the receiver. Its URL is a secret, and is never stored. */
    urlEnv: text('url_env').notNull(),
    /** This is JSON text. */
    data: text('data').notNull(),
    attempts: integer('attempts').notNull().default(0),
    dueAt: instant('due_at').notNull().defaultNow(),
    /** This node is sending the notice. Another may take it once that node's lease has run out. */
    sender: uuid('sender'),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.workspace] }),
    index('notices_due').on(table.urlEnv, table.workspace, table.dueAt, table.id),
  ],
);
