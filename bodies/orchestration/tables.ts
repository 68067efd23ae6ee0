import { sql } from 'drizzle-orm';
import { foreignKey, index, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import { instant, jsonText, runchartSchema } from '../plugin-api.ts';
import { tickets } from '../tickets/index.ts';
import type { OrchestrationStatus, Proposal } from './values.ts';

export const orchestrations = runchartSchema.table(
  'orchestrations',
  {
    workspace: text('workspace').notNull(),
    /** The id is a version 7 UUID, so ids sort by age. */
    id: uuid('id').notNull(),
    ticketId: uuid('ticket_id').notNull(),
    /** The proposal never changes, so an approval covers exactly what the approver saw. */
    proposal: jsonText('proposal').$type<Proposal>().notNull(),
    status: text('status').$type<OrchestrationStatus>().notNull(),
    /** While the orchestration is failed, these hold the reason and the status that a retry restores. */
    error: jsonText('error').$type<string>(),
    failedIn: text('failed_in').$type<OrchestrationStatus>(),
    approvals: jsonText('approvals').$type<{ key: string; actor: string | null }[]>().notNull(),
    /** The first approval creates the sub-tickets. Their ids are in the proposal's order. */
    subTicketIds: jsonText('sub_ticket_ids').$type<string[]>().notNull(),
    /** Only this run may carry out the orchestration. The row is kept when the run or the space is deleted. */
    runId: uuid('run_id'),
    spaceId: uuid('space_id'),
    createdAt: instant('created_at').notNull().defaultNow(),
    updatedAt: instant('updated_at').notNull().defaultNow(),
  },
  (table) => [
    primaryKey({ columns: [table.workspace, table.id] }),
    index('orchestrations_by_ticket').on(table.ticketId, table.workspace),
    index('orchestrations_by_run').on(table.runId).where(sql`status not in ('completed', 'cancelled')`),
    // The delete does not cascade, because that would leave the orchestration's run and template behind.
    foreignKey({
      name: 'orchestrations_ticket',
      columns: [table.workspace, table.ticketId],
      foreignColumns: [tickets.workspace, tickets.id],
    }),
  ],
);
