import { definePlugin, spacesPlugin } from '../plugin-api.ts';
import { ticketEvents } from './events.ts';
import { ticketOperations } from './operations.ts';
import { tickets } from './tables.ts';

export const ticketsPlugin = definePlugin({
  name: 'tickets',
  requires: [spacesPlugin],
  tables: [tickets],
  events: ticketEvents,
  operations: ticketOperations,
  open: (host) => ({ services: host }),
});
