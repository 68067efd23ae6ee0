import { sql } from 'drizzle-orm';
import { foreignKey, index, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchartSchema } from '../plugin-api.ts';
import { tickets } from '../tickets/index.ts';
import type { OrchestrationStatus, Proposal } from './values.ts';

export const orchestrations = runchartSchema.table(
  'orchestrations',
  {
    workspace: text('workspace').notNull(),
    /** A UUID of version 7, so ids sort by age. */
    id: uuid('id').notNull(),
    ticketId: uuid('ticket_id').notNull(),
    /** It never changes, so an approval is of what the approver saw. */
    proposal: jsonText('proposal').$type<Proposal>().notNull(),
    status: text('status').$type<OrchestrationStatus>().notNull(),
    /** While it is failed: why, and the status that a retry brings it back to. */
    error: jsonText('error').$type<string>(),
    failedIn: text('failed_in').$type<OrchestrationStatus>(),
    approvals: jsonText('approvals').$type<{ key: string; actor: string | null }[]>().notNull(),
    /** In the proposal's order, from the first approval on. */
    subTicketIds: jsonText('sub_ticket_ids').$type<string[]>().notNull(),
    /** The one run that may carry it out. It outlasts that run, and its space. */
    runId: uuid('run_id'),
    spaceId: uuid('space_id'),
    createdAt: instant('created_at').notNull().defaultNow(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('orchestrations_by_ticket').on(table.ticketId, table.workspace),
    index('orchestrations_by_run').on(table.runId).where(sql`status not in ('completed', 'cancelled')`),
    // With no cascade, since its run and its template would be left behind.
    foreignKey({
      name: 'orchestrations_ticket',
      columns: [table.workspace, table.ticketId],
      foreignColumns: [tickets.workspace, tickets.id],
    }),
  ],
);
