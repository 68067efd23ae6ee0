import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { checkoutsFolder, listCheckouts } from '../../../runtime/contract/checkout-files.ts';
import type { Folders } from '../folders.ts';
import { type CheckoutHost, keptForRetryMs, needsItsFolders } from './host.ts';
import type { RunCheckouts } from './run-checkouts.ts';

const hourMs = 3_600_000;

/** Removes a run's checkouts when it completes, and seven days after it has failed or was cancelled. */
export class CheckoutSweeper {
  readonly #host: CheckoutHost;
  readonly #folders: Folders;
  readonly #checkouts: RunCheckouts;
  readonly #closing: AbortSignal;
  readonly #working = new Set<Promise<void>>();
  #timer: NodeJS.Timeout | undefined;

  constructor(host: CheckoutHost, folders: Folders, checkouts: RunCheckouts, closing: AbortSignal) {
    this.#host = host;
    this.#folders = folders;
    this.#checkouts = checkouts;
    this.#closing = closing;
  }

  start(): void {
    const sweep = (): void => void this.#track(this.#sweepAll());
    this.#timer = setInterval(sweep, hourMs).unref();
    sweep();
  }

  /** Resolves once the removals that have begun are over. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await Promise.all(this.#working);
  }

  /** It never rejects, because a checkout that cannot be removed now is tried again within the hour. */
  sweepRun(runId: string): Promise<void> {
    return this.#track(this.#removeIfDue(checkoutsFolder(this.#host.home, runId)));
  }

  async #sweepAll(): Promise<void> {
    for (const folder of await this.#folders.list(checkoutsFolder(this.#host.home))) {
      if (this.#timer) await this.sweepRun(basename(folder));
    }
  }

  #removeIfDue(runFolder: string): Promise<void> {
    return this.#folders.lock(runFolder, this.#closing, async () => {
      const [first] = listCheckouts(runFolder).values();
      if (await this.#isDue(runFolder, first?.workspace)) await this.#checkouts.removeAll(runFolder);
    });
  }

  async #isDue(runFolder: string, workspace: string | undefined): Promise<boolean> {
    const changedAt = (await stat(runFolder).catch(() => undefined))?.mtimeMs;
    if (changedAt === undefined) return false;
    // With no record, the folder holds at most the commits at which a waiting retry or fork is to start.
    if (workspace === undefined) return this.#hasOnlyOldPins(runFolder, changedAt);
    const run = await this.#host.endOfRun({ workspace, id: basename(runFolder) });
    // A fork's checkouts are made before its run is stored, so a new folder without a run is left alone.
    if (!run) return Date.now() - changedAt > hourMs;
    return !needsItsFolders(run, this.#host.now());
  }

  async #hasOnlyOldPins(runFolder: string, changedAt: number): Promise<boolean> {
    const entries = await this.#folders.list(runFolder);
    return Date.now() - changedAt > keptForRetryMs && entries.every((path) => path.endsWith('.commit'));
  }

  #track(work: Promise<void>): Promise<void> {
    const settled = work
      .catch((err: unknown) => this.#host.logger.warn({ err }, 'a checkout could not be removed'))
      .finally(() => this.#working.delete(settled));
    this.#working.add(settled);
    return settled;
  }
}
