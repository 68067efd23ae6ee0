import { deleteFiles, deleteUploadRow, isUploadInUse, listReleasedUploads } from '../../db/artifacts.ts';
import type { Database } from '../../db/database.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { SingleFlight } from '../single-flight.ts';
import type { Stores } from './stores.ts';

const batchSize = 100;

interface CleanerParts {
  database: Database;
  lifecycle: Lifecycle;
  stores: Stores;
}

/** Deletes the uploads that no run holds any longer. A row goes last, so neither a crash nor an outage leaves content behind. */
export class Cleaner {
  readonly #parts: CleanerParts;
  readonly #passes = new SingleFlight(() => this.#pass());

  constructor(parts: CleanerParts) {
    this.#parts = parts;
  }

  clean(): Promise<void> {
    return this.#passes.request().catch(this.#parts.lifecycle.warn);
  }

  stop(): Promise<void> {
    return this.#passes.drained();
  }

  async #pass(): Promise<void> {
    const { database, lifecycle, stores } = this.#parts;
    const { orm } = database;
    while (!lifecycle.closing) {
      const released = await listReleasedUploads(orm, stores.locations, batchSize);
      for (const upload of released) {
        if (lifecycle.closing) return;
        if (!(await isUploadInUse(orm, upload))) {
          await (await stores.at(upload.location)).delete(upload.id);
          await deleteFiles(orm, upload);
        }
        await deleteUploadRow(orm, upload);
      }
      if (released.length < batchSize) return;
    }
  }
}
