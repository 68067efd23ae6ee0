import { freeBytes } from '../../free-space.ts';
import { Instance, type InstanceOptions } from './instance.ts';

/** Recovery needs room for one more file of the write-ahead log, which has 16 MiB, and for the pages that it writes. */
const minFreeBytes = 20 * 2 ** 20;
/** A start blocks the event loop for most of a second, so one that has failed is not tried again at once. */
const retryPauseMs = 5000;

/** Holds the embedded PostgreSQL, and starts it again after a crash, once its disk has room. */
export class Supervisor {
  readonly #options: InstanceOptions;
  #instance: Instance;
  #restart: Promise<Instance> | undefined;
  #lastFailure: { error: unknown; at: number } | undefined;
  #isStopped = false;

  /** A database without a folder lives in memory, and has nothing to recover from. */
  constructor(instance: Instance, options: InstanceOptions) {
    this.#instance = instance;
    this.#options = options;
  }

  /** Gives a PostgreSQL that is running, or throws the reason why there is none. */
  async running(): Promise<Instance> {
    const { crash } = this.#instance;
    if (!crash) return this.#instance;
    const { folder } = this.#options;
    if (this.#isStopped || !folder) throw crash;
    this.#restart ??= this.#startAgain(folder).finally(() => {
      this.#restart = undefined;
    });
    return this.#restart;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#restart?.catch(() => {});
    const instance = this.#instance;
    await instance.runExclusive(async () => {});
    if (!instance.crash) await instance.close();
  }

  async #startAgain(folder: string): Promise<Instance> {
    if ((await freeBytes(folder)) < minFreeBytes) {
      const message = `the disk of the embedded database is full. It starts again when ${minFreeBytes / 2 ** 20} MiB of space are free`;
      throw Object.assign(new Error(message), { code: '53100' });
    }
    if (this.#lastFailure && performance.now() - this.#lastFailure.at < retryPauseMs) throw this.#lastFailure.error;
    try {
      this.#instance = await Instance.start(this.#options);
      return this.#instance;
    } catch (error) {
      this.#lastFailure = { error, at: performance.now() };
      throw error;
    }
  }
}
