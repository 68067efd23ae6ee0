import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { removeFolder } from '../../../runtime/contract/remove-folder.ts';
import { namesConflict } from './branch-names.ts';
import type { Git, Reporter } from './git.ts';
import { listRemote, type RemoteRefs } from './remote.ts';
import { recordForkPoint, saveUnpushed } from './unpushed.ts';

/** These refs hold the remote's tags as last fetched. A local tag that differs from them was made by a run. */
const fetchedTags = 'refs/runchart/tags/';

/** Makes the engine's own clone in `git.folder`, unless it exists. The folder gets its name once it is complete. */
export async function ensureClone(git: Git, url: string): Promise<void> {
  if (existsSync(git.folder)) return;
  const partial = git.in(`${git.folder}.partial`);
  await removeFolder(partial.folder);
  await mkdir(dirname(git.folder), { recursive: true });
  await git.in(dirname(git.folder)).run('clone', '--quiet', '--origin=origin', '--', url, partial.folder);
  await partial.run('fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '.', `+refs/tags/*:${fetchedTags}*`);
  // Detaching leaves every branch free for a worktree. It fails, harmlessly, in an empty repository.
  await partial.ask('checkout', '--quiet', '--detach');
  await rename(partial.folder, git.folder);
}

/** Returns the address to fetch from. `origin` is not used, because a script in any worktree can point it elsewhere. */
export function addressOf(clone: Git, url: string): string {
  const isLocalPath = !/^[^/]*:/.test(url);
  return isLocalPath ? resolve(dirname(clone.folder), url) : url;
}

/** Brings the clone's remote-tracking branches, tags and default branch up to date. A failed fetch throws. */
export async function refreshClone(git: Git, address: string, reporter: Reporter): Promise<RemoteRefs> {
  const remote = await listRemote(git, address);
  await recordMovedBranches(git, remote);
  await deleteOutdatedTags(git, remote, reporter);
  // Without `--update-shallow`, git skips the refs of a shallow remote that it cannot connect, and still succeeds.
  const options = ['--quiet', '--prune', '--no-prune-tags', '--no-tags', '--no-recurse-submodules', '--update-shallow'];
  const refspecs = ['+refs/heads/*:refs/remotes/origin/*', `+refs/tags/*:${fetchedTags}*`];
  await git.run('fetch', ...options, '--', address, ...refspecs);
  await createMissingTags(git);

  if (remote.defaultBranch) {
    await git.run('symbolic-ref', 'refs/remotes/origin/HEAD', `refs/remotes/origin/${remote.defaultBranch}`);
  }
  const head = remote.refs.get('HEAD');
  if (head && (await git.ask('checkout', '--quiet', '--detach', head)) === undefined) {
    reporter.log(`The files of the clone ${git.folder} could not be updated. Worktrees do not depend on them`);
  }
  return remote;
}

/** The fetch is about to move or delete some remote-tracking branches, which show what has been pushed. */
async function recordMovedBranches(git: Git, remote: RemoteRefs): Promise<void> {
  const tracking = await git.refs('refs/remotes/origin/');
  for (const branch of (await git.refs('refs/heads/')).keys()) {
    const fetched = tracking.get(branch);
    if (fetched && fetched !== remote.refs.get(`refs/heads/${branch}`)) await recordForkPoint(git, branch);
  }
}

/** Deletes the tags that the remote has moved or deleted. A run's own tag stays, unless the remote takes its name. */
async function deleteOutdatedTags(git: Git, remote: RemoteRefs, reporter: Reporter): Promise<void> {
  const fetched = await git.refs(fetchedTags);
  const remoteTags = [...remote.refs.keys()].filter((ref) => ref.startsWith('refs/tags/'));
  const commands: string[] = [];
  for (const [tag, id] of await git.refs('refs/tags/')) {
    const ref = `refs/tags/${tag}`;
    const current = remote.refs.get(ref);
    if (id === current) continue;
    if (id !== fetched.get(tag)) {
      const isTaken = current ? current !== fetched.get(tag) : remoteTags.some((other) => namesConflict(ref, other));
      if (!isTaken) continue;
      const commit = await git.commitOf(id);
      if (commit) await saveUnpushed(git, { commit, from: `the tag ${tag}`, except: ['--branches'] }, reporter);
    }
    commands.push(`delete ${ref} ${id}\n`);
  }
  if (commands.length > 0) await git.runWithInput(commands.join(''), 'update-ref', '--stdin');
}

async function createMissingTags(git: Git): Promise<void> {
  const local = await git.refs('refs/tags/');
  const missing = [...(await git.refs(fetchedTags))].filter(([tag]) => !local.has(tag));
  const commands = missing.map(([tag, id]) => `update refs/tags/${tag} ${id}\n`);
  if (commands.length > 0) await git.runWithInput(commands.join(''), 'update-ref', '--stdin');
}
