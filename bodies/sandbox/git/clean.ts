// Git runs what a repository's config and hooks name, and it runs unconfined after the step. Mounts protect the files
// that existed when the step began. This removes what the step may have added, such as a repository of its own.
import { chmod, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isWithin, lstatOf } from '../../../runtime/contract/paths.ts';
import { removeFolder } from '../../../runtime/contract/remove-folder.ts';
import { cleanConfig } from './config.ts';
import {
  controlEntries,
  describeLink,
  type GitFolder,
  type GitSurvey,
  pathIn,
  targetOf,
  worktreeRecordOf,
} from './survey.ts';
import { findGitEntries } from './walk.ts';

/** Makes the repositories of a working folder safe for an unconfined git, and describes each thing that it removed. */
export async function cleanGit(before: GitSurvey): Promise<string[]> {
  const skip = (path: string): boolean => path in before.skipped && before.skipped[path] === lstatOf(path)?.ino;
  const now = await findGitEntries(before.roots, { folder: before.folder, skip, unlock: true });
  const removed: string[] = [];
  const remove = async (path: string | Buffer): Promise<void> => {
    await makeWritable(typeof path === 'string' ? dirname(path) : path.subarray(0, path.lastIndexOf('/')));
    await (typeof path === 'string' ? removeFolder(path) : rm(path, { recursive: true, force: true }));
    removed.push(path.toString());
  };

  const knownAs = (folder: string): GitFolder | undefined =>
    before.gitFolders.find(({ path, inode }) => path === folder && inode === lstatOf(folder)?.ino);
  // A checkout can hold a bare repository as ordinary files, whose config is the work of whoever committed them.
  const isSafe = (folder = ''): boolean =>
    now.folders.includes(folder) &&
    (!knownAs(folder) || !isWithin(folder, before.top) || `${folder.slice(before.top.length)}/`.includes('/.git/'));

  for (const path of now.unnamed) await remove(path);
  // Git would write through such a link, for example when it appends to a reflog.
  for (const link of now.links) if (before.links[link] !== describeLink(link)) await remove(link);

  for (const folder of now.folders) {
    const known = knownAs(folder);
    if (!known) await makeWritable(folder);
    for (const name of controlEntries.filter((each) => !known?.controls.includes(each))) {
      const path = join(folder, name);
      const stats = lstatOf(path);
      if (!stats || (known && stats.isSymbolicLink())) continue;
      if (name === 'hooks' && stats.isDirectory()) {
        await makeWritable(path);
        for (const hook of await readdir(path, { encoding: 'buffer' })) {
          if (!hook.toString().endsWith('.sample')) await remove(Buffer.concat([Buffer.from(`${path}/`), hook]));
        }
      } else if (name === 'commondir') {
        if (known || !isSafe(pathIn(path))) await remove(path);
      } else {
        const keys = stats.isFile() ? await cleanConfig(path, before.top) : undefined;
        if (keys) removed.push(...keys.map((key) => `${key} in ${path}`));
        else await remove(path);
      }
    }
  }

  for (const pointer of now.pointers) {
    const target = targetOf(pointer);
    if (before.pointers[pointer] === (target ?? null) || isSafe(target)) continue;
    // The engine may have added a worktree meanwhile, of a repository that the step could not write.
    const record = worktreeRecordOf(pointer);
    if (!record || [before.top, ...before.roots].some((root) => isWithin(record, root))) await remove(pointer);
  }
  return removed;
}

/** A step can take the write permission off a folder, to keep what it has put there. */
async function makeWritable(folder: string | Buffer): Promise<void> {
  const mode = lstatOf(folder)?.mode ?? 0o700;
  if ((mode & 0o700) !== 0o700) await chmod(folder, mode | 0o700);
}
