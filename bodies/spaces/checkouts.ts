import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Orm } from '../../db/database.ts';
import type { RepoRow } from '../../db/repos.ts';
import type { SpaceRow } from '../../db/spaces.ts';
import { deleteWorktree, listWorktrees, saveWorktree, type WorktreeRow } from '../../db/worktrees.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { PullRequest } from '../github/pull-request.ts';
import type { Folders } from './folders.ts';
import { Git, GitError } from './git/git.ts';
import { fetchPull, type PullCommits } from './git/pull.ts';
import { ensureClone, refreshClone } from './git/remote.ts';
import { addWorktree, forgetWorktree } from './git/worktree.ts';
import { checkRepository } from './repos.ts';

export interface Checkout {
  repo: RepoRow;
  branch?: string;
  pullRequest?: PullRequest;
}

/** Keeps worktrees and their records in step. The caller holds the space's lock. */
export class Checkouts {
  readonly #orm: Orm;
  readonly #folders: Folders;

  constructor(orm: Orm, folders: Folders) {
    this.#orm = orm;
    this.#folders = folders;
  }

  /** Makes the worktree, or keeps the one that is there. Gives a pull request's commits, and moves to its head. */
  open(ctx: BodyContext, space: SpaceRow, { repo, branch, pullRequest }: Checkout): Promise<PullCommits | undefined> {
    const git = new Git(this.#folders.ofRepo(repo), ctx.signal);
    const record = { workspace: space.workspace, spaceId: space.id, repoId: repo.id, source: git.folder };
    const folder = this.#folders.ofWorktree(record);

    return this.#folders.lock(git.folder, ctx.signal, async () => {
      await (repo.url ? ensureClone(git, repo.url).then(() => refreshClone(git)) : checkRepository(git));
      const pull = pullRequest && (await fetchPull(ctx, git, pullRequest));
      const head = pull?.head;
      const earlier = (await listWorktrees(this.#orm, space.workspace, [space.id])).find(
        ({ repoId }) => repoId === repo.id,
      );
      if (earlier?.ready && earlier.source === git.folder && existsSync(join(folder, '.git'))) {
        // In `chat` a changed file is somebody's work, and git refuses to overwrite it. Elsewhere it is a leftover.
        const force = space.mode === 'chat' ? [] : ['--force'];
        if (head && head !== (await git.in(folder).commitOf('HEAD'))) {
          await git.in(folder).run('checkout', '--quiet', '--detach', ...force, head);
          ctx.log(`Moved ${repo.id} to ${head}`);
        }
      } else {
        const commit = head ?? (await git.commitOf(repo.url ? 'refs/remotes/origin/HEAD' : 'HEAD'));
        if (!commit) throw new GitError(`The repository "${repo.id}" has no commit to check out`);
        if (earlier) await this.#discard(earlier, ctx.signal);
        await saveWorktree(this.#orm, { ...record, ready: false, unwanted: false });
        const where = await addWorktree(git, { folder, commit, branch, isClone: repo.url !== null });
        ctx.log(`Checked out ${repo.id} ${where}`);
      }
      await saveWorktree(this.#orm, { ...record, ready: true, unwanted: false });
      return pull;
    });
  }

  /** Its branch stays. The record goes last, so that a crash leaves the rest to the next cleanup. */
  async remove(worktree: WorktreeRow, signal: AbortSignal): Promise<void> {
    await this.#folders.lock(worktree.source, signal, () => this.#discard(worktree, signal));
    await deleteWorktree(this.#orm, worktree);
  }

  async #discard(worktree: WorktreeRow, signal: AbortSignal): Promise<void> {
    const folder = this.#folders.ofWorktree(worktree);
    await this.#folders.remove(folder);
    if (existsSync(worktree.source)) await forgetWorktree(new Git(worktree.source, signal), folder);
  }
}
