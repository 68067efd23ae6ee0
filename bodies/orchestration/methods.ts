import type { Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { OrchestrationStatus, Proposal, SubTicket } from './values.ts';

export interface Orchestration extends Proposal {
  id: string;
  /** The parent ticket, which gets the deliverable. */
  ticketId: string;
  status: OrchestrationStatus;
  /** The reason that the orchestration failed. */
  error: string | null;
  /** The first approval gives each of these a ticket. */
  subTickets: (SubTicket & { approved: boolean; approvedBy: string | null; ticketId: string | null })[];
  runId: string | null;
  spaceId: string | null;
  createdAt: string;
  updatedAt: string;
}

/** Plans that split a ticket among agents. */
export interface OrchestrationMethods {
  /** Stores the proposal. Nothing runs until it is approved. */
  proposeOrchestration(proposal: Proposal & { ticketId: string }): Promise<Orchestration>;
  getOrchestration(id: string): Promise<Orchestration>;
  /** The list is ordered newest first. */
  listOrchestrations(
    query?: PageQuery & { status?: OrchestrationStatus; ticketId?: string },
  ): Promise<Page<Orchestration>>;
  /** Approves the sub-tickets with these keys, or else all. The first approval generates the template and starts its run. */
  approveOrchestration(id: string, options?: { keys?: string[]; actor?: string }): Promise<Orchestration>;
  /** Cancels the orchestration for good, with its run and its unfinished sub-tickets. */
  cancelOrchestration(id: string): Promise<Orchestration>;
  /** Deletes an orchestration that is not under way, and its template. Its tickets, run and space stay. */
  deleteOrchestration(id: string): Promise<void>;
}
