import type { Json, Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { TicketStatus } from './values.ts';

interface TicketDetails {
  title: string;
  body: string | null;
  /** Where it stands in another tracker. */
  url: string | null;
  /** A registered repository. */
  repoId: string | null;
  /** Anyone's name: a person's, or an agent's. */
  assignee: string | null;
}

export interface Ticket extends TicketDetails {
  id: string;
  parentId: string | null;
  status: TicketStatus;
  /** Why it failed. */
  error: string | null;
  /** What an orchestration gave for it. */
  deliverable: Json;
  createdAt: string;
  updatedAt: string;
}

/** A workspace's tickets. Each change is committed together with the `Ticket…` events that tell of it. */
export interface TicketMethods {
  createTicket(ticket: Partial<TicketDetails> & { title: string; parentId?: string | null }): Promise<Ticket>;
  getTicket(id: string): Promise<Ticket>;
  /** Newest first. */
  listTickets(query?: PageQuery & { status?: TicketStatus; parentId?: string }): Promise<Page<Ticket>>;
  /** Changes the fields that are given. */
  updateTicket(id: string, fields: Partial<TicketDetails & Pick<Ticket, 'status' | 'error'>>): Promise<Ticket>;
  /** Deletes it with its sub-tickets. */
  deleteTicket(id: string): Promise<void>;
}
