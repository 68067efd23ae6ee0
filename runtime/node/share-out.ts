import type { RunKey } from '../../machines/commit.ts';
import type { Slots } from '../actor/slots.ts';

/**
 * Chooses which of the runs that need a node this one takes on. Each of the `room` free slots goes to the workspace that
 * would hold the fewest. With `fillsShares`, a workspace also gets what it lacks of an equal share. `left` names the
 * workspaces that have further runs.
 */
export function shareOut<Run extends RunKey>(
  runs: readonly Run[],
  slots: Slots,
  room: number,
  fillsShares: boolean,
): { taken: Run[]; left: Set<string> } {
  const counts = new Map<string, number>();
  // Ids sort by age.
  const ranked = runs
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map((run) => {
      const place = (counts.get(run.workspace) ?? 0) + 1;
      counts.set(run.workspace, place);
      return { run, place, wouldHold: slots.heldBy(run.workspace) + place };
    })
    .sort((a, b) => a.wouldHold - b.wouldHold);
  const taken: Run[] = [];
  const left = new Set<string>();
  for (const [index, { run, place }] of ranked.entries()) {
    if (index < room || (fillsShares && place <= slots.unusedShareOf(run.workspace))) taken.push(run);
    else left.add(run.workspace);
  }
  return { taken, left };
}
