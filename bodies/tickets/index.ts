// The entry `runchart/plugins/tickets`, for plugins that work on tickets.
export { ticketsPlugin } from './plugin.ts';
export { lockTicket, type TicketFields } from './queries.ts';
export { tickets } from './tables.ts';
export { requireTicket, TicketChanges } from './tickets.ts';
export type { TicketStatus } from './values.ts';
