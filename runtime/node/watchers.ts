import type { Database } from '../../db/database.ts';
import { isOutage } from '../../db/database.ts';
import { versionsOf } from '../../db/runs.ts';
import type { RunKey } from '../../machines/commit.ts';
import { hasEnded } from '../../machines/run.ts';
import type { ActorRegistry } from '../actor/registry.ts';
import type { Run } from '../core/run.ts';
import { engineClosed } from '../refusals.ts';
import { requireRun } from '../run.ts';
import type { Catalog } from '../templates/catalog.ts';

interface Watcher {
  key: RunKey;
  /** This is the latest version of the run that the watcher has seen. */
  version: number;
  /** Reports a change. The run is given if this node committed it, and otherwise it must be read. */
  signal(run?: Run): void;
}

interface WatchersParts {
  database: Database;
  catalog: Catalog;
  actors: ActorRegistry;
}

/** Tells callers of each change to a run, whichever node makes it. */
export class Watchers {
  readonly #parts: WatchersParts;
  readonly #byRun = new Map<string, Set<Watcher>>();
  /** A caller that answers a run often waits for it next. A completed run cannot change, so it is cached for a moment. */
  readonly #justCompleted = new Map<string, Run>();
  /** This is the work that follows from a run's last commit, while it is under way on this node. */
  readonly #effects = new Map<string, Promise<void>>();
  #closed = false;

  constructor(parts: WatchersParts) {
    this.#parts = parts;
  }

  /** Gives the run now, and then after each commit that is `wanted`. It waits through a database outage. */
  async *follow(key: RunKey, abort?: AbortSignal, wanted: (run: Run) => boolean = () => true): AsyncGenerator<Run> {
    const completed = this.#justCompleted.get(key.id);
    let latest = completed?.identity.workspace === key.workspace ? completed : this.#parts.actors.current(key);
    let signalled = true;
    let wake = (): void => {};
    const watcher: Watcher = {
      key,
      version: -1,
      signal(run) {
        if (run && !wanted(run)) {
          watcher.version = run.version;
          return;
        }
        latest = run;
        signalled = true;
        wake();
      },
    };
    const onAbort = (): void => watcher.signal();
    const watchers = this.#byRun.get(key.id) ?? new Set();
    this.#byRun.set(key.id, watchers.add(watcher));
    abort?.addEventListener('abort', onAbort);
    try {
      for (;;) {
        if (!signalled)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        abort?.throwIfAborted();
        const known = latest;
        latest = undefined;
        signalled = false;
        const run = known ?? (await this.#read(key, watcher.version >= 0));
        if (!run || run.version <= watcher.version) continue;
        watcher.version = run.version;
        if (hasEnded(run.status) && this.#effects.has(key.id)) await this.#effects.get(key.id);
        if (wanted(run)) yield run;
      }
    } finally {
      abort?.removeEventListener('abort', onAbort);
      watchers.delete(watcher);
      if (watchers.size === 0) this.#byRun.delete(key.id);
    }
  }

  /** A caller who begins to follow a run just after its end still hears of that only once these effects are done. */
  holdEndUntil(id: string, effects: Promise<void>): Promise<void> {
    const held = effects.finally(() => {
      if (this.#effects.get(id) === held) this.#effects.delete(id);
    });
    this.#effects.set(id, held);
    return held;
  }

  changed(id: string, run?: Run): void {
    if (run?.status === 'completed') {
      if (this.#justCompleted.size === 0) setImmediate(() => this.#justCompleted.clear());
      this.#justCompleted.set(id, run);
    } else this.#justCompleted.delete(id);
    for (const watcher of this.#byRun.get(id) ?? []) watcher.signal(run);
  }

  /** Catches up on changes whose notice was lost. */
  async poll(): Promise<void> {
    const watchers = [...this.#byRun.values()]
      .flatMap((set) => [...set])
      .filter(({ key }) => !this.#parts.actors.current(key));
    if (watchers.length === 0) return;
    const found = await versionsOf(
      this.#parts.database,
      watchers.map(({ key }) => key),
    );
    const versions = new Map(found.map(({ id, version }) => [id, version]));
    for (const watcher of watchers) if (versions.get(watcher.key.id) !== watcher.version) watcher.signal();
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#byRun.keys()) this.changed(id);
  }

  async #read(key: RunKey, toleratesOutage: boolean): Promise<Run | undefined> {
    if (this.#closed) throw engineClosed();
    try {
      return await requireRun(this.#parts, key);
    } catch (error) {
      if (this.#closed) throw engineClosed();
      if (toleratesOutage && isOutage(error)) return undefined;
      throw error;
    }
  }
}
