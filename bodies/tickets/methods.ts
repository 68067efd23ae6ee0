import type { Json, Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { TicketStatus } from './values.ts';

interface TicketDetails {
  title: string;
  body: string | null;
  /** The ticket's address in another tracker. */
  url: string | null;
  /** The id of a registered repository. */
  repoId: string | null;
  /** The name of a person or an agent. */
  assignee: string | null;
}

export interface Ticket extends TicketDetails {
  id: string;
  parentId: string | null;
  status: TicketStatus;
  /** The reason that the ticket failed. */
  error: string | null;
  /** The result that an orchestration delivered for the ticket. */
  deliverable: Json;
  createdAt: string;
  updatedAt: string;
}

/** A workspace's tickets. Each change is committed together with the `Ticket…` events that tell of it. */
export interface TicketMethods {
  createTicket(ticket: Partial<TicketDetails> & { title: string; parentId?: string | null }): Promise<Ticket>;
  getTicket(id: string): Promise<Ticket>;
  /** The list is ordered newest first. */
  listTickets(query?: PageQuery & { status?: TicketStatus; parentId?: string }): Promise<Page<Ticket>>;
  /** Changes the fields that are given. */
  updateTicket(id: string, fields: Partial<TicketDetails & Pick<Ticket, 'status' | 'error'>>): Promise<Ticket>;
  /** Deletes the ticket with its sub-tickets. */
  deleteTicket(id: string): Promise<void>;
}
