export const ticketStatuses = ['open', 'in_progress', 'done', 'failed', 'cancelled'] as const;
export type TicketStatus = (typeof ticketStatuses)[number];
