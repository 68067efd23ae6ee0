import { prepareBranch } from './git/branches.ts';
import { GitError, type Reporter } from './git/git.ts';
import type { Repository } from './git/repository.ts';
import { looksLikeCommit, resolveDefault, resolveRef } from './git/resolve.ts';

/** Describes what a space's new worktree checks out. */
export interface CheckoutTarget {
  commit: string;
  branch?: string;
  /** These words follow "Checked out app" in the step's log. */
  description: string;
}

/** Decides what `id` or `id@ref` means, and prepares the branch if it names one. An unknown name is a new branch. */
export async function prepareTarget(
  repository: Repository,
  { repoId, ref }: { repoId: string; ref: string | undefined },
  reporter: Reporter,
): Promise<CheckoutTarget> {
  const defaultCommit = async (): Promise<string> => {
    const commit = await resolveDefault(repository);
    if (commit) return commit;
    throw new GitError(
      `The repository "${repoId}" has no commit to check out: it is empty, or its HEAD names no branch`,
    );
  };
  if (ref === undefined) {
    const commit = await defaultCommit();
    return { commit, description: `at ${commit}` };
  }

  const resolved = await resolveRef(repository, ref, reporter);
  if (resolved && resolved.kind !== 'branch') {
    const { kind, name, commit } = resolved;
    return { commit, description: kind === 'commit' ? `at ${commit}` : `at ${commit}, the ${kind} ${name}` };
  }

  const name = resolved?.name ?? ref;
  const request = { name, resolved: resolved?.commit, defaultCommit };
  const { commit, isNew, obstacle } = await prepareBranch(repository, request, reporter);
  if (isNew) {
    const text = `${repoId} has no branch, tag or commit ${name}, so a new branch starts at ${commit}`;
    if (looksLikeCommit(name)) reporter.warn(`${text}. If a commit was meant, give its full id`);
    else reporter.log(text);
  }
  if (obstacle) return { commit, description: `at ${commit}, and on no branch: ${obstacle}` };
  return { commit, branch: name, description: `on the ${isNew ? 'new ' : ''}branch ${name}, at ${commit}` };
}
