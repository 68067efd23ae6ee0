import type { BodyContext } from '../../../runtime/contract/body-context.ts';
import { findPullBase } from '../../github-client/pull-base.ts';
import type { PullRequest } from '../../github-client/pull-request.ts';
import { type Git, GitError } from './git.ts';
import { fetchObjects, fullNameFromUrl } from './remote.ts';

export interface PullCommits {
  head: string;
  /** The commit at which the pull request left the branch that it is to be merged into. */
  base: string;
}

interface Remote {
  name: string;
  url: string;
}

/** Fetches a pull request's current commits into the repository. No ref is made or moved. */
export async function fetchPull(ctx: BodyContext, git: Git, pull: PullRequest): Promise<PullCommits> {
  const { fullName, number } = pull;
  const remote = await remoteFor(git, fullName);
  const headRef = `refs/pull/${number}/head`;
  const [head, merge] = await fetchRefs(git, remote, [headRef, `refs/pull/${number}/merge`]);
  if (!head) {
    throw new GitError(`${fullName} has no pull request ${number}: the remote "${remote.name}" lacks ${headRef}`);
  }

  // GitHub's trial merge has the target branch as its first parent. While a pull request has conflicts, that merge is
  // missing or was made from an earlier head.
  const isMergeCurrent = merge && (await git.commitOf(`${merge}^2`)) === head;
  const target = isMergeCurrent ? `${merge}^1` : await fetchTarget(ctx, git, remote, pull);
  const base = await git.ask('merge-base', target, head);
  if (base) return { head, base };
  ctx.warn(
    `${fullName}#${number} shares no commit with its target branch here, as can happen in a shallow clone. ` +
      "pr_base_sha is that branch's tip, so a diff from it may show other people's changes.",
  );
  return { head, base: await git.run('rev-parse', target) };
}

/** Fetches the target branch of a pull request that has no current trial merge, and returns its commit. */
async function fetchTarget(ctx: BodyContext, git: Git, remote: Remote, pull: PullRequest): Promise<string> {
  const base = await findPullBase(ctx, pull, remote.url);
  if (!base) {
    ctx.warn(
      `${pull.fullName}#${pull.number} has no current merge ref, and its remote is not on GitHub, so it is compared ` +
        'with the default branch. Set GITHUB_API_URL to have its target branch looked up.',
    );
    return (await fetchRefs(git, remote, ['HEAD']))[0] ?? 'HEAD';
  }
  const [tip] = base.branch ? await fetchRefs(git, remote, [`refs/heads/${base.branch}`]) : [];
  if (tip) return tip;
  await fetchCommits(git, remote, [base.sha]);
  return base.sha;
}

/** Returns the commit of each ref on the remote, or undefined for a ref that it lacks, and fetches those commits. */
async function fetchRefs(git: Git, remote: Remote, refs: string[]): Promise<(string | undefined)[]> {
  const listed = (await git.run('ls-remote', '--', remote.name, ...refs)).split('\n');
  const commits = refs.map((ref) => listed.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0]);
  await fetchCommits(git, remote, commits);
  return commits;
}

async function fetchCommits(git: Git, remote: Remote, commits: (string | undefined)[]): Promise<void> {
  const absent: string[] = [];
  for (const commit of commits) if (commit && !(await git.commitOf(commit))) absent.push(commit);
  if (absent.length > 0) await fetchObjects(git, remote.name, absent);
}

/** In the clone of a fork, the pull requests are not at `origin`. With no remote, the repository stands for itself. */
async function remoteFor(git: Git, fullName: string): Promise<Remote> {
  const remotes = (await git.run('remote', '--verbose')).split('\n').map((line) => line.split(/\s/));
  const named = remotes.find(([, url = '']) => fullNameFromUrl(url)?.toLowerCase() === fullName.toLowerCase());
  const [name = '.', url = ''] = named ?? remotes.find(([name]) => name === 'origin') ?? [];
  return { name, url };
}
