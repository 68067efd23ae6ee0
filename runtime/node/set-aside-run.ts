import { findRun } from '../../db/runs.ts';
import { deleteSignals, findOpenWork, noteSetAside } from '../../db/set-aside.ts';
import type { RunKey } from '../../machines/commit.ts';
import { hasEnded } from '../../machines/run.ts';
import type { Committer } from '../actor/committer.ts';
import { CommitPlan } from '../core/commit-plan.ts';
import type { Signal } from '../core/messages.ts';
import { blankSnapshot, setAsideEvent } from '../core/set-aside.ts';
import { Turn } from '../core/turn.ts';
import { identityOf, type RunStore } from '../run.ts';
import type { Settings } from '../settings.ts';
import type { Watchers } from './watchers.ts';

interface SetAsideParts extends RunStore {
  settings: Settings;
  committer: Committer;
  watchers: Watchers;
}

/**
 * Fails a run without loading it. The journal gets an ordinary last entry, so a retry, which does load the run, finds
 * it whole. Its parent, children, tasks and listeners hear of its end as they would of any other.
 */
export async function setAsideRun(parts: SetAsideParts, key: RunKey, reason: string): Promise<void> {
  const { database, catalog, settings, committer, watchers } = parts;
  const stored = await findRun(database, key, { maxBytes: 0 });
  if (!stored || stored.leaseHolds) return;
  if (!hasEnded(stored.status)) {
    const identity = await identityOf(catalog, key, stored);
    const { chart } = identity.template;
    const { version, owner, seq, logSeq } = stored;
    const snapshot = blankSnapshot(chart, stored);
    const turn = new Turn(
      { identity, snapshot, status: 'queued', version, owner, seq, logSeq, replayCost: 0 },
      { ...settings, now: settings.clock.now() },
    );
    const advice = 'Its input, state and steps are kept but not shown. Retry it on a node with more memory';
    turn.apply(setAsideEvent(chart, `${reason}. ${advice}`));
    const plan = new CommitPlan(turn, null);
    // The stand-in must not replace the run's checkpoint.
    for (const row of plan.commit.updated ?? []) row.checkpoint = undefined;
    const { waits, taskIds, childIds } = await findOpenWork(database, key);
    const message = JSON.stringify({ type: 'parentLeft' } satisfies Signal);
    for (const wait of waits) plan.add('waitsEnded', wait);
    for (const id of taskIds) plan.add('tasksClosed', { id, status: 'cancelled' });
    for (const recipient of childIds) plan.add('sent', { recipient, message });
    await noteSetAside(database, key, version);
    if (!(await committer.commit(key, plan.commit, plan.bytes))) return;
    settings.logger.error({ workspace: key.workspace, runId: key.id, reason }, 'a run was set aside');
    watchers.changed(key.id);
  }
  await deleteSignals(database, key);
}
