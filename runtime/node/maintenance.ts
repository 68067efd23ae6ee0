import type { Database } from '../../db/database.ts';
import { analyzeOutgrown, bytesWritten, tidy } from '../../db/upkeep.ts';
import type { Committer } from '../actor/committer.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { SingleFlight } from '../single-flight.ts';

const MiB = 2 ** 20;
const tidyEvery = { ms: 5 * 60_000, bytes: 128 * MiB };
const shutdownTidyBytes = 16 * MiB;

interface MaintenanceParts {
  database: Database;
  lifecycle: Lifecycle;
  committer: Pick<Committer, 'commits'>;
}

/** Keeps the database's statistics fresh. It also vacuums the embedded database and trims its write-ahead log. */
export class Maintenance {
  readonly #parts: MaintenanceParts;
  readonly #passes = new SingleFlight(() => this.#pass());
  #tidied: { at: number; bytes: number; commits: number } | undefined;
  #analyzedCommits = 0;

  constructor(parts: MaintenanceParts) {
    this.#parts = parts;
  }

  async start(): Promise<void> {
    await this.#recordTidy();
  }

  poll(): void {
    this.#passes.request().catch(this.#parts.lifecycle.warn);
  }

  /**
   * A command-line process exits before any pass runs, and PGlite forgets its count of dead rows when it closes. The
   * position in the write-ahead log is kept, so the process that takes it past a multiple of `shutdownTidyBytes` tidies.
   */
  async stop(): Promise<void> {
    await this.#passes.drained();
    if (!this.#tidied) return;
    if (
      Math.floor((await this.#bytesWritten()) / shutdownTidyBytes) ===
      Math.floor(this.#tidied.bytes / shutdownTidyBytes)
    )
      return;
    await analyzeOutgrown(this.#parts.database);
    await tidy(this.#parts.database);
  }

  async #pass(): Promise<void> {
    const { database, committer, lifecycle } = this.#parts;
    if (lifecycle.closing || !this.#tidied) return;
    if (committer.commits !== this.#analyzedCommits) {
      this.#analyzedCommits = committer.commits;
      await analyzeOutgrown(database);
    }
    const written = (await this.#bytesWritten()) - this.#tidied.bytes;
    const wasUsed = written > 0 || committer.commits !== this.#tidied.commits;
    if (written < tidyEvery.bytes && !(wasUsed && performance.now() - this.#tidied.at > tidyEvery.ms)) return;
    await tidy(database);
    await this.#recordTidy();
  }

  async #recordTidy(): Promise<void> {
    this.#tidied = { at: performance.now(), bytes: await this.#bytesWritten(), commits: this.#parts.committer.commits };
  }

  /** A PostgreSQL server manages its own write-ahead log, so this gives 0 for one. */
  async #bytesWritten(): Promise<number> {
    return this.#parts.database.exclusive ? bytesWritten(this.#parts.database) : 0;
  }
}
