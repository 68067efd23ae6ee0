// Runs a step's transfers a few at a time, and tries each again for as long as the storage is unavailable.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, RunchartError } from '../../../machines/errors.ts';
import type { Execution } from '../request.ts';

const maxParallelTransfers = 8;
const maxPauseMs = 5000;
const outageCodes: readonly ErrorCode[] = ['storage-unavailable', 'database-unavailable', 'busy', 'engine-closed'];

/** Makes a request to the storage, and repeats it until there is no outage or the call is stopped. */
export type UntilAvailable = <Result>(request: () => Promise<Result>) => Promise<Result>;

/** From the first outage until `work` has ended, the call lends its slot, so that steps which need no storage go on. */
export async function withTransfers<Result>(
  { host, request: { step } }: Execution,
  work: (untilAvailable: UntilAvailable) => Promise<Result>,
): Promise<Result> {
  const signal = host.signal();
  const reasons = new Set<string>();
  let reclaimSlot: (() => Promise<void>) | undefined;
  // Each transfer listens to the signal, and Node would take that many listeners for a leak.
  setMaxListeners(0, signal);

  const noteOutage = (reason: string): void => {
    if (reasons.size === 0) {
      host.output.warn(`The step "${step.id}" had to wait for the storage of artifacts. ${reason}`);
      reclaimSlot = host.lendSlot?.();
    }
    if (!reasons.has(reason)) host.output.log(`${reason}. The transfer is tried again until it works.`);
    reasons.add(reason);
  };
  const untilAvailable: UntilAvailable = async (request) => {
    for (let pauseMs = 100; ; pauseMs = Math.min(pauseMs * 2, maxPauseMs)) {
      signal.throwIfAborted();
      try {
        return await request();
      } catch (error) {
        if (!(error instanceof RunchartError && outageCodes.includes(error.code))) throw error;
        noteOutage(error.message);
      }
      await sleep(pauseMs, undefined, { signal });
    }
  };
  try {
    return await work(untilAvailable);
  } finally {
    await reclaimSlot?.();
  }
}

/** After a failure no more items are begun. It is thrown once those in progress have ended, so none outlasts the call. */
export async function forEachInParallel<Item>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<void>,
): Promise<void> {
  const entries = items.entries();
  const errors: unknown[] = [];
  const workOff = async (): Promise<void> => {
    for (const [index, item] of entries) {
      if (errors.length > 0) return;
      await work(item, index).catch((error) => errors.push(error));
    }
  };
  await Promise.all(Array.from({ length: maxParallelTransfers }, workOff));
  if (errors.length > 0) throw errors[0];
}
