import { readdir, stat } from 'node:fs/promises';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { deleteOldAuditEntries } from '../../db/audit.ts';
import type { Database } from '../../db/database.ts';
import {
  deleteExpiredRuns,
  findStoredIds,
  idAt,
  listTemplateRetentions,
  listWorkspaces,
  type RunScope,
} from '../../db/retention.ts';
import { removeFolder } from '../contract/remove-folder.ts';
import { runFolder } from '../folders.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { isRunId } from '../names.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';

const dayMs = 86_400_000;
const minIntervalMs = 1000;
const maxIntervalMs = 10 * 60_000;
/** One transaction deletes this many runs. The embedded database serves nobody else meanwhile. */
const batchSize = 20;
const auditBatchSize = 5000;

interface RetentionParts {
  database: Database;
  settings: Settings;
  lifecycle: Lifecycle;
  /** Called after each pass, to delete what belonged to runs that are gone. */
  onPass(): Promise<void>;
}

/**
 * Deletes the runs that ended more than `retentionDays` ago. A template's own value replaces the engine's.
 * It also deletes the audit entries that are older than `auditRetentionDays`.
 */
export class Retention {
  readonly #parts: RetentionParts;
  readonly #passes = new SingleFlight(() => this.#pass().then(this.#parts.onPass));
  #timer: { handle: NodeJS.Timeout; dueAt: number } | undefined;

  constructor(parts: RetentionParts) {
    this.#parts = parts;
  }

  /** Starts a pass now. Each pass sets the timer for the next. */
  poll(): void {
    const { settings, lifecycle } = this.#parts;
    // An engine that executes only its own runs must not delete the others.
    if (settings.moves === 'all' && !lifecycle.closing) this.#passes.request().catch(lifecycle.warn);
  }

  /** Call this when a template has been saved, since its `retentionDays` may be shorter than the time to the next pass. */
  reschedule(): void {
    this.#pollWithin(minIntervalMs);
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer?.handle);
    await this.#passes.drained();
  }

  #pollWithin(delayMs: number): void {
    const dueAt = performance.now() + delayMs;
    if (this.#parts.lifecycle.closing || (this.#timer && this.#timer.dueAt <= dueAt)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(() => {
      this.#timer = undefined;
      this.poll();
    }, delayMs);
    this.#timer = { handle, dueAt };
  }

  async #pass(): Promise<void> {
    const { settings, database } = this.#parts;
    const { retentionDays, auditRetentionDays, clock } = settings;
    const cutoffOf = (days: number): Date => new Date(Math.max(0, clock.now() - days * dayMs));
    this.#pollWithin(intervalFor(retentionDays ?? Number.POSITIVE_INFINITY));
    if (auditRetentionDays !== undefined) {
      this.#pollWithin(intervalFor(auditRetentionDays));
      await this.#deleteAuditEntries(cutoffOf(auditRetentionDays));
    }
    const ofTemplates = await listTemplateRetentions(database.orm);
    for (const { workspace, templateId, days } of ofTemplates) {
      this.#pollWithin(intervalFor(days));
      await this.#deleteRuns(workspace, { templateId }, cutoffOf(days));
    }
    if (retentionDays === undefined) return;
    const workspaces = await listWorkspaces(database.orm);
    for (const workspace of workspaces) {
      const except = ofTemplates.filter((each) => each.workspace === workspace).map(({ templateId }) => templateId);
      await this.#deleteRuns(workspace, { except }, cutoffOf(retentionDays));
    }
    await this.#deleteStrayFolders(workspaces, cutoffOf(retentionDays));
  }

  async #deleteRuns(workspace: string, scope: RunScope, cutoff: Date): Promise<void> {
    let count = 0;
    let after: string | undefined;
    while (!this.#parts.lifecycle.closing) {
      const query = { scope, cutoff, after, limit: batchSize };
      const ids = await this.#parts.database.transaction((orm) => deleteExpiredRuns(orm, workspace, query), {
        isLong: true,
      });
      for (const id of ids) await this.#deleteFolder(id);
      count += ids.length;
      after = ids.at(-1);
      if (ids.length < batchSize) break;
      await yieldToEventLoop();
    }
    if (count > 0) this.#parts.settings.logger.info({ workspace, count }, 'deleted runs that were past retentionDays');
  }

  async #deleteAuditEntries(cutoff: Date): Promise<void> {
    const { database, lifecycle } = this.#parts;
    while (
      !lifecycle.closing &&
      (await deleteOldAuditEntries(database.orm, cutoff, auditBatchSize)) === auditBatchSize
    ) {
      await yieldToEventLoop();
    }
  }

  /** A folder outlasts its run if another node deleted the run, or if this node died before it reached the folder. */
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

  /** A folder that cannot be deleted is logged, so that the others are still deleted. */
  #deleteFolder(id: string): Promise<void> {
    return removeFolder(runFolder(this.#parts.settings.home, id)).catch(this.#parts.lifecycle.warn);
  }
}

function intervalFor(retentionDays: number): number {
  return Math.min(maxIntervalMs, Math.max(retentionDays * dayMs, minIntervalMs));
}
