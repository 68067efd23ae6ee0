// Runs a step's transfers a few at a time, and tries each again for as long as the storage is unavailable.
import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, RunchartError } from '../../../machines/errors.ts';
import type { Execution } from '../request.ts';

const maxParallelTransfers = 8;
const maxPauseMs = 5000;
const outageCodes: readonly ErrorCode[] = ['storage-unavailable', 'database-unavailable', 'engine-closed'];

/** For each call, this is the last reason for a wait that its log has given. */
const loggedReasons = new WeakMap<Execution, string>();

export async function untilAvailable<Result>(call: Execution, request: () => Promise<Result>): Promise<Result> {
  const { output } = call.host;
  const signal = call.host.signal();
  for (let pauseMs = 100; ; pauseMs = Math.min(pauseMs * 2, maxPauseMs)) {
    signal.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof RunchartError && outageCodes.includes(error.code))) throw error;
      if (loggedReasons.get(call) !== error.message) {
        if (!loggedReasons.has(call))
          output.warn(`The step "${call.request.step.id}" had to wait for its artifacts. ${error.message}`);
        output.log(`${error.message}. The transfer is tried again until it works.`);
        loggedReasons.set(call, error.message);
      }
    }
    await sleep(pauseMs, undefined, { signal });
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
