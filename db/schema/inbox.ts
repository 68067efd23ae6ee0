import { bigint, boolean, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchart } from './base.ts';

/** The inbox is the durable part of each run's mailbox. The commit that acts on a message deletes it. */
export const inbox = runchart.table(
  'inbox',
  {
    workspace: text('workspace').notNull(),
    runId: uuid('run_id').notNull(),
    id: bigint('id', { mode: 'number' }).generatedAlwaysAsIdentity(),
    message: jsonText('message').notNull(),
    /** This is true if another node waits for a reply. The row then stays until that node has read it. */
    wantsReply: boolean('wants_reply').notNull().default(false),
    reply: jsonText('reply'),
    sentAt: instant('sent_at').notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.runId, table.id] })],
);
