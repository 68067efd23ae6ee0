// An outage of the database is not a step's fault, and must not cost it an attempt.
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage, isTimeout, mayHaveCommitted } from '../../db/database.ts';

const firstPauseMs = 200;
const maxPauseMs = 10_000;
/** A statement that takes too long this often is too slow, however well the database is. */
const maxTimeouts = 10;

/** Does the work again until the database is back. It throws if the work may have been stored, or `signal` aborts. */
export async function retryDuringOutage<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || mayHaveCommitted(error)) throw error;
      await sleep(firstPauseMs, undefined, { signal });
    }
  }
}

/** Paces the repeats of a body that fails because of outages. */
export class OutagePauses {
  #nextPauseMs = firstPauseMs;
  #timeouts = 0;

  /** Waits longer each time, or until `signal` aborts. It gives false at once if the body should not be called again. */
  async pauseAfter(outage: unknown, signal: AbortSignal): Promise<boolean> {
    if (isTimeout(outage) && ++this.#timeouts >= maxTimeouts) return false;
    await sleep(this.#nextPauseMs, undefined, { signal }).catch(() => {});
    this.#nextPauseMs = Math.min(2 * this.#nextPauseMs, maxPauseMs);
    return true;
  }
}
