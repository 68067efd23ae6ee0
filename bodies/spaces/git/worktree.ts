import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { warnOfMissingFilters } from './filters.ts';
import type { Git, Reporter } from './git.ts';
import { fetchObjects } from './remote.ts';
import type { Repository } from './repository.ts';
import { listSubmodules, updateSubmodules } from './submodules.ts';
import { isUnpushed, saveUnpushed } from './unpushed.ts';
import { worktreeId } from './worktree-records.ts';

export interface WorktreeRequest {
  folder: string;
  commit: string;
  submodules: boolean;
}

/** This holds the commit that was checked out. Like `ORIG_HEAD`, it is per worktree and is not listed among refs. */
export const startRef = 'RUNCHART_START_HEAD';

/** Makes a worktree at a commit. It is detached, unless `branch` names one that `prepareBranch` has put there. */
export async function addWorktree(
  repository: Pick<Repository, 'git' | 'isClone'>,
  request: WorktreeRequest & { branch?: string },
  reporter: Reporter,
): Promise<void> {
  const { folder, commit, branch } = request;
  // A new worktree would inherit a sparse checkout, and silently lack files.
  const git = repository.git.with({ 'core.sparseCheckout': 'false' });
  await git.run('worktree', 'add', '--quiet', '--detach', '--', folder, commit);
  await git.in(folder).run('update-ref', startRef, commit);
  if (branch) await git.in(folder).run('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
  await completeCheckout(repository, { ...request, force: false }, reporter);
}

/** Moves a worktree to a commit, and tells whether it was elsewhere. With `force`, changed files are overwritten. */
export async function moveWorktree(
  repository: Repository,
  request: WorktreeRequest & { force: boolean },
  reporter: Reporter,
): Promise<boolean> {
  const { folder, commit } = request;
  const worktree = repository.git.in(folder);
  const moves = commit !== (await worktree.commitOf('HEAD'));
  const force = moves && request.force;
  await saveWorktreeCommits(repository.git, folder, reporter);
  if (moves) await worktree.run('checkout', '--quiet', '--detach', ...(force ? ['--force'] : []), commit);
  await worktree.run('update-ref', startRef, commit);
  // An earlier move may have been interrupted before its submodules followed.
  await completeCheckout(repository, { ...request, force }, reporter);
  return moves;
}

async function completeCheckout(
  { git, isClone }: Pick<Repository, 'git' | 'isClone'>,
  { folder, submodules, force }: WorktreeRequest & { force: boolean },
  reporter: Reporter,
): Promise<void> {
  const worktree = git.in(folder);
  await warnOfMissingFilters(worktree, basename(folder), reporter);
  if (!submodules) return;
  await updateSubmodules(worktree, { isClone, force }, reporter);
  for (const submodule of await listSubmodules(worktree)) {
    await submodule.run('update-ref', startRef, 'HEAD');
    await warnOfMissingFilters(submodule, relative(dirname(folder), submodule.folder), reporter);
  }
}

/** Saves the commits that only this worktree holds: those made on no branch, and those made in its submodules. */
export async function saveWorktreeCommits(git: Git, folder: string, reporter: Reporter): Promise<void> {
  const id = await worktreeId(git, folder);
  const commit = id && (await git.commitOf(`worktrees/${id}/HEAD`));
  if (!commit) return;
  const except = ['--branches', '--tags', await git.commitOf(`worktrees/${id}/${startRef}`)];
  await saveUnpushed(git, { commit, from: `the worktree ${folder}`, except }, reporter);

  // A submodule's repository is deleted with the worktree, so its commits are copied into the main repository.
  for (const submodule of existsSync(join(folder, '.git')) ? await listSubmodules(git.in(folder)) : []) {
    const [head, start] = [await submodule.commitOf('HEAD'), await submodule.commitOf(startRef)];
    for (const tip of new Set([head, ...(await submodule.refs('refs/heads/')).values()])) {
      if (!tip || !(await isUnpushed(submodule, tip, [start]))) continue;
      await fetchObjects(git, submodule.folder, [tip]);
      await saveUnpushed(
        git,
        { commit: tip, from: `the submodule ${submodule.folder}`, except: ['--branches'] },
        reporter,
      );
    }
  }
}

/**
 * Drops git's record of a worktree whose folder is gone, if it has one. `git worktree prune` would drop the records of
 * the user's own worktrees too. The second `--force` is for the lock that an interrupted `add` leaves.
 */
export async function forgetWorktree(git: Git, folder: string): Promise<void> {
  await git.ask('worktree', 'remove', '--force', '--force', '--', folder);
}
