// Git runs what a repository's config and hooks name, and it runs unconfined after the step. Mounts protect the files
// that existed when the step began. This removes what the step may have added, such as a repository of its own.
import { chmod, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeFolder } from '../../../runtime/contract/remove-folder.ts';
import { lstatOf } from '../files/paths.ts';
import { cleanConfig } from './config.ts';
import { controlEntries, describeLink, type GitSurvey, pathIn, targetOf, worktreeRecordOf } from './survey.ts';
import { findGitEntries } from './walk.ts';

/** Makes the repositories of a working folder safe for an unconfined git, and describes each thing that it removed. */
export async function cleanGit(before: GitSurvey): Promise<string[]> {
  const skip = (path: string): boolean => before.skipped.includes(path);
  const now = await findGitEntries(before.roots, { folder: before.folder, skip, unlock: true });
  const removed: string[] = [];
  const remove = async (path: string | Buffer): Promise<void> => {
    await makeWritable(typeof path === 'string' ? dirname(path) : path.subarray(0, path.lastIndexOf('/')));
    await (typeof path === 'string' ? removeFolder(path) : rm(path, { recursive: true, force: true }));
    removed.push(path.toString());
  };

  for (const path of now.unnamed) await remove(path);
  // Git would write through such a link, for example when it appends to a reflog.
  for (const link of now.links) if (before.links[link] !== describeLink(link)) await remove(link);

  for (const folder of now.folders) {
    const known = before.gitFolders.find(({ path, inode }) => path === folder && inode === lstatOf(folder)?.ino);
    for (const name of controlEntries.filter((each) => !known?.controls.includes(each))) {
      const path = join(folder, name);
      const stats = lstatOf(path);
      if (!stats || (known && stats.isSymbolicLink())) continue;
      if (name === 'hooks' && stats.isDirectory()) {
        for (const hook of await readdir(path)) if (!hook.endsWith('.sample')) await remove(join(path, hook));
      } else if (name === 'commondir') {
        if (known || !now.folders.includes(pathIn(path) ?? '')) await remove(path);
      } else {
        await makeWritable(folder);
        const keys = stats.isFile() ? await cleanConfig(path, before.top) : undefined;
        if (keys) removed.push(...keys.map((key) => `${key} in ${path}`));
        else await remove(path);
      }
    }
  }

  for (const pointer of now.pointers) {
    const target = targetOf(pointer) ?? null;
    const isChecked = before.pointers[pointer] === target || now.folders.includes(target ?? '');
    if (!isChecked && !worktreeRecordOf(pointer)) await remove(pointer);
  }
  return removed;
}

/** A step can take the write permission off a folder, to keep what it has put there. */
async function makeWritable(folder: string | Buffer): Promise<void> {
  const mode = lstatOf(folder)?.mode ?? 0o700;
  if ((mode & 0o700) !== 0o700) await chmod(folder, mode | 0o700);
}
