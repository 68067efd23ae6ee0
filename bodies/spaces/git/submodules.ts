import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Git, GitError, type Reporter } from './git.ts';

const hasSubmodules = (worktree: Git): boolean => existsSync(join(worktree.folder, '.gitmodules'));

/** Checks out a worktree's submodules, nested ones too, at the commits that its `HEAD` records. */
export async function updateSubmodules(
  worktree: Git,
  { isClone, force }: { isClone: boolean; force: boolean },
  reporter: Reporter,
): Promise<void> {
  if (!hasSubmodules(worktree)) return;
  // `sync` and `--init` write to the config that all worktrees share, which must not change in a user's repository.
  const git = isClone ? worktree : worktree.with({ 'submodule.active': '.' });
  if (isClone) await git.run('submodule', '--quiet', 'sync', '--recursive');
  const options = [...(isClone ? ['--init'] : []), ...(force ? ['--force'] : [])];
  await git.run('submodule', '--quiet', 'update', '--recursive', '--no-recommend-shallow', ...options);

  const status = (await git.ask('submodule', 'status', '--recursive')) ?? '';
  // A submodule that is set to `update = merge` or `rebase` can end up elsewhere without an error.
  const [, misplaced] = /^\+\w+ (.+)/m.exec(status) ?? [];
  if (misplaced) throw new GitError(`The submodule ${misplaced} is not at the commit that the repository records`);
  for (const [, skipped] of status.matchAll(/^-\w+ (.+)/gm)) {
    reporter.warn(
      `The submodule ${skipped} is not checked out. Git skips one with "update = none" or "active = false"`,
    );
  }
}

/** Returns a `Git` for each submodule that is checked out, nested ones too. */
export async function listSubmodules(worktree: Git): Promise<Git[]> {
  if (!hasSubmodules(worktree)) return [];
  const folders = (await worktree.ask('submodule', '--quiet', 'foreach', '--recursive', 'pwd')) ?? '';
  return folders
    .split('\n')
    .filter(Boolean)
    .map((folder) => worktree.in(folder));
}
