import type { Family } from '../../runtime/contract/family.ts';
import { pullRequestEvents } from './events.ts';

export const github: Family = {
  events: pullRequestEvents,
};
