import { type Git, GitError } from './git.ts';

export interface WorktreeRequest {
  folder: string;
  /** Where it starts, unless `branch` exists. */
  commit: string;
  branch?: string;
  /** The repository is our own clone, whose branches follow the remote's. */
  isClone: boolean;
}

export async function checkBranchName(git: Git, branch: string): Promise<void> {
  // The first would be read as an option, and the next two as the current commit.
  const wellFormed = !/^-|^(HEAD|@)$|[\0\p{Cs}]/u.test(branch);
  if (wellFormed && (await git.ask('check-ref-format', `refs/heads/${branch}`)) !== undefined) return;
  throw new GitError(`${JSON.stringify(branch)} is not a name that git allows for a branch`);
}

/** Gives a few words on what it checked out. */
export async function addWorktree(git: Git, request: WorktreeRequest): Promise<string> {
  const { folder, commit, branch, isClone } = request;
  const detachAt = (start: string): Promise<string> =>
    git.run('worktree', 'add', '--quiet', '--detach', '--', folder, start);
  if (branch === undefined) {
    await detachAt(commit);
    return `at ${commit}`;
  }

  const local = await git.commitOf(`refs/heads/${branch}`);
  const remote = await git.commitOf(`refs/remotes/origin/${branch}`);
  const isBehind =
    isClone && local && remote && (await git.ask('merge-base', '--is-ancestor', local, remote)) !== undefined;
  const tip = (isBehind ? remote : (local ?? remote)) ?? commit;
  const checkedOut = (await git.run('worktree', 'list', '--porcelain')).split('\n');
  if (checkedOut.includes(`branch refs/heads/${branch}`)) {
    await detachAt(tip);
    return `at ${tip}, and on no branch: ${branch} is checked out elsewhere`;
  }
  // Tracking would be written to the repository's config.
  if (tip !== local) await git.run('branch', '--no-track', ...(local ? ['--force'] : []), '--', branch, tip);
  await git.run('worktree', 'add', '--quiet', '--', folder, branch);
  return `on the ${(local ?? remote) ? '' : 'new '}branch ${branch}, at ${tip}`;
}

/**
 * Drops git's record of a worktree whose folder is gone, if it has one. `git worktree prune` would drop the records of
 * the user's own worktrees too. The second `--force` is for the lock that an interrupted `add` leaves.
 */
export async function forgetWorktree(git: Git, folder: string): Promise<void> {
  await git.ask('worktree', 'remove', '--force', '--force', '--', folder);
}
