import type { Orm } from '../plugin-api.ts';
import { delegatingSteps, descentOf } from '../plugin-api.ts';

/** Names the step at which a finding was filed. */
export interface FindingSource {
  runId: string;
  stepId: string;
}

/**
 * Returns a test of whether a finding belongs to a run's review. A pull request's space also holds the findings of
 * other runs, which were about other commits. A review pass consists of the run, its children, its parents' own steps
 * and, for a fork, the steps that it kept from the original run.
 */
export async function reviewPassFilter(
  orm: Orm,
  workspace: string,
  runId: string,
): Promise<(source: FindingSource) => Promise<boolean>> {
  const ancestry = await descentOf(orm, workspace, runId);
  // This maps each run that this one was forked from to the steps that have been run again since.
  const redoneSince = new Map<string, string[]>();
  let redone: string[] = [];
  for (
    let fork = ancestry.at(-1);
    fork?.lineage.forkOf;
    [fork] = await descentOf(orm, workspace, fork.lineage.forkOf)
  ) {
    redone = [...redone, ...(await delegatingSteps(orm, workspace, fork.id, fork.lineage.forkOf))];
    redoneSince.set(fork.lineage.forkOf, redone);
  }

  return async (source) => {
    if (ancestry.some(({ id }) => id === source.runId)) return true;
    const sourceAncestry = await descentOf(orm, workspace, source.runId);
    if (sourceAncestry.some(({ id }) => id === runId)) return true;
    const rootStep = sourceAncestry.at(-2)?.lineage.step ?? source.stepId;
    return redoneSince.get(sourceAncestry.at(-1)?.id ?? source.runId)?.includes(rootStep) === false;
  };
}
