import { randomInt } from 'node:crypto';
import { v7 } from 'uuid';

/** Ids keep their order when the clock steps back by up to this much. A larger step is taken for a correction. */
const maxStepBackMs = 10_000;

let latest = 0;
let sequence = 0;

/**
 * Makes a UUID that sorts by this time. Runs and audit entries are listed, queued and deleted by the time in their ids.
 * The package's own generator never goes back, so after one wrong reading of the clock all its ids would lie in the future.
 */
export function timeOrderedId(time: number = Date.now()): string {
  if (time > latest || latest - time > maxStepBackMs) [latest, sequence] = [time, randomInt(2 ** 30)];
  return v7({ msecs: latest, seq: sequence++ });
}
