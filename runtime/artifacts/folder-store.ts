import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { artifactsFolder } from '../../db/backup-artifacts.ts';
import { sync } from '../../db/drivers/embedded.ts';
import { freeBytes } from '../../db/free-space.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { ContentStore } from './content-store.ts';

/** Keeps each file in `<home>/artifacts/<upload>/<sha256>`. A file is never changed once it has that name. */
export class FolderStore implements ContentStore {
  readonly location = 'folder';
  readonly #root: string;

  constructor(home: string) {
    this.#root = join(home, artifactsFolder);
  }

  async write(uploadId: string, name: string, content: AsyncIterable<Uint8Array>, bytes: number): Promise<void> {
    const folder = join(this.#root, uploadId);
    const draft = join(folder, `${randomUUID()}.part`);
    await mkdir(folder, { recursive: true });
    // The transfer is tried again and again, and must not take the last room from the database each time.
    if ((await freeBytes(folder)) < bytes)
      throw new RunchartError('storage-unavailable', `The disk of the artifacts has no space for ${bytes} bytes`);
    const file = await open(draft, 'wx', 0o600);
    try {
      await writeFile(file, content);
      await file.sync();
      await rename(draft, join(folder, name));
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    } finally {
      await file.close();
    }
  }

  async finish(uploadId: string): Promise<string[]> {
    const folder = join(this.#root, uploadId);
    await mkdir(folder, { recursive: true });
    for (const path of [folder, this.#root, dirname(this.#root)]) await sync(path);
    return readdir(folder);
  }

  async read(uploadId: string, name: string): Promise<Readable | undefined> {
    try {
      return (await open(join(this.#root, uploadId, name))).createReadStream();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  delete(uploadId: string): Promise<void> {
    return rm(join(this.#root, uploadId), { recursive: true, force: true });
  }
}
