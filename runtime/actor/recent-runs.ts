import type { RunKey } from '../../machines/commit.ts';
import { hasEnded } from '../../machines/run.ts';
import type { Run } from '../core/run.ts';

/** A smaller run is about as quick to read again. */
const minRunBytes = 32 * 1024;
const maxTotalBytes = 32 * 2 ** 20;
const maxAgeMs = 30_000;

/**
 * Keeps the large runs that have just begun to wait. A run with thousands of children is woken as each one ends, and
 * would otherwise be read whole every time. A kept run counts only if its version is still the stored one.
 */
export class RecentRuns {
  /** The oldest comes first. */
  readonly #byId = new Map<string, { run: Run; bytes: number; keptAt: number }>();
  #bytes = 0;

  keep(run: Run, bytes: number): void {
    this.#delete(run.identity.id);
    if (bytes < minRunBytes || bytes > maxTotalBytes || hasEnded(run.status)) return;
    this.#byId.set(run.identity.id, { run, bytes, keptAt: performance.now() });
    this.#bytes += bytes;
    this.prune();
  }

  get({ workspace, id }: RunKey): Run | undefined {
    const run = this.#byId.get(id)?.run;
    return run?.identity.workspace === workspace ? run : undefined;
  }

  prune(): void {
    for (const [id, { keptAt }] of this.#byId) {
      if (this.#bytes <= maxTotalBytes && performance.now() - keptAt < maxAgeMs) return;
      this.#delete(id);
    }
  }

  #delete(id: string): void {
    this.#bytes -= this.#byId.get(id)?.bytes ?? 0;
    this.#byId.delete(id);
  }
}
