import { primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { AuditDetails, AuditOutcome } from '../values/audit.ts';
import { jsonText, runchart } from './base.ts';

/** Every start of a run writes a row, so the table has no index but its key. Rows outlive what they are about. */
export const audit = runchart.table(
  'audit',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, which holds the entry's time. A start's entry has the id of its run. */
    id: uuid('id').notNull(),
    actor: text('actor'),
    operation: text('operation').notNull(),
    target: text('target'),
    details: jsonText('details').$type<AuditDetails>().notNull(),
    outcome: text('outcome').$type<AuditOutcome>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspace, table.id] })],
);
