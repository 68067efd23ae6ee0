import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Orm } from '../../db/database.ts';
import type { RepoRow } from '../../db/repos.ts';
import type { SpaceRow } from '../../db/spaces.ts';
import { deleteWorktree, listWorktrees, saveWorktree, type WorktreeRow } from '../../db/worktrees.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { PullRequest } from '../github-client/pull-request.ts';
import { prepareTarget } from './checkout-target.ts';
import type { Folders } from './folders.ts';
import { Git, type Reporter } from './git/git.ts';
import { fetchPull, type PullCommits } from './git/pull.ts';
import { openRepository } from './git/repository.ts';
import { addWorktree, forgetWorktree, moveWorktree, saveWorktreeCommits } from './git/worktree.ts';

export interface Checkout {
  repo: RepoRow;
  /** This is the branch, tag or commit after the `@` of `id@ref`. */
  ref?: string;
  submodules?: boolean;
  pullRequest?: PullRequest;
}

/** Makes and removes worktrees together with their database records. The caller holds the space's lock. */
export class Checkouts {
  readonly #orm: Orm;
  readonly #folders: Folders;

  constructor(orm: Orm, folders: Folders) {
    this.#orm = orm;
    this.#folders = folders;
  }

  /** Makes the worktree, unless it exists. For a pull request, it moves to the head and returns the commits. */
  open(ctx: BodyContext, space: SpaceRow, checkout: Checkout): Promise<PullCommits | undefined> {
    const { repo, ref, pullRequest } = checkout;
    const git = new Git(this.#folders.ofRepo(repo), ctx.signal, ctx.engineSecret);
    const record = { workspace: space.workspace, spaceId: space.id, repoId: repo.id, source: git.folder };
    const folder = this.#folders.ofWorktree(record);

    return this.#folders.lock(git.folder, ctx.signal, async () => {
      const repository = await openRepository(git, repo.url, ctx);
      const pull = pullRequest && (await fetchPull(ctx, git, pullRequest));
      const submodules = checkout.submodules ?? (!pull || (await keepsSubmoduleAddresses(git, pull, ctx)));
      const earlier = (await listWorktrees(this.#orm, space.workspace, [space.id])).find(
        ({ repoId }) => repoId === repo.id,
      );
      if (earlier?.ready && earlier.source === git.folder && existsSync(join(folder, '.git'))) {
        // In `chat` a changed file is somebody's work, and git refuses to overwrite it. Elsewhere it is a leftover.
        const force = space.mode !== 'chat';
        if (pull && (await moveWorktree(repository, { folder, commit: pull.head, submodules, force }, ctx))) {
          ctx.log(`Moved ${repo.id} to ${pull.head}`);
        }
      } else {
        if (earlier) await this.#discard(earlier, ctx);
        const { description, ...target } = pull
          ? { commit: pull.head, description: `at ${pull.head}` }
          : await prepareTarget(repository, { repoId: repo.id, ref }, ctx);
        await saveWorktree(this.#orm, { ...record, ready: false, unwanted: false });
        await addWorktree(repository, { ...target, folder, submodules }, ctx);
        ctx.log(`Checked out ${repo.id} ${description}`);
      }
      await saveWorktree(this.#orm, { ...record, ready: true, unwanted: false });
      return pull;
    });
  }

  /** Removes a worktree but not its branch. The record is deleted last, so the next cleanup finishes after a crash. */
  async remove(worktree: WorktreeRow, ctx: BodyContext): Promise<void> {
    await this.#folders.lock(worktree.source, ctx.signal, () => this.#discard(worktree, ctx));
    await deleteWorktree(this.#orm, worktree);
  }

  async #discard(worktree: WorktreeRow, ctx: BodyContext): Promise<void> {
    const folder = this.#folders.ofWorktree(worktree);
    const git = existsSync(worktree.source) && new Git(worktree.source, ctx.signal, ctx.engineSecret);
    // No step has worked in a worktree that never became ready.
    if (git && worktree.ready) await saveWorktreeCommits(git, folder, ctx);
    await this.#folders.remove(folder);
    if (git) await forgetWorktree(git, folder);
  }
}

/**
 * Tells whether a pull request leaves `.gitmodules` alone, and warns if it does not. Its author could otherwise have
 * the engine fetch any repository that the engine's credentials open.
 */
export async function keepsSubmoduleAddresses(
  git: Git,
  { base, head }: Pick<PullCommits, 'base' | 'head'>,
  reporter: Reporter,
): Promise<boolean> {
  if (!(await git.run('diff-tree', '--name-only', base, head, '--', '.gitmodules'))) return true;
  reporter.warn(
    'The pull request changes .gitmodules, so its submodules are not fetched. "submodules: true" fetches them',
  );
  return false;
}
