import { createHash, randomUUID } from 'node:crypto';
import { realpathSync, type Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../db/database.ts';
import type { RepoRow } from '../../db/repos.ts';
import { lockFolder, unlockFolder } from '../../db/worktrees.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';

/** A lock that is not renewed expires after this time, so a dead node blocks the others no longer. */
const lockLeaseMs = 10_000;

/** Gives the paths of spaces and clones under `home`. All locking and removal of those folders goes through it. */
export class Folders {
  /** Symbolic links are resolved in this path, because git records real paths. */
  readonly #home: string;
  readonly #database: Database | undefined;
  readonly #lockQueues = new Map<string, Promise<unknown>>();

  /** A worker has no database. It shares its home with nobody, so its locks are in memory alone. */
  constructor(home: string, database?: Database) {
    this.#home = realpathSync(home);
    this.#database = database;
  }

  get spaces(): string {
    return join(this.#home, 'spaces');
  }

  get clones(): string {
    return join(this.#home, 'repos');
  }

  ofSpace(spaceId: string): string {
    return join(this.spaces, spaceId);
  }

  ofWorktree({ spaceId, repoId }: { spaceId: string; repoId: string }): string {
    return join(this.spaces, spaceId, repoId);
  }

  /** A repository whose address changes gets a new clone, and the worktrees of the old one keep working. */
  ofRepo({ workspace, id, path, url }: RepoRow): string {
    if (path !== null) return path;
    const hash = createHash('sha256').update(`${workspace}\n${url}`).digest('hex');
    return join(this.clones, `${id}-${hash.slice(0, 12)}`);
  }

  isCloneName(path: string): boolean {
    return /-[0-9a-f]{12}(\.partial)?$/.test(path);
  }

  async has(path: string): Promise<boolean> {
    return (await lstatIfExists(path)) !== undefined;
  }

  async isLink(path: string): Promise<boolean> {
    return (await lstatIfExists(path))?.isSymbolicLink() ?? false;
  }

  async isFile(path: string): Promise<boolean> {
    return (await lstatIfExists(path))?.isFile() ?? false;
  }

  /** Tells whether a path is under `home` with no symbolic link among its parents, which could lead outside. */
  async isInsideHome(path: string): Promise<boolean> {
    for (let parent = dirname(path); parent !== this.#home; parent = dirname(parent)) {
      if (parent === dirname(parent) || (await this.isLink(parent))) return false;
    }
    return true;
  }

  /** Returns the paths of a folder's entries. A symbolic link is treated as empty. */
  async list(folder: string): Promise<string[]> {
    if (!(await lstatIfExists(folder))?.isDirectory()) return [];
    return (await readdir(folder)).map((name) => join(folder, name));
  }

  /** Removes a folder under `home`. A symbolic link is removed itself, and never what it points to. */
  async remove(path: string): Promise<void> {
    if (!(await this.isInsideHome(path))) throw new Error(`${path} lies behind a symbolic link, so it is not removed`);
    await removeFolder(path);
  }

  /** Calls `work` with the folder locked on all nodes. To avoid deadlock, lock a space before a repository. */
  lock<Result>(folder: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#lockQueues.get(folder) ?? Promise.resolve()).then(() => {
      signal.throwIfAborted();
      const database = this.#database;
      return !database || database.exclusive ? work() : this.#withDatabaseLock(database, folder, signal, work);
    });
    const settled = result
      .catch(() => {})
      .then(() => {
        if (this.#lockQueues.get(folder) === settled) this.#lockQueues.delete(folder);
      });
    this.#lockQueues.set(folder, settled);
    return result;
  }

  async #withDatabaseLock<Result>(
    { orm }: Database,
    folder: string,
    signal: AbortSignal,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const holder = randomUUID();
    while (!(await lockFolder(orm, folder, holder, lockLeaseMs))) await sleep(50, undefined, { signal });
    // Errors are ignored here: the next renewal replaces a failed one, and an unreleased lock expires.
    const renewal = setInterval(() => lockFolder(orm, folder, holder, lockLeaseMs).catch(() => {}), lockLeaseMs / 4);
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      await unlockFolder(orm, folder, holder).catch(() => {});
    }
  }
}

function lstatIfExists(path: string): Promise<Stats | undefined> {
  return lstat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
    return undefined;
  });
}
