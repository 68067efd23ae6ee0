// An approval is for one run. A fork that would run a step after one asks for it again, and keeps the steps in between.
import { framesOf } from './blocks.ts';
import type { IndexedStep } from './chart-step.ts';
import { hasPassed, hasSettled, pending, type StepRecord } from './context.ts';
import { seedIn } from './contributions.ts';
import { downstreamOf } from './edges.ts';
import type { FrameSeed, Seed } from './events.ts';
import { childKey, rootFrame } from './frame.ts';
import type { ScopeTree } from './scope-tree.ts';
import { reopen } from './seed.ts';

interface Approval {
  gate: string;
  decision: string | null;
  /**
   * Whether the steps after the gate can be kept. They cannot if the gate is in an `each`, which keeps too little of its
   * items to ask again without running them, or in a block that the run could go past without an answer.
   */
  keepsLater: boolean;
}

export function withApprovalsAskedAgain(scopes: ScopeTree, kept: Seed, entry: string): Seed {
  const approvals = findSpentApprovals(scopes, kept, entry);
  // A step that must run again for one gate must not be kept for another, so the gates that keep nothing come last.
  return approvals
    .toSorted((a, b) => Number(b.keepsLater) - Number(a.keepsLater))
    .reduce((before, approval) => {
      const after = reopen(scopes, before, entry, [approval.gate]);
      return approval.keepsLater ? withLaterStepsHeld(scopes, before, after, approval) : after;
    }, kept);
}

export const takesApproval = ({ decisions, policy }: IndexedStep): boolean => Boolean(decisions ?? policy);

function wouldRun(seed: FrameSeed, { index, kind, handler }: IndexedStep): boolean {
  return !seed.hasFinishedSteps && !handler && kind !== 'terminal' && seed.steps[index]?.status === 'pending';
}

/** Finds the outermost steps whose work a fork keeps, and in or after which it would run a step. */
export function keptBeforeNewWork(scopes: ScopeTree, kept: Seed, entry: string): IndexedStep[] {
  const table = scopes.root.steps;
  return table.all.filter((step) => {
    const record = kept.steps[step.index] ?? pending;
    const isKept = !step.handler && (record.status === 'completed' || record.block !== undefined);
    return isKept && [...downstreamOf(table, entry, [step.id])].some((id) => wouldRun(kept, table.get(id)));
  });
}

/** Finds the approvals that the fork has kept, and after which it would run a step. */
function findSpentApprovals(scopes: ScopeTree, kept: Seed, entry: string): Approval[] {
  const inFrame = (frame: string, isFollowedOutside: boolean, keepsLater: boolean): Approval[] => {
    const seed = seedIn(kept, frame);
    if (!seed) return [];
    const table = scopes.of(frame).steps;

    return table.all.flatMap((step): Approval[] => {
      const gates = (step.block ? scopes.stepsWithin(step.id) : [step]).filter(takesApproval);
      if (gates.length === 0 || step.handler) return [];
      const record = seed.steps[step.index] ?? pending;
      const later = [...downstreamOf(table, frame === rootFrame ? entry : '', [step.id])].slice(1);
      const isFollowed = isFollowedOutside || later.some((id) => wouldRun(seed, table.get(id)));
      if (!step.block) {
        const decision = record.decision ?? record.route ?? null;
        const isSpent = isFollowed && record.status === 'completed' && decision !== 'rejected';
        return isSpent ? [{ gate: step.id, decision, keepsLater }] : [];
      }
      const isEach = step.block.type === 'each';
      if (isEach && isFollowed && record.block?.completed) {
        return gates.map(({ id }) => ({ gate: id, decision: null, keepsLater: false }));
      }
      const keepsInside = keepsLater && !isEach && !step.continueOnFail;
      return framesOf(record).flatMap((index) => inFrame(childKey(frame, step, index), isFollowed, keepsInside));
    });
  };
  return inFrame(rootFrame, false, true);
}

/** `after` has dropped all that follows the gate. This puts back what had run, to count once the gate is approved. */
function withLaterStepsHeld(scopes: ScopeTree, before: Seed, after: Seed, { gate, decision }: Approval): Seed {
  const frames = { ...after.frames };
  let keepsWork = false;

  const restoreFrames = (frame: string, step: IndexedStep, record: StepRecord): void => {
    for (const child of framesOf(record).map((index) => childKey(frame, step, index))) {
      const seed = seedIn(before, child);
      if (!seed) continue;
      frames[child] = seed;
      for (const block of scopes.of(child).steps.blocks)
        restoreFrames(child, block, seed.steps[block.index] ?? pending);
    }
  };
  const restore = (frame: string, seed: FrameSeed): FrameSeed => {
    const steps = scopes.of(frame).steps.all.map((step): StepRecord => {
      const record = seed.steps[step.index] ?? pending;
      const earlier = seedIn(before, frame)?.steps[step.index] ?? pending;
      const mustRun =
        step === scopes.holderOf(frame, gate) || step.handler || step.kind === 'terminal' || earlier.endedScope;
      if (mustRun || record.status !== 'pending') return record;
      keepsWork ||= hasPassed(earlier) || earlier.block !== undefined;
      restoreFrames(frame, step, earlier);
      return hasSettled(earlier) ? { ...earlier, heldFor: { ...earlier.heldFor, [gate]: decision } } : earlier;
    });
    return { ...seed, steps };
  };

  const root = restore(rootFrame, after);
  for (const [frame, seed] of Object.entries(after.frames ?? {})) {
    if (scopes.holderOf(frame, gate)) frames[frame] = restore(frame, seed);
  }
  return keepsWork ? { ...root, frames } : after;
}
