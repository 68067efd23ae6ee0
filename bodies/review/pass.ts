import type { Orm } from '../../db/database.ts';
import { delegatingSteps, descentOf } from '../../db/review.ts';

/** A step at which a finding was filed. */
export interface Source {
  runId: string;
  stepId: string;
}

/**
 * Tells which findings belong to a run's review. A pull request's space also holds those of other runs, which were
 * about other commits. A pass is the run, its children, its parents' own steps, and what a fork kept of its original.
 */
export async function passOf(
  orm: Orm,
  workspace: string,
  runId: string,
): Promise<(source: Source) => Promise<boolean>> {
  const line = await descentOf(orm, workspace, runId);
  // By each run that this one descends from as a fork: the steps that were done again since.
  const redoneSince = new Map<string, string[]>();
  let redone: string[] = [];
  for (let fork = line.at(-1); fork?.lineage.forkOf; [fork] = await descentOf(orm, workspace, fork.lineage.forkOf)) {
    redone = [...redone, ...(await delegatingSteps(orm, workspace, fork.id))];
    redoneSince.set(fork.lineage.forkOf, redone);
  }

  return async (source) => {
    if (line.some(({ id }) => id === source.runId)) return true;
    const descent = await descentOf(orm, workspace, source.runId);
    if (descent.some(({ id }) => id === runId)) return true;
    const rootStep = descent.at(-2)?.lineage.step ?? source.stepId;
    return redoneSince.get(descent.at(-1)?.id ?? source.runId)?.includes(rootStep) === false;
  };
}
