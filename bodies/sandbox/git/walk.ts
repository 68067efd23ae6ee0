import type { Dirent } from 'node:fs';
import { access, chmod, constants, readdir } from 'node:fs/promises';
import { realPathOf } from '../../../runtime/contract/paths.ts';

/** These are the places through which a folder can make git run a program or write elsewhere. */
export interface GitEntries {
  /** Git would accept each of these as a repository, whatever its name. */
  folders: string[];
  /** These are the files and links called `.git`. */
  pointers: string[];
  /** These are the symbolic links and special files inside git's own folders. */
  links: string[];
  /** These are entries of the kinds above whose paths are not valid UTF-8, and so cannot be examined. */
  unnamed: Buffer[];
}

export interface WalkOptions {
  /** Every root but this one belongs to git. */
  folder: string;
  skip(path: string): boolean;
  /** With this, a folder that its owner may not list is made listable. Git could use it without listing it. */
  unlock?: boolean;
}

const slash = Buffer.from('/');

/** Searches the roots, and follows no link. Paths are kept as bytes, because a file's name need not be text. */
export async function findGitEntries(roots: readonly string[], options: WalkOptions): Promise<GitEntries> {
  const found: GitEntries = { folders: [], pointers: [], links: [], unnamed: [] };
  const visit = async (folder: Buffer, isInGit: boolean): Promise<void> => {
    const entries = await list(folder, options);
    const names = new Set(entries.map(({ name }) => name.toString()));
    const isGitFolder = names.has('HEAD') && (names.has('commondir') || (names.has('objects') && names.has('refs')));
    const pathOf = (name: Buffer): Buffer => Buffer.concat([folder, slash, name]);
    if (isGitFolder && isText(folder)) found.folders.push(folder.toString());
    else if (isGitFolder) found.unnamed.push(pathOf(Buffer.from('HEAD')));
    const inside: Promise<void>[] = [];
    for (const entry of entries) {
      const isDotGit = entry.name.toString() === '.git';
      const belongsToGit = isInGit || isGitFolder;
      if (!isDotGit && !entry.isDirectory() && (entry.isFile() || !belongsToGit)) continue;
      const path = pathOf(entry.name);
      if (entry.isDirectory() && options.skip(path.toString())) continue;
      if (entry.isDirectory()) inside.push(visit(path, belongsToGit || isDotGit));
      else if (!isText(path)) found.unnamed.push(path);
      else (isDotGit ? found.pointers : found.links).push(path.toString());
    }
    await Promise.all(inside);
  };
  // A root that is reached through a link could be any folder of the machine.
  const realRoots = roots.filter((root) => realPathOf(root) === root);
  await Promise.all(realRoots.map((root) => visit(Buffer.from(root), root !== options.folder)));
  return found;
}

async function list(folder: Buffer, options: WalkOptions): Promise<Dirent<Buffer>[]> {
  try {
    // A folder that can be listed but not entered would hide its contents only until a later step opens it.
    if (options.unlock) await access(folder, constants.R_OK | constants.X_OK);
    return (await readdir(folder, { withFileTypes: true, encoding: 'buffer' as BufferEncoding })) as never;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR' || code === 'ENAMETOOLONG') return [];
    if (code !== 'EACCES') throw error;
    if (!options.unlock) return [];
    // Only another user's folder refuses this, and the sandbox cannot have made one.
    await chmod(folder, 0o700).catch(() => {});
    return list(folder, { ...options, unlock: false });
  }
}

function isText(path: Buffer): boolean {
  return Buffer.from(path.toString()).equals(path);
}
