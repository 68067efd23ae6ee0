import { createHash, randomUUID } from 'node:crypto';
import { realpathSync, type Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../db/database.ts';
import type { RepoRow } from '../../db/repos.ts';
import { lockFolder, unlockFolder } from '../../db/worktrees.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';

/** How long a dead node's lock keeps the others waiting. */
const lockMs = 10_000;

/** Where spaces and clones lie under `home`, and the only ways to lock and remove their folders. */
export class Folders {
  /** Git records real paths. */
  readonly #home: string;
  readonly #database: Database;
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(home: string, database: Database) {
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
    return (await entryAt(path)) !== undefined;
  }

  async isLink(path: string): Promise<boolean> {
    return (await entryAt(path))?.isSymbolicLink() ?? false;
  }

  async isFile(path: string): Promise<boolean> {
    return (await entryAt(path))?.isFile() ?? false;
  }

  /** Whether the way from `home` to this path passes no symbolic link, and so cannot lead out of it. */
  async isInside(path: string): Promise<boolean> {
    for (let parent = dirname(path); parent !== this.#home; parent = dirname(parent)) {
      if (parent === dirname(parent) || (await this.isLink(parent))) return false;
    }
    return true;
  }

  /** The paths of a folder's entries. A link has none. */
  async list(folder: string): Promise<string[]> {
    if (!(await entryAt(folder))?.isDirectory()) return [];
    return (await readdir(folder)).map((name) => join(folder, name));
  }

  /** Removes a link itself, and never what it points to. */
  async remove(path: string): Promise<void> {
    if (!(await this.isInside(path))) throw new Error(`${path} lies behind a symbolic link, so it is not removed`);
    await removeFolder(path);
  }

  /** Works while no other step, on any node, holds the folder. A space is locked before a repository. */
  lock<Result>(folder: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const turn = (this.#turns.get(folder) ?? Promise.resolve()).then(() => {
      signal.throwIfAborted();
      return this.#database.exclusive ? work() : this.#amongNodes(folder, signal, work);
    });
    const over = turn
      .catch(() => {})
      .then(() => {
        if (this.#turns.get(folder) === over) this.#turns.delete(folder);
      });
    this.#turns.set(folder, over);
    return turn;
  }

  async #amongNodes<Result>(folder: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const { orm } = this.#database;
    const holder = randomUUID();
    while (!(await lockFolder(orm, folder, holder, lockMs))) await sleep(50, undefined, { signal });
    // A renewal that fails is made up for by the next, and a lock that cannot be released runs out.
    const renewal = setInterval(() => lockFolder(orm, folder, holder, lockMs).catch(() => {}), lockMs / 4);
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      await unlockFolder(orm, folder, holder).catch(() => {});
    }
  }
}

function entryAt(path: string): Promise<Stats | undefined> {
  return lstat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
    return undefined;
  });
}
