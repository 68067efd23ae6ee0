import { commitAll } from '../../db/commit.ts';
import { type Database, isOutage } from '../../db/database.ts';
import type { Commit, RunKey } from '../../machines/commit.ts';
import { FairQueue } from '../fair-queue.ts';

interface Entry {
  runId: string;
  commit: Commit;
  bytes: number;
  resolve(stored: boolean): void;
  reject(error: unknown): void;
}

// A few small batches in flight keep both sides busy: this process takes turns for some runs while the database
// writes for others. One large batch would have them wait for each other.
const fullBatch = 64;
const maxInFlight = 3;
/** A batch ends with the commit that reaches either of these. */
const maxBatch = { commits: 512, bytes: 4 * 2 ** 20 };

/** Gathers the commits of all runs into shared statements, so that many steps cost one round trip and one sync. */
export class Committer {
  /** How many commits have been asked for. */
  commits = 0;
  /** If the latest statement met an outage, this is when, on the monotonic clock. */
  failedAt: number | undefined;
  readonly #database: Database;
  readonly #onOutbox: () => void;
  readonly #waiting = new FairQueue<Entry>();
  #inFlight = 0;
  #scheduled = false;

  constructor(database: Database, onOutbox: () => void) {
    this.#onOutbox = onOutbox;
    this.#database = database;
  }

  /** Gives false if the run's version has changed. If it rejects with an outage, the commit may or may not be stored. */
  commit({ workspace, id: runId }: RunKey, commit: Commit, bytes: number): Promise<boolean> {
    this.commits++;
    return new Promise((resolve, reject) => {
      this.#waiting.add(workspace, { runId, commit, bytes, resolve, reject });
      if (this.#waiting.size >= fullBatch && !this.#database.exclusive) this.#flush();
      else this.#flushSoon();
    });
  }

  /** Flushes at the next tick, by when every actor of this round has taken its turn. */
  #flushSoon(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    process.nextTick(() => {
      this.#scheduled = false;
      this.#flush();
    });
  }

  #flush(): void {
    if (this.#waiting.size === 0 || this.#inFlight >= (this.#database.exclusive ? 1 : maxInFlight)) return;
    const batch: Entry[] = [];
    for (let bytes = 0; this.#waiting.size > 0 && batch.length < maxBatch.commits && bytes < maxBatch.bytes; ) {
      const entry = this.#waiting.take() as Entry;
      batch.push(entry);
      bytes += entry.bytes;
    }
    this.#inFlight++;
    void this.#write(batch).then(() => {
      this.#inFlight--;
      this.#flush();
    });
  }

  async #write(batch: Entry[]): Promise<void> {
    try {
      const stored = await commitAll(
        this.#database,
        batch.map(({ commit }) => commit),
        this.#onOutbox,
      );
      this.failedAt = undefined;
      for (const { runId, resolve } of batch) resolve(stored.has(runId));
    } catch (error) {
      if (isOutage(error)) this.failedAt = performance.now();
      if (batch.length === 1 || isOutage(error)) {
        for (const { reject } of batch) reject(error);
        return;
      }
      // The database refused one run's commit. Halving the batch finds that one, and lets the others through.
      await this.#write(batch.slice(0, batch.length >> 1));
      await this.#write(batch.slice(batch.length >> 1));
    }
  }
}
