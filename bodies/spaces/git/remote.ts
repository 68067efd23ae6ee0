import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Git } from './git.ts';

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
