import { use, useState } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { hasCode } from '../client/refusal.ts';
import { get } from '../client/request.ts';
import { useSource } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import { WaitingRuns } from './waiting-runs.ts';

/** This maps a run's id to its parent's id, or to null if it has no parent. */
type Parents = ReadonlyMap<string, string | null>;

const retryMs = 5000;

/**
 * Gives the ids of the runs at any depth below this one that wait for an answer, oldest first. A listed run names only
 * its parent, so its further ancestors are read one at a time. Each is read once, because a run's parent never changes.
 */
export function useWaitingDescendants(runId: string, hasChildren: boolean): string[] {
  const waiting = use(WaitingRuns).value?.items.toReversed() ?? [];
  const [parents, setParents] = useState<Parents>(new Map());
  const ends = waiting.map((run) => (run.id === runId ? null : followParents(run.parentPipelineRunId, runId, parents)));
  const unreadId = hasChildren ? ends.find((id) => id !== null && id !== runId) : undefined;
  useSource(
    unreadId ?? '',
    async (signal) => {
      if (!unreadId) return;
      const parentId = await fetchParentId(unreadId, signal);
      setParents((before) => new Map(before).set(unreadId, parentId));
    },
    retryMs,
  );
  return waiting.flatMap(({ id }, index) => (ends[index] === runId ? id : []));
}

/** Follows parents up to the target, or to the first run whose parent is not known. It gives null if it meets neither. */
function followParents(id: string | null, targetId: string, parents: Parents): string | null {
  const parentId = id === null || id === targetId ? undefined : parents.get(id);
  return parentId === undefined ? id : followParents(parentId, targetId, parents);
}

async function fetchParentId(id: string, signal: AbortSignal): Promise<string | null> {
  try {
    return (await get<PipelineRunSummary>(path`runs/${id}`, signal)).parentPipelineRunId;
  } catch (error) {
    if (hasCode(error, 'not-found')) return null;
    throw error;
  }
}
