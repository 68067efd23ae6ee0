import { definePlugin } from '../plugin-api.ts';
import { ticketEvents } from './events.ts';
import { tickets } from './tables.ts';

export const ticketsPlugin = definePlugin({
  name: 'tickets',
  tables: [tickets],
  events: ticketEvents,
});
