import { FairQueue } from '../fair-queue.ts';

/** Handling a run takes about ten times its stored size in memory. A run that is larger than this is handled alone. */
const budgetBytes = 16 * 2 ** 20;
/** Each read is charged at least this much, which also bounds how many there are at once. */
const minReadBytes = 128 * 1024;

/**
 * Bounds how much a node has read from the database and not yet committed, however many runs are woken at once.
 * Workspaces take turns.
 */
export class ReadBudget {
  readonly #waiting = new FairQueue<{ bytes: number; start(): void }>();
  #next: { bytes: number; start(): void } | undefined;
  #used = 0;

  /**
   * Reads within the budget. `query` must leave out what it found if that has more than `maxBytes`, and is then called
   * again once there is room for it. The caller must call `release` when it no longer holds what was read.
   */
  async read<Found extends { bytes: number } | undefined>(
    workspace: string,
    query: (maxBytes: number) => Promise<Found>,
  ): Promise<{ found: Found; release(): void }> {
    for (let bytes = minReadBytes; ; ) {
      const release = await this.#reserve(workspace, bytes);
      const found = await query(bytes).catch((error) => {
        release();
        throw error;
      });
      if (!found || found.bytes <= bytes) return { found, release };
      release();
      // The margin is for mail that arrives before the next read.
      bytes = Math.ceil(found.bytes * 1.25);
    }
  }

  async #reserve(workspace: string, bytes: number): Promise<() => void> {
    await new Promise<void>((start) => {
      this.#waiting.add(workspace, { bytes, start });
      this.#admit();
    });
    let held = bytes;
    return () => {
      this.#used -= held;
      held = 0;
      this.#admit();
    };
  }

  #admit(): void {
    for (this.#next ??= this.#waiting.take(); this.#next; this.#next = this.#waiting.take()) {
      if (this.#used > 0 && this.#used + this.#next.bytes > budgetBytes) return;
      this.#used += this.#next.bytes;
      this.#next.start();
    }
  }
}
