import type { RepoRow } from '../../../db/repos.ts';
import { keepsSubmoduleAddresses } from '../checkouts.ts';
import { prepareBranch } from '../git/branches.ts';
import { GitError, type Reporter } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { resolveDefault, resolveRef } from '../git/resolve.ts';

export interface CheckoutRequest {
  repo: RepoRow;
  ref?: string;
  branch?: string;
  submodules?: boolean;
}

/**
 * Returns the commit to check out, and puts the request's branch there. A branch that exists goes on from its own tip,
 * unless `ref` says where it is to start.
 */
export async function prepareCommit(
  repository: Repository,
  { repo, ref, branch }: CheckoutRequest,
  reporter: Reporter,
): Promise<string> {
  const wanted = async (): Promise<string> => {
    const isDefault = ref === undefined || ref === 'HEAD';
    const commit = isDefault ? await resolveDefault(repository) : (await resolveRef(repository, ref, reporter))?.commit;
    if (commit) return commit;
    const lack = isDefault
      ? 'no commit to check out: it is empty, or its HEAD names no branch'
      : `no branch, tag or commit ${JSON.stringify(ref)}`;
    throw new GitError(`The repository "${repo.id}" has ${lack}`);
  };
  if (branch === undefined) return wanted();

  const resolved = ref === undefined ? tipOf(repository, branch) : await wanted();
  const request = { name: branch, resolved, defaultCommit: wanted, exact: ref !== undefined };
  const { commit, obstacle } = await prepareBranch(repository, request, reporter);
  // On no branch, a later `git push origin <branch>` would push someone else's commits and succeed.
  if (obstacle) throw new GitError(`The branch ${branch} cannot be checked out: ${obstacle}`);
  return commit;
}

function tipOf({ isClone, refs }: Repository, branch: string): string | undefined {
  return refs.get(`refs/heads/${branch}`) ?? (isClone ? undefined : refs.get(`refs/remotes/origin/${branch}`));
}

/** A commit that no branch or tag holds may be a stranger's pull request, whose submodules could name any address. */
export async function mayFetchSubmodules(repository: Repository, head: string, reporter: Reporter): Promise<boolean> {
  const { git } = repository;
  if ((await git.ask('cat-file', '-e', `${head}:.gitmodules`)) === undefined) return true;
  if (!(await git.run('rev-list', '--max-count=1', head, '--not', '--branches', '--remotes', '--tags'))) return true;
  const tip = (await resolveDefault(repository)) ?? head;
  return keepsSubmoduleAddresses(git, { base: (await git.ask('merge-base', tip, head)) ?? tip, head }, reporter);
}
