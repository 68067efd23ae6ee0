// A node's death interrupts every body on it, so the count of interruptions does not say which body is to blame.
// The calls of a step with many are therefore watched one at a time, by `runtime/quarantine.ts`.
import type { StepRecord } from '../../machines/chart/context.ts';
import type { InterruptionVerdict } from '../../machines/chart/events.ts';

/** Three deaths under watch fail a step, so no step fails before its tenth interruption. */
const watchedFrom = 7;
/** This limit ends a step that kills its nodes too slowly for any watch to catch it. */
const maxInterruptions = 25;
const maxWatchMs = 10 * 60_000;

/** Says for how long a step's next call is watched, if at all. The time doubles, to catch a body that kills slowly. */
export function watchMsOf({ interruptions = 0 }: StepRecord): number | undefined {
  return interruptions < watchedFrom ? undefined : Math.min(1000 * 2 ** (interruptions - watchedFrom), maxWatchMs);
}

export function verdictOnInterruption({ interruptions = 0 }: StepRecord): InterruptionVerdict | undefined {
  if (interruptions < watchedFrom) return undefined;
  return interruptions < maxInterruptions ? 'recover' : 'giveUp';
}
