import { messageOf } from '../machines/errors.ts';
import { driverError, isOutage, type RecentOutages } from './database.ts';

const maxEntries = 100;
/** Drizzle reports every error with these words and the statement, and leaves the driver's message out. */
const drizzlePrefix = 'Failed query: ';

/** Remembers the latest outages of one database. */
export class OutageLog implements RecentOutages {
  readonly #byMessage = new Map<string, { error: unknown; at: number }>();

  /** Records the error if it is an outage, and throws it again. */
  readonly rethrow = (error: unknown): never => {
    if (isOutage(error)) {
      const message = messageOf(driverError(error));
      this.#byMessage.delete(message);
      this.#byMessage.set(message, { error: driverError(error), at: performance.now() });
      const [oldest = ''] = this.#byMessage.keys();
      if (this.#byMessage.size > maxEntries) this.#byMessage.delete(oldest);
    }
    throw error;
  };

  causeOf(failure: string, since: number): unknown {
    for (const [message, { error, at }] of [...this.#byMessage].reverse()) {
      if (at >= since && (failure.includes(drizzlePrefix) || (message !== '' && failure.includes(message))))
        return error;
    }
    return undefined;
  }
}
