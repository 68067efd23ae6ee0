import type { Family } from '../../runtime/contract/family.ts';
import { ticketEvents } from './events.ts';

export const ticketFamily: Family = { events: ticketEvents };
