import type { Logger } from 'pino';
import { asRefusal } from './refusals.ts';

/** Tells the parts of an engine whether it is closing, and logs the failures of their background work. */
export class Lifecycle {
  closing = false;
  /** The engine starts no new step, and is about to close. It still answers its callers. */
  draining = false;
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Logs a failure of work that nobody waits for, and that the next poll would do again. */
  readonly warn = (error: unknown): void => {
    if (!this.closing) this.#logger.warn({ err: asRefusal(error) }, 'background work failed');
  };
}
