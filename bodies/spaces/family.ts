import type { Family } from '../../runtime/contract/family.ts';
import { spaceEvents } from './events.ts';
import { Folders } from './folders.ts';
import { Spaces } from './spaces.ts';

export interface SpaceServices {
  spaces: Spaces;
}

export const spaceFamily: Family<SpaceServices> = {
  events: spaceEvents,
  open: (host) => ({ services: { spaces: new Spaces(host, new Folders(host.home, host.database)) } }),
};
