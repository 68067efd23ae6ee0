import type { PipelineStep, StepTrigger } from './template/model.ts';

/** An arrow is a line in a diagram, from a step to a step that waits for it. */
export interface Arrow {
  from: string;
  to: string;
  /** `from` must choose this route for `to` to run. */
  route?: string;
}

/** Returns a template's arrows, without duplicates. */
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
