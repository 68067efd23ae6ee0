import { sql } from 'drizzle-orm';
import { foreignKey, index, primaryKey, text, uuid } from 'drizzle-orm/pg-core';
import type { JsonSchema } from '../../machines/template/model.ts';
import { instant, jsonText, runchart } from './base.ts';
import type { SpaceMode } from './spaces.ts';
import { tickets } from './tickets.ts';

export const orchestrationStatuses = [
  ...(['proposed', 'approved', 'executing', 'synthesizing'] as const),
  ...(['completed', 'failed', 'cancelled'] as const),
] as const;
export type OrchestrationStatus = (typeof orchestrationStatuses)[number];

export interface Role {
  name: string;
  /** An agent's id, or `role:<name>`. Default: the agent that has a role of this name. */
  agentId?: string;
  /** They stand before each of its prompts. */
  instructions?: string;
}

export interface SubTicket {
  /** Its result is `out_<key>` in the run's state. */
  key: string;
  title: string;
  body?: string;
  role: string;
  /** The keys of the sub-tickets that it waits for, and whose results it is given. */
  dependsOn?: string[];
  /** What its result must satisfy. */
  schema?: JsonSchema;
}

/** A plan for a ticket. All its texts are plain text: none is rendered. */
export interface Proposal {
  goal: string;
  roles: Role[];
  subTickets: SubTicket[];
  /** How the results become the deliverable. `role` defaults to the first. */
  synthesis: { prompt: string; schema?: JsonSchema; role?: string };
  maxCostCents?: number;
  /** What its space checks out, each as `id` or `id@branch`. Default: the ticket's repository. */
  repoIds?: string[];
  /** Only in `chat` may agents edit. Default `review`. */
  mode?: SpaceMode;
}

export const orchestrations = runchart.table(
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
