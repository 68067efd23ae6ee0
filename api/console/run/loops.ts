// What the parts of a run's page know about the items and rounds of its loops.
import type { FailureCount, LoopItem } from '../../../machines/attempt.ts';
import { blocksAround, loopProgressText, type PipelineRunStep } from '../../../machines/run.ts';
import type { Page } from '../client/request.ts';
import { type RunView, stepHref } from './run-view.ts';

/** This is what `GET /v1/runs/:id/items` gives. */
export interface ItemList extends Page<LoopItem> {
  total: number;
  failures: FailureCount[];
}

export function isLoop({ block }: PipelineRunStep): boolean {
  return block !== undefined && block.type !== 'steps';
}

/** Returns the step itself if it is a loop, and otherwise the nearest loop around it. */
export function nearestLoop(steps: readonly PipelineRunStep[], step: PipelineRunStep): PipelineRunStep | undefined {
  return [step, ...blocksAround(steps, step)].find(isLoop);
}

export function nounOf({ block }: PipelineRunStep): 'round' | 'item' {
  return block?.type === 'repeat' ? 'round' : 'item';
}

/** Counts the failed items or rounds of a loop, or with `stepId` those that failed at that step. */
export function countFailed(failures: readonly FailureCount[], loopId: string, stepId?: string): number {
  return failures
    .filter((each) => each.blockId === loopId && (stepId === undefined || each.stepId === stepId))
    .reduce((sum, { count }) => sum + count, 0);
}

/**
 * Says how far a loop has got. Its own count has only the failures that it tolerated, so the server's list is used where
 * that can be: at the present, and for a loop that is in no other.
 */
export function progressOf({ shown, failures }: Pick<RunView, 'shown' | 'failures'>, step: PipelineRunStep): Progress {
  const { block } = step;
  const listed = blocksAround(shown.steps, step).some(isLoop) ? 0 : countFailed(failures, step.id);
  if (block?.type === 'each') {
    const failed = Math.max(block.failed, listed);
    const text = loopProgressText({ ...step, block: { ...block, failed } });
    return { text, failed, done: block.completed, total: block.total };
  }
  const text = loopProgressText(step);
  return { text: text && listed > 0 ? `${text}, ${listed} failed` : text, failed: listed, done: 0, total: 0 };
}

export interface Progress {
  /** This is empty for a step that is no loop, and before a loop begins. */
  text: string;
  failed: number;
  done: number;
  total: number;
}

/** The link to a failed item leads to the step that failed in it. */
export function itemHref({ blockId, address, failedStep }: LoopItem): string {
  return failedStep ? stepHref(failedStep.id, failedStep.address) : stepHref(blockId, address);
}
