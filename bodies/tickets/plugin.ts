import { definePlugin } from '../../runtime/contract/plugin.ts';
import { ticketEvents } from './events.ts';

export const ticketsPlugin = definePlugin({
  name: 'tickets',
  events: ticketEvents,
});
