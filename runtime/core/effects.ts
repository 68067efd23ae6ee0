import { unclaimed } from '../../machines/commit.ts';
import { concurrencyKeyOf } from '../../machines/concurrency-key.ts';
import { hasEnded } from '../../machines/run.ts';
import type { CommitPlan } from './commit-plan.ts';
import type { Run } from './run.ts';

/**
 * Something for the node to do once a commit is stored. None of these is needed for a run to be correct: if the node
 * dies first, the poll finds the same work in the database.
 */
export type Effect =
  /** The run has bodies to execute, and this node has not taken it. */
  | { type: 'offerRun' }
  /** The template's queue has a new run, or a free place. */
  | { type: 'admitQueued'; templateId: string }
  /** A run with this concurrency key is new, or has ended. */
  | { type: 'settleKey'; key: string }
  /** Another run is new or has a signal. With `awaited`, callers hear of this commit only once that run has acted. */
  | { type: 'wakeRun'; id: string; awaited: boolean }
  /** A step has begun to wait for a task, which may have ended already. */
  | { type: 'deliverEndedTasks' }
  | { type: 'sendNotices' }
  | { type: 'runEnded' }
  | { type: 'runRetried' };

export function effectsOf({ after, commit, signals }: CommitPlan, before: Run): Effect[] {
  const { definition } = after.identity.template;
  const effects: Effect[] = [];
  if (after.owner === unclaimed) effects.push({ type: 'offerRun' });
  for (const { id, status, templateId, concurrencyKey } of commit.children ?? []) {
    if (concurrencyKey !== undefined) effects.push({ type: 'settleKey', key: concurrencyKey });
    else
      effects.push(status === 'queued' ? { type: 'admitQueued', templateId } : { type: 'wakeRun', id, awaited: false });
  }
  if (commit.waitsBegun?.some(({ kind }) => kind === 'task')) effects.push({ type: 'deliverEndedTasks' });
  if (commit.notices) effects.push({ type: 'sendNotices' });
  if (hasEnded(after.status) && !hasEnded(before.status)) {
    effects.push({ type: 'runEnded' });
    const key = concurrencyKeyOf(definition, after.snapshot.context);
    if (key !== undefined) effects.push({ type: 'settleKey', key });
    if (definition.maxParallelRuns !== undefined) effects.push({ type: 'admitQueued', templateId: definition.id });
  }
  if (hasEnded(before.status) && !hasEnded(after.status)) effects.push({ type: 'runRetried' });
  for (const { recipient, signal } of signals) {
    effects.push({ type: 'wakeRun', id: recipient, awaited: signal.type === 'parentLeft' });
  }
  return effects;
}
