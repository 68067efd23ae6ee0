// A step's record names the upload of its latest attempt, and a block keeps those of the frames that have ended. So the
// snapshot alone says which artifacts count, and a retry or a fork keeps exactly those of the steps that it keeps.
import type { Upload } from '../artifact.ts';
import { framesOf } from './blocks.ts';
import { recordOf } from './context.ts';
import { childKey, frameIn, type RunSnapshot, rootFrame, type StepInstance } from './frame.ts';
import { indicesOf, resultAt } from './items.ts';
import type { ScopeTree } from './scope-tree.ts';

/** Returns the uploads of a frame's steps, in the order of the template and then of the items and rounds. */
export function uploadsIn(scopes: ScopeTree, run: RunSnapshot, frame = rootFrame): Upload[] {
  const snapshot = frameIn(run, frame);
  if (!snapshot) return [];
  return scopes
    .of(frame)
    .steps.all.flatMap((step) => uploadsOf(scopes, run, { frame, step, record: recordOf(snapshot.context, step) }));
}

function uploadsOf(scopes: ScopeTree, run: RunSnapshot, { frame, step, record }: StepInstance): Upload[] {
  if (record.upload) return [{ id: record.upload, stepId: step.id, indices: scopes.loopIndicesOf(frame) }];
  if (!record.block) return [];
  const { uploads = [], next } = record.block;
  const present = new Set(framesOf(record));
  const indices = [...new Set([...present, ...indicesOf(uploads)])].sort((a, b) => a - b);
  return indices.flatMap((index) => {
    const found = present.has(index)
      ? uploadsIn(scopes, run, childKey(frame, step, index))
      : (resultAt(uploads, index) ?? []);
    const isEarlierRound = step.block?.type === 'repeat' && index < next - 1;
    return isEarlierRound ? found.map((upload) => ({ ...upload, isEarlierRound })) : found;
  });
}

/**
 * Returns the uploads of a step, or of the steps in a block, as a frame sees them. Of a loop that the frame is in, it
 * sees its own item or round. Of any other loop it sees every item, or the last round.
 */
export function uploadsSeenFrom(scopes: ScopeTree, run: RunSnapshot, from: string, id: string): Upload[] {
  const frame = scopes.frameHolding(from, id);
  const step = scopes.holderOf(frame, id);
  const snapshot = frameIn(run, frame);
  if (!step || !snapshot) return [];
  const wanted = new Set(scopes.stepsWithin(id).map((each) => each.id));
  const uploads = uploadsOf(scopes, run, { frame, step, record: recordOf(snapshot.context, step) });
  return uploads.filter(({ stepId, isEarlierRound }) => wanted.has(stepId) && !isEarlierRound);
}
