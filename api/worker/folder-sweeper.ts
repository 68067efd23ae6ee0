import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { needsItsFolders } from '../../bodies/spaces/checkout/host.ts';
import type { RunCheckouts } from '../../bodies/spaces/checkout/run-checkouts.ts';
import type { Folders } from '../../bodies/spaces/folders.ts';
import { checkoutsFolder, listCheckouts } from '../../runtime/contract/checkout-files.ts';
import { runFolder } from '../../runtime/folders.ts';
import { isRunId } from '../../runtime/names.ts';
import type { ServerLink } from './server-link.ts';

const pollMs = 60_000;

interface SweeperParts {
  home: string;
  logger: Logger;
  server: ServerLink;
  folders: Folders;
  runCheckouts: RunCheckouts;
}

/**
 * Removes a run's checkouts and folder from a worker once the run has completed or is deleted, and seven days after it
 * has failed or was cancelled. It removes nothing about which the server has not answered.
 */
export class FolderSweeper {
  readonly #parts: SweeperParts;
  readonly #home: string;
  readonly #stopped = new AbortController();
  #removing: Promise<unknown> | undefined;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
    this.#home = realpathSync(parts.home);
  }

  start(): void {
    void this.#poll();
  }

  /** Waits for a removal that has begun, but not for the server, which may be away. */
  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#removing?.catch(() => {});
  }

  async #poll(): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      await this.#sweep().catch((err) => this.#parts.logger.warn({ err }, "the runs' folders could not be listed"));
      await sleep(pollMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #sweep(): Promise<void> {
    const { folders, logger } = this.#parts;
    const paths = [
      ...(await folders.list(checkoutsFolder(this.#home))),
      ...(await folders.list(runFolder(this.#home, ''))),
    ];
    for (const runId of new Set(paths.map((path) => basename(path)).filter(isRunId))) {
      if (this.#stopped.signal.aborted) return;
      await this.#removeIfDue(runId).catch((err) => logger.warn({ err, runId }, "a run's folders were not removed"));
    }
  }

  async #removeIfDue(runId: string): Promise<void> {
    const { server, folders, runCheckouts } = this.#parts;
    const checkouts = checkoutsFolder(this.#home, runId);
    // The home may have served another workspace, whose runs the server would report as deleted.
    if ([...listCheckouts(checkouts).values()].some(({ workspace }) => workspace !== server.workspace)) return;
    const end = await server.endOfRun(runId);
    if (this.#stopped.signal.aborted || (end && needsItsFolders(end, Date.now()))) return;
    this.#removing = runCheckouts.removeAll(checkouts).then(() => folders.remove(runFolder(this.#home, runId)));
    await this.#removing;
  }
}
