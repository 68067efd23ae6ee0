import { z } from 'zod';
import { defineEvent, type EventDeclaration, type GivenEvent } from '../plugin-api.ts';
import type { TicketRow } from './queries.ts';

const text = z.string().min(1);
const optional = z.string().nullish();

function aboutTicket(fields: z.ZodRawShape = {}): EventDeclaration {
  return defineEvent({ data: z.object({ ticket_id: text, ...fields }), dedupKey: (data) => String(data.ticket_id) });
}

export const ticketEvents: Record<string, EventDeclaration> = {
  TicketCreated: aboutTicket(),
  TicketCompleted: aboutTicket(),
  TicketCancelled: aboutTicket(),
  TicketFailed: aboutTicket({ error_message: z.string() }),
  TicketAssigned: aboutTicket({
    ticket_title: z.string(),
    ticket_body: optional,
    ticket_url: optional,
    repo_id: optional,
  }),
  TicketStatusChanged: defineEvent({
    data: z.object({ ticket_id: text, status: text }),
    dedupKey: (data) => JSON.stringify([data.ticket_id, data.status]),
  }),
};

/** Returns the events that describe a change. `before` is absent for a new ticket. */
export function eventsOf(before: TicketRow | undefined, after: TicketRow): GivenEvent[] {
  const { id, status, assignee, title, body, url, repoId, error } = after;
  const events: GivenEvent[] = [];
  const publish = (type: string, data: object = {}): void =>
    void events.push({ type, data: { ticket_id: id, ...data } });

  if (!before) publish('TicketCreated');
  if (assignee !== null && assignee !== before?.assignee) {
    const details = Object.entries({ ticket_title: title, ticket_body: body, ticket_url: url, repo_id: repoId });
    publish('TicketAssigned', Object.fromEntries(details.filter(([, value]) => value !== null)));
  }
  if (before && status !== before.status) {
    publish('TicketStatusChanged', { status });
    if (status === 'done') publish('TicketCompleted');
    if (status === 'cancelled') publish('TicketCancelled');
    if (status === 'failed') publish('TicketFailed', { error_message: error ?? '' });
  }
  return events;
}
