import { RunchartError } from '../../machines/errors.ts';
import { engineClosed } from '../refusals.ts';
import type { S3Settings, Settings } from '../settings.ts';
import type { ContentStore } from './content-store.ts';
import { FolderStore } from './folder-store.ts';

/** The places in which this engine can reach the content of artifacts. The AWS SDK is loaded on first use. */
export class Stores {
  /** New uploads go to the first of these. */
  readonly locations: [string, ...string[]];
  readonly #folder: FolderStore;
  readonly #settings: S3Settings | undefined;
  #bucket: Promise<ContentStore> | undefined;
  #isClosed = false;

  constructor({ home, artifacts }: Settings) {
    this.#folder = new FolderStore(home);
    this.#settings = artifacts;
    this.locations = artifacts ? [artifacts.url, this.#folder.location] : [this.#folder.location];
  }

  async at(location: string): Promise<ContentStore> {
    const settings = this.#settings;
    if (this.#isClosed) throw engineClosed();
    if (location === this.#folder.location) return this.#folder;
    if (location !== settings?.url) {
      throw new RunchartError(
        'not-configured',
        `The artifact is in ${location}, which is not this engine's artifacts.url`,
      );
    }
    this.#bucket ??= import('./s3-store.ts').then(({ S3Store }) => new S3Store(settings));
    return this.#bucket;
  }

  /** Breaks off the requests that are under way. */
  async close(): Promise<void> {
    this.#isClosed = true;
    (await this.#bucket?.catch(() => undefined))?.close?.();
  }
}
