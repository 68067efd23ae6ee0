import { type Clock, waitUntil } from './clock.ts';
import { timeOrderedId } from './time-ordered-id.ts';

/** While the system's clock is this close to the database's, it is used as it is. */
const toleranceMs = 100;
/** A timer looks at the clock this often, in case the clock has been corrected since the timer was set. */
const maxSleepMs = 60_000;

/**
 * The time of the database, which all nodes share. A node whose own clock is wrong would otherwise end other nodes'
 * sleeps early, time their steps out and delete runs that are not yet old. Between readings it counts on the monotonic
 * clock, so a jump of the system's clock changes nothing.
 */
export class DatabaseClock implements Clock {
  /** Adding this to `performance.now()` gives the database's time. */
  #offsetMs = Date.now() - performance.now();

  now(): number {
    const system = Date.now();
    const database = Math.floor(performance.now() + this.#offsetMs);
    return Math.abs(system - database) <= toleranceMs ? system : database;
  }

  at(time: number, callback: () => void): () => void {
    return waitUntil(() => this.now(), time, callback, maxSleepMs);
  }

  /** Takes a reading of the database's clock, which was asked for at `sentAt` on the monotonic clock and has just come. */
  observe(databaseTime: number, sentAt: number): void {
    // The reading was made at some point of the round trip. A slow one says little, and changes nothing that fits it.
    const min = databaseTime - performance.now();
    const max = databaseTime - sentAt;
    if (this.#offsetMs < min || this.#offsetMs > max + 1) this.#offsetMs = min;
  }
}

/** Runs are listed, and leave their queues, in the order of their ids. So the time in an id must be the shared one. */
export function newRunId(clock: Clock): string {
  return timeOrderedId(clock instanceof DatabaseClock ? clock.now() : Date.now());
}
