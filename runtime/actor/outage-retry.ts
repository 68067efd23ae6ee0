// An outage of the database is not a step's fault, and must not cost it an attempt.
import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage, isTimeout, mayHaveCommitted, type RecentOutages } from '../../db/database.ts';
import type { AttemptResult } from '../core/attempt-result.ts';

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

interface RepeatableCall {
  outages: RecentOutages;
  execute(): Promise<AttemptResult>;
  signal(): AbortSignal;
  /** Resolves when the body may be called again, or gives false if it never may. */
  beforeRepeat(outage: unknown): Promise<boolean>;
}

/**
 * Calls a body again for as long as it fails because of an outage. The outage is recognized in the failure's text,
 * because a body may catch the error and report it in its own words, and may have other databases that fail alike.
 */
export async function repeatAfterOutages(call: RepeatableCall): Promise<AttemptResult> {
  let timeouts = 0;
  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, maxPauseMs)) {
    const startedAt = performance.now();
    const result = await call.execute();
    const outage = result.type === 'step.failed' && call.outages.causeOf(result.error, startedAt);
    if (!outage || (isTimeout(outage) && ++timeouts >= maxTimeouts)) return result;
    await sleep(pauseMs, undefined, { signal: call.signal() }).catch(() => {});
    if (!(await call.beforeRepeat(outage))) return result;
  }
}
