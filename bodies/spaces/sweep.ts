import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { validate as isUuid } from 'uuid';
import { reposOfAllWorkspaces } from '../../db/repos.ts';
import { findUser, type SpaceKey, spaceOwners } from '../../db/spaces.ts';
import { listWorktrees, markUnwanted, type WorktreeRow, worktreesOfAllWorkspaces } from '../../db/worktrees.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { SpaceServices } from './plugin.ts';

/** One cleanup. It logs and counts what it removes, or in a dry run what it would. */
export class Sweep {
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

  /** Removes a space's worktrees. A run may clear a space that it uses itself, since it says so. */
  async clear(spaceId: string, { withFolder }: { withFolder: boolean }): Promise<void> {
    const { orm, folders } = this.#services;
    const cleared = await this.#whileIdle(spaceId, this.#ctx.runId, async (worktrees) => {
      for (const worktree of worktrees) await this.#removeWorktree(worktree);
      if (withFolder) await this.#removeFolder(folders.ofSpace(spaceId));
    });
    if (!cleared && !this.#ctx.dryRun) await markUnwanted(orm, this.#key(spaceId));
  }

  /** Makes records and disk agree. */
  async reconcile(): Promise<void> {
    const { orm, folders } = this.#services;
    const { workspaceId } = this.#ctx;
    // Records are written before folders are made, so a folder that is listed first cannot be too new to have one.
    const onDisk = (await folders.list(folders.spaces)).map((path) => basename(path));
    const owners = await spaceOwners(orm);
    const recorded = new Map((await worktreesOfAllWorkspaces(orm)).map((row) => [row.spaceId, row.workspace]));

    for (const spaceId of new Set([...onDisk, ...recorded.keys()])) {
      const owner = owners.get(spaceId) ?? recorded.get(spaceId);
      if (owner === undefined) await this.#removeFolder(folders.ofSpace(spaceId));
      if (owner !== workspaceId) continue;
      await this.#whileIdle(spaceId, undefined, (worktrees) => this.#tidy(spaceId, worktrees, owners.has(spaceId)));
    }
    await this.#removeUnusedClones();
  }

  /** Whether a folder of this name under `home` is this workspace's to remove. */
  async mayClear(spaceId: string): Promise<boolean> {
    if (!isUuid(spaceId)) return false;
    const { orm } = this.#services;
    const owner =
      (await spaceOwners(orm)).get(spaceId) ??
      (await worktreesOfAllWorkspaces(orm)).find((worktree) => worktree.spaceId === spaceId)?.workspace;
    return owner === undefined || owner === this.#ctx.workspaceId;
  }

  async #tidy(spaceId: string, worktrees: WorktreeRow[], exists: boolean): Promise<void> {
    const { folders } = this.#services;
    for (const worktree of worktrees) {
      const isWhole = worktree.ready && existsSync(folders.ofWorktree(worktree));
      if (!exists || !isWhole || worktree.unwanted) await this.#removeWorktree(worktree);
    }
    if (!exists) return this.#removeFolder(folders.ofSpace(spaceId));
    // With no checkout or several, agents work in the space's own folder, so only a checkout there can be a stray.
    for (const path of await folders.list(folders.ofSpace(spaceId))) {
      const isRecorded = worktrees.some(({ repoId }) => repoId === basename(path));
      if (!isRecorded && (await folders.isFile(join(path, '.git')))) await this.#removeFolder(path);
    }
  }

  async #removeUnusedClones(): Promise<void> {
    const { orm, folders } = this.#services;
    for (const path of await folders.list(folders.clones)) {
      await folders.lock(path.replace(/\.partial$/, ''), this.#ctx.signal, async () => {
        const used = [
          ...(await reposOfAllWorkspaces(orm)).map((repo) => folders.ofRepo(repo)),
          ...(await worktreesOfAllWorkspaces(orm)).map(({ source }) => source),
        ];
        // A user may keep a repository of their own there, under any name but those that we give.
        if (folders.isCloneName(path) && !used.includes(path)) await this.#removeFolder(path);
      });
    }
  }

  /** Gives false, having done nothing, if an unfinished run uses the space. */
  #whileIdle(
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
      if (!(await this.#isReachable(folder))) return true;
      // A link in the folder's place goes first, or the way to each worktree would lead through it.
      if (await folders.isLink(folder)) await this.#removeFolder(folder);
      await work(await listWorktrees(orm, workspaceId, [spaceId]));
      return true;
    });
  }

  async #removeWorktree(worktree: WorktreeRow): Promise<void> {
    const { checkouts, folders } = this.#services;
    if (!this.#ctx.dryRun) await checkouts.remove(worktree, this.#ctx);
    this.#note('worktree', folders.ofWorktree(worktree));
  }

  async #removeFolder(path: string): Promise<void> {
    const { folders } = this.#services;
    this.#ctx.signal.throwIfAborted();
    if (!(await folders.has(path)) || !(await this.#isReachable(path))) return;
    if (!this.#ctx.dryRun) await folders.remove(path);
    this.#note('folder', path);
  }

  async #isReachable(path: string): Promise<boolean> {
    if (await this.#services.folders.isInside(path)) return true;
    this.#ctx.log(`Left ${path}: it lies behind a symbolic link`);
    return false;
  }

  #note(kind: 'worktree' | 'folder', path: string): void {
    this.#counts[kind]++;
    this.#ctx.log(`${this.#verb} the ${kind} ${path}`);
  }

  #key(spaceId: string): SpaceKey {
    return { workspace: this.#ctx.workspaceId, spaceId };
  }
}
