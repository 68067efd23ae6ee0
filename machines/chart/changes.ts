import type { StepRecord } from './context.ts';
import { pending } from './context.ts';
import type { FrameSnapshot, RunSnapshot, StepInstance } from './frame.ts';
import { rootFrame } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';

/** A step whose record differs between two snapshots. In a snapshot that lacks its frame, it counts as pending. */
export interface StepChange extends StepInstance {
  earlier: StepRecord;
}

export function changedSteps(scopes: ScopeTree, before: RunSnapshot, after: RunSnapshot): StepChange[] {
  const changes: StepChange[] = [];
  const compare = (frame: string, from: FrameSnapshot | undefined, to: FrameSnapshot | undefined): void => {
    if (from?.context.steps === to?.context.steps) return;
    for (const step of scopes.of(frame).steps.all) {
      const earlier = from?.context.steps[step.index] ?? pending;
      const record = to?.context.steps[step.index] ?? pending;
      if (earlier !== record) changes.push({ frame, step, earlier, record });
    }
  };
  compare(rootFrame, before, after);
  for (const [key, frame] of before.frames) if (!after.frames.has(key)) compare(key, frame, undefined);
  for (const [key, frame] of after.frames) compare(key, before.frames.get(key), frame);
  return changes;
}
