import { readdir, readFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { Git } from './git.ts';

/** Returns the branches that a worktree has checked out, or is rebasing or bisecting. No second worktree may take them. */
export async function branchesInUse(git: Git): Promise<Set<string>> {
  const listed = (await git.run('worktree', 'list', '--porcelain')).split('\n');
  const refs = listed.filter((line) => line.startsWith('branch ')).map((line) => line.slice('branch '.length));
  // That list shows a worktree in the middle of a rebase or a bisection as detached.
  const { main, linked } = await gitFolders(git);
  for (const folder of [main, ...linked]) {
    for (const kind of ['rebase-merge', 'rebase-apply']) refs.push(await readLine(join(folder, kind, 'head-name')));
    refs.push(`refs/heads/${await readLine(join(folder, 'BISECT_START'))}`);
  }
  return new Set(refs.map((ref) => ref.slice('refs/heads/'.length)));
}

/** Returns the folder of the worktree that has this branch checked out, even if the folder is gone. */
export async function worktreeOnBranch(git: Git, branch: string): Promise<string | undefined> {
  const entries = (await git.run('worktree', 'list', '--porcelain')).split('\n\n').map((entry) => entry.split('\n'));
  return entries.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.slice('worktree '.length);
}

/** Returns git's id for the worktree in `folder`, even if the folder is gone. Its refs are under `worktrees/<id>/`. */
export async function worktreeId(git: Git, folder: string): Promise<string | undefined> {
  for (const record of (await gitFolders(git)).linked) {
    if (resolve(record, await readLine(join(record, 'gitdir'))) === join(folder, '.git')) return basename(record);
  }
  return undefined;
}

/** Returns the folders in which git keeps each worktree's state, as gitrepository-layout(5) describes them. */
async function gitFolders(git: Git): Promise<{ main: string; linked: string[] }> {
  const main = await git.ask('rev-parse', '--path-format=absolute', '--git-common-dir');
  if (!main) return { main: git.folder, linked: [] };
  const ids = await readdir(join(main, 'worktrees')).catch(() => []);
  return { main, linked: ids.map((id) => join(main, 'worktrees', id)) };
}

async function readLine(file: string): Promise<string> {
  return (await readFile(file, 'utf8').catch(() => '')).trim();
}
