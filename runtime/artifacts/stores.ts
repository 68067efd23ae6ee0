import { RunchartError } from '../../machines/errors.ts';
import type { Settings } from '../settings.ts';
import type { ContentStore } from './content-store.ts';
import { FolderStore } from './folder-store.ts';

/** The places in which this engine can reach the content of artifacts. */
export class Stores {
  /** New uploads go to the first of these. */
  readonly locations: [string, ...string[]];
  readonly #folder: FolderStore;

  constructor({ home }: Settings) {
    this.#folder = new FolderStore(home);
    this.locations = [this.#folder.location];
  }

  async at(location: string): Promise<ContentStore> {
    if (location === this.#folder.location) return this.#folder;
    throw new RunchartError(
      'not-configured',
      `The artifact is in ${location}, which is not this engine's artifacts.url`,
    );
  }

  async close(): Promise<void> {}
}
