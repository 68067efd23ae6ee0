import { type IndexedStep, inspectsFiles } from './chart-step.ts';
import { hasSettled, pending } from './context.ts';
import { seedIn } from './contributions.ts';
import type { Seed } from './events.ts';
import { frameIn, type RunSnapshot, rootFrame, scopeNumberOf } from './frame.ts';
import { usesWorkers } from './pins.ts';
import type { ScopeTree } from './scope-tree.ts';

/**
 * Returns the steps that a retry or a fork would keep although the steps after them can no longer see their files. That
 * is so for a retry if their worker was lost, and always for a fork, which gets no copy of a worker's folder.
 */
export function stepsWithLostFiles(
  scopes: ScopeTree,
  original: RunSnapshot,
  kept: Seed,
  purpose: 'retry' | 'fork',
): string[] {
  if (!usesWorkers(original) || !scopes.steps.some(({ placement }) => placement)) return [];
  return [rootFrame, ...Object.keys(kept.frames ?? {})].flatMap((frame) => {
    if (purpose === 'retry' && !frameIn(original, frame)?.context.lostFiles) return [];
    const usesFolder = (step: IndexedStep): boolean =>
      step.placement?.scope === scopeNumberOf(frame) && (step.executesOnWorker ?? inspectsFiles(step));
    const steps = scopes
      .of(frame)
      .steps.all.filter(({ id }) => scopes.stepsWithin(id).some(usesFolder))
      .map(({ id, index }) => ({ id, record: seedIn(kept, frame)?.steps[index] ?? pending }));
    if (steps.every(({ record }) => hasSettled(record))) return [];
    return steps.flatMap(({ id, record }) =>
      record.status === 'completed' || record.tolerated || record.block ? id : [],
    );
  });
}
