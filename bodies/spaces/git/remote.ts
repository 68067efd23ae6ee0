import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Git, GitError } from './git.ts';

/** Makes our own clone in `git.folder`, unless it is there. It gets that name only once it is whole. */
export async function ensureClone(git: Git, url: string): Promise<void> {
  if (existsSync(git.folder)) return;
  const partial = `${git.folder}.partial`;
  await rm(partial, { recursive: true, force: true });
  await mkdir(dirname(partial), { recursive: true });
  await git.in(dirname(partial)).run('clone', '--quiet', '--origin=origin', '--', url, partial);
  // This leaves every branch free for a worktree. An empty repository has nothing to detach at.
  await git.in(partial).ask('checkout', '--quiet', '--detach');
  await rename(partial, git.folder);
}

export async function refreshClone(git: Git): Promise<void> {
  await git.run('fetch', '--quiet', '--prune', 'origin');
  // Where a script has changed the clone's own files, they stay. Worktrees do not depend on them.
  await git.ask('checkout', '--quiet', '--detach', 'refs/remotes/origin/HEAD');
}

/** The `owner/name` at the end of a hosted repository's address. */
export function fullNameIn(url: string): string | undefined {
  return /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[^/:]+:)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1];
}

export interface PullCommits {
  head: string;
  /** Where it left the branch that it is to be merged into. */
  base: string;
}

/** Brings a pull request's current commits into the repository. No ref is made or moved. */
export async function fetchPull(git: Git, fullName: string, number: number): Promise<PullCommits> {
  const [headRef, mergeRef] = [`refs/pull/${number}/head`, `refs/pull/${number}/merge`];
  const remote = await remoteFor(git, fullName);
  const listed = (await git.run('ls-remote', '--', remote, headRef, mergeRef, 'HEAD')).split('\n');
  const [head, merge, defaultBranch] = [headRef, mergeRef, 'HEAD'].map(
    (ref) => listed.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0],
  );
  if (!head) throw new GitError(`${fullName} has no pull request ${number}: the remote "${remote}" lacks ${headRef}`);

  const absent: string[] = [];
  for (const commit of [head, merge ?? defaultBranch]) if (commit && !(await git.commitOf(commit))) absent.push(commit);
  const onlyObjects = ['--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
  if (absent.length > 0) await git.run('fetch', '--quiet', ...onlyObjects, '--', remote, ...absent);

  // GitHub's trial merge has the target branch as its first parent. A pull request with conflicts may have none.
  const target = merge ? `${merge}^1` : (defaultBranch ?? 'HEAD');
  // A shallow clone may lack the commit where the two meet.
  return { head, base: (await git.ask('merge-base', target, head)) ?? (await git.run('rev-parse', target)) };
}

/** In the clone of a fork, the pull requests are not at `origin`. With no remote, the repository stands for itself. */
async function remoteFor(git: Git, fullName: string): Promise<string> {
  const remotes = (await git.run('remote', '--verbose')).split('\n').map((line) => line.split(/\s/));
  const named = remotes.find(([, url = '']) => fullNameIn(url)?.toLowerCase() === fullName.toLowerCase());
  return (named ?? remotes.find(([name]) => name === 'origin'))?.[0] ?? '.';
}
