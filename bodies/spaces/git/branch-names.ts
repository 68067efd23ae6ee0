import { type Git, GitError } from './git.ts';

export async function checkBranchName(git: Git, branch: string): Promise<void> {
  // Git would read a leading `-` as an option, and `HEAD` or `@` as the current commit.
  const wellFormed = !/^-|^(HEAD|@)$|[\0\p{Cs}]/u.test(branch);
  if (wellFormed && (await git.ask('check-ref-format', `refs/heads/${branch}`)) !== undefined) return;
  throw new GitError(`${JSON.stringify(branch)} is not a name that git allows for a branch`);
}

/** Git stores refs as paths, so `fix` and `fix/two` cannot both exist. */
export function namesConflict(one: string, other: string): boolean {
  return one.startsWith(`${other}/`) || other.startsWith(`${one}/`);
}
