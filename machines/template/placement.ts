// Works out from `runsOn` which steps share a machine.

import { z } from 'zod';

export const queueName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'must be the name of a queue: up to 63 letters, digits, "_", "." and "-"');

/** A placement says on which workers a step executes. */
export interface Placement {
  queue: string;
  /** All the steps of one frame of this scope stay on one worker. Without it, the step has a worker to itself. */
  scope?: number;
}

interface Placed {
  placement?: Placement;
}

/** Says whether two steps are sure to see the same files, because both stay on the node or share a worker. */
export function sharesMachine(a: Placed, b: Placed): boolean {
  if (!a.placement || !b.placement) return a.placement === b.placement;
  return a === b || (a.placement.scope !== undefined && a.placement.scope === b.placement.scope);
}
