import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { validate as isUuid } from 'uuid';
import { reposOfAllWorkspaces } from '../../db/repos.ts';
import { findUser, type SpaceKey, spaceOwners } from '../../db/spaces.ts';
import { listWorktrees, markUnwanted, type WorktreeRow, worktreesOfAllWorkspaces } from '../../db/worktrees.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { checkoutsFolder, listCheckouts } from '../../runtime/contract/checkout-files.ts';
import type { SpaceServices } from './services.ts';

/** Performs one cleanup step. It logs and counts what it removes or, in a dry run, what it would remove. */
export class Cleaner {
  readonly #ctx: BodyContext;
  readonly #services: SpaceServices;
  readonly #counts = { worktree: 0, folder: 0, inUse: 0 };

  constructor(ctx: BodyContext, services: SpaceServices) {
    this.#ctx = ctx;
    this.#services = services;
  }

  get summary(): string {
    const { worktree, folder, inUse } = this.#counts;
    const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;
    const left = inUse > 0 ? `; left ${count(inUse, 'space')} in use` : '';
    return `${this.#verb} ${count(worktree, 'worktree')} and ${count(folder, 'folder')}${left}`;
  }

  get #verb(): string {
    return this.#ctx.dryRun ? 'Would remove' : 'Removed';
  }

  /** Removes a space's worktrees, unless another run uses it. The calling run's own use is no obstacle. */
  async removeSpace(spaceId: string, { withFolder }: { withFolder: boolean }): Promise<void> {
    const { orm, folders } = this.#services;
    const cleared = await this.#ifUnused(spaceId, this.#ctx.runId, async (worktrees) => {
      for (const worktree of worktrees) await this.#removeWorktree(worktree);
      if (withFolder) await this.#removeFolder(folders.ofSpace(spaceId));
    });
    if (!cleared && !this.#ctx.dryRun) await markUnwanted(orm, this.#key(spaceId));
  }

  /** Removes the records that have no folder, and the folders that have no record. */
  async reconcile(): Promise<void> {
    const { orm, folders } = this.#services;
    const { workspaceId } = this.#ctx;
    // A record is written before its folder is made. Listing folders first ensures that a new one's record is seen.
    const onDisk = (await folders.list(folders.spaces)).map((path) => basename(path));
    const owners = await spaceOwners(orm);
    const recorded = new Map((await worktreesOfAllWorkspaces(orm)).map((row) => [row.spaceId, row.workspace]));

    for (const spaceId of new Set([...onDisk, ...recorded.keys()])) {
      const owner = owners.get(spaceId) ?? recorded.get(spaceId);
      if (owner === undefined) await this.#removeFolder(folders.ofSpace(spaceId));
      if (owner !== workspaceId) continue;
      await this.#ifUnused(spaceId, undefined, (worktrees) =>
        this.#reconcileSpace(spaceId, worktrees, owners.has(spaceId)),
      );
    }
    await this.#removeUnusedClones();
  }

  /** Tells whether the space belongs to this workspace or to none, so that its folder may be removed. */
  async canRemoveSpace(spaceId: string): Promise<boolean> {
    if (!isUuid(spaceId)) return false;
    const { orm } = this.#services;
    const owner =
      (await spaceOwners(orm)).get(spaceId) ??
      (await worktreesOfAllWorkspaces(orm)).find((worktree) => worktree.spaceId === spaceId)?.workspace;
    return owner === undefined || owner === this.#ctx.workspaceId;
  }

  async #reconcileSpace(spaceId: string, worktrees: WorktreeRow[], exists: boolean): Promise<void> {
    const { folders } = this.#services;
    for (const worktree of worktrees) {
      const isComplete = worktree.ready && existsSync(folders.ofWorktree(worktree));
      if (!exists || !isComplete || worktree.unwanted) await this.#removeWorktree(worktree);
    }
    if (!exists) return this.#removeFolder(folders.ofSpace(spaceId));
    // Agents may keep files in the space's own folder, so only checkouts without a record are removed from it.
    for (const path of await folders.list(folders.ofSpace(spaceId))) {
      const isRecorded = worktrees.some(({ repoId }) => repoId === basename(path));
      if (!isRecorded && (await folders.isFile(join(path, '.git')))) await this.#removeFolder(path);
    }
  }

  async #removeUnusedClones(): Promise<void> {
    const { orm, folders } = this.#services;
    for (const path of await folders.list(folders.clones)) {
      await folders.lock(path.replace(/\.partial$/, ''), this.#ctx.signal, async () => {
        const runFolders = await folders.list(checkoutsFolder(this.#ctx.home));
        const used = [
          ...runFolders.flatMap((folder) => [...listCheckouts(folder).values()]).map(({ source }) => source),
          ...(await reposOfAllWorkspaces(orm)).map((repo) => folders.ofRepo(repo)),
          ...(await worktreesOfAllWorkspaces(orm)).map(({ source }) => source),
        ];
        // A user may keep their own repository in this folder, so only names that the engine gives are removed.
        if (folders.isCloneName(path) && !used.includes(path)) await this.#removeFolder(path);
      });
    }
  }

  /** Calls `work` with the space locked. If an unfinished run uses the space, it returns false instead. */
  #ifUnused(
    spaceId: string,
    exceptRunId: string | undefined,
    work: (worktrees: WorktreeRow[]) => Promise<void>,
  ): Promise<boolean> {
    const { orm, folders } = this.#services;
    const { workspaceId, signal, log } = this.#ctx;
    const folder = folders.ofSpace(spaceId);
    return folders.lock(folder, signal, async () => {
      const user = await findUser(orm, this.#key(spaceId), exceptRunId);
      if (user) {
        this.#counts.inUse++;
        log(`Left ${folder}: the run ${user} uses it`);
        return false;
      }
      if (!(await this.#checkInsideHome(folder))) return true;
      // If the folder is a symbolic link, the link is removed first, so that no worktree is reached through it.
      if (await folders.isLink(folder)) await this.#removeFolder(folder);
      await work(await listWorktrees(orm, workspaceId, [spaceId]));
      return true;
    });
  }

  async #removeWorktree(worktree: WorktreeRow): Promise<void> {
    const { checkouts, folders } = this.#services;
    if (!this.#ctx.dryRun) await checkouts.remove(worktree, this.#ctx);
    this.#recordRemoval('worktree', folders.ofWorktree(worktree));
  }

  async #removeFolder(path: string): Promise<void> {
    const { folders } = this.#services;
    this.#ctx.signal.throwIfAborted();
    if (!(await folders.has(path)) || !(await this.#checkInsideHome(path))) return;
    if (!this.#ctx.dryRun) await folders.remove(path);
    this.#recordRemoval('folder', path);
  }

  async #checkInsideHome(path: string): Promise<boolean> {
    if (await this.#services.folders.isInsideHome(path)) return true;
    this.#ctx.log(`Left ${path}: it lies behind a symbolic link`);
    return false;
  }

  #recordRemoval(kind: 'worktree' | 'folder', path: string): void {
    this.#counts[kind]++;
    this.#ctx.log(`${this.#verb} the ${kind} ${path}`);
  }

  #key(spaceId: string): SpaceKey {
    return { workspace: this.#ctx.workspaceId, spaceId };
  }
}
