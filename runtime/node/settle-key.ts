import {
  type ConcurrencyKey,
  findKeyHolder,
  findKeyWaiters,
  findNewWaiters,
  isWithin,
  type KeyedRun,
  lockKey,
  setKeyWait,
} from '../../db/concurrency-keys.ts';
import type { Orm } from '../../db/database.ts';
import { sendMessages } from '../../db/inbox.ts';
import type { Signal } from '../core/messages.ts';

export interface KeySettlement {
  /** This run has just been given the key. It is still queued, until `maxParallelRuns` lets it go ahead. */
  newHolder: KeyedRun | undefined;
  /** These runs have a new signal in their inboxes. */
  signalled: string[];
}

/**
 * Applies the `onConflict` policy of each run that has newly asked for a key, and gives a free key to the oldest run
 * that waits for it. Call it in a transaction. It works from the rows alone, so any node can do it after a crash.
 */
export async function settleKey(orm: Orm, key: ConcurrencyKey): Promise<KeySettlement> {
  await lockKey(orm, key);
  const holder = await findKeyHolder(orm, key);
  const arrivals = await findNewWaiters(orm, key);
  // Only a `cancel` concerns the waiters behind the first.
  let waiters = await findKeyWaiters(orm, key, arrivals.some(({ keyWait }) => keyWait === 'cancel') ? undefined : 1);
  const signals = new Map<string, Signal>();

  for (const arrival of arrivals) {
    const error = await refusalOf(orm, key, arrival, holder ?? waiters[0]);
    if (error) {
      signals.set(arrival.id, { type: 'refused', error });
      continue;
    }
    if (arrival.keyWait === 'cancel') {
      for (const { id } of holder ? [holder, ...waiters] : waiters) signals.set(id, { type: 'superseded' });
      waiters = [];
    }
    waiters.push(arrival);
  }

  const signalled = [...signals.keys()];
  const newHolder = holder ? undefined : waiters[0];
  await sendMessages(
    orm,
    key.workspace,
    [...signals].map(([runId, message]) => ({ runId, message })),
  );
  await setKeyWait(
    orm,
    key,
    signalled.filter((id) => id !== holder?.id),
    'dropped',
  );
  await setKeyWait(
    orm,
    key,
    arrivals.map(({ id }) => id).filter((id) => !signals.has(id)),
    'waiting',
  );
  if (newHolder) await setKeyWait(orm, key, [newHolder.id], null);
  return { newHolder, signalled };
}

/** Says why a child run cannot wait behind the run `ahead`. Its parent needs its result, so it fails and is not skipped. */
async function refusalOf(
  orm: Orm,
  { workspace }: ConcurrencyKey,
  { parentId, keyWait }: KeyedRun,
  ahead: KeyedRun | undefined,
): Promise<string | undefined> {
  if (!ahead || parentId === null) return undefined;
  const held = `Its concurrency key is held by the run ${ahead.id}`;
  if (keyWait === 'skip') return `${held}, and its onConflict is "skip"`;
  if (!(await isWithin(orm, workspace, parentId, ahead.id))) return undefined;
  return `${held}, which is waiting for this one. Give the two templates different keys or groups`;
}
