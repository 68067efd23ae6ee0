import type { PipelineStep, StepTrigger } from './template/model.ts';

/** A line in a diagram, from a step to one that waits for it. */
export interface Arrow {
  from: string;
  to: string;
  /** The route that `from` must choose. */
  route?: string;
}

/** A template's arrows, each once. */
export function arrowsOf(steps: readonly PipelineStep[]): Arrow[] {
  const triggerIds = steps.filter(({ kind }) => kind === 'trigger').map(({ id }) => id);
  const arrows = steps.flatMap((step) =>
    edgesOf(step, triggerIds).flatMap(({ sourceStepIds, routeKey }) =>
      sourceStepIds.map((from, index) => ({ from, to: step.id, route: index === 0 ? routeKey : undefined })),
    ),
  );
  return [...new Map(arrows.map((arrow) => [JSON.stringify(arrow), arrow])).values()];
}

function edgesOf({ kind, triggers, waitForStepIds }: PipelineStep, triggerIds: string[]): StepTrigger[] {
  const edges = waitForStepIds ? [{ sourceStepIds: waitForStepIds }] : triggers;
  const hasSource = edges.some(({ sourceStepIds }) => sourceStepIds.length > 0);
  return hasSource || kind === 'trigger' ? edges : [{ sourceStepIds: triggerIds }];
}
