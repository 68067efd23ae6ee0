import { readdir, stat } from 'node:fs/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Database } from '../../db/database.ts';
import { deleteExpiredRuns, findStoredIds, idAt, listWorkspaces } from '../../db/retention.ts';
import { removeFolder } from '../contract/remove-folder.ts';
import { runFolder } from '../folders.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { isRunId } from '../names.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';

const dayMs = 86_400_000;
const everyMs = 10 * 60_000;
/** Runs to a transaction, during which the embedded database serves nobody else. */
const batch = 20;

interface RetentionParts {
  database: Database;
  settings: Settings;
  lifecycle: Lifecycle;
}

/** Deletes the runs that ended more than `retentionDays` ago. */
export class Retention {
  readonly #parts: RetentionParts;
  readonly #passes = new SingleFlight(() => this.#pass());
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: RetentionParts) {
    this.#parts = parts;
  }

  start(): void {
    const { settings, lifecycle } = this.#parts;
    // An engine that keeps to its own runs has no say over the others.
    if (settings.retentionDays === undefined || settings.moves !== 'all') return;
    const pass = (): void => void this.#passes.request().catch(lifecycle.warn);
    this.#timer = setInterval(pass, Math.min(everyMs, Math.max(settings.retentionDays * dayMs, 1000)));
    pass();
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#passes.drained();
  }

  async #pass(): Promise<void> {
    const { settings, database } = this.#parts;
    const { retentionDays = Number.POSITIVE_INFINITY, clock, logger } = settings;
    const cutoff = new Date(Math.max(0, clock.now() - retentionDays * dayMs));
    const workspaces = await listWorkspaces(database.orm);
    for (const workspace of workspaces) {
      const count = await this.#deleteRuns(workspace, cutoff);
      if (count > 0) logger.info({ workspace, count }, 'deleted runs that were past retentionDays');
    }
    await this.#deleteStrayFolders(workspaces, cutoff);
  }

  async #deleteRuns(workspace: string, cutoff: Date): Promise<number> {
    let count = 0;
    let after: string | undefined;
    while (!this.#parts.lifecycle.closing) {
      const query = { cutoff, after, limit: batch };
      const ids = await this.#parts.database.transaction((orm) => deleteExpiredRuns(orm, workspace, query));
      for (const id of ids) await this.#deleteFolder(id);
      count += ids.length;
      after = ids.at(-1);
      if (ids.length < batch) break;
      await yieldToEventLoop();
    }
    return count;
  }

  /** A folder outlasts its run when another node deleted that, or this one died halfway. */
  async #deleteStrayFolders(workspaces: string[], cutoff: Date): Promise<void> {
    const { settings, database } = this.#parts;
    const names = await readdir(runFolder(settings.home, '')).catch(() => []);
    const bound = idAt(cutoff);
    const old = names.filter((name) => isRunId(name) && name < bound);
    while (old.length > 0 && !this.#parts.lifecycle.closing) {
      const ids = old.splice(0, 500);
      const stored = await findStoredIds(database.orm, workspaces, ids);
      for (const id of ids.filter((each) => !stored.has(each))) {
        const found = await stat(runFolder(settings.home, id)).catch(() => undefined);
        if (found && found.mtime < cutoff) await this.#deleteFolder(id);
      }
    }
  }

  /** One that cannot be deleted must not keep the rest. */
  #deleteFolder(id: string): Promise<void> {
    return removeFolder(runFolder(this.#parts.settings.home, id)).catch(this.#parts.lifecycle.warn);
  }
}
