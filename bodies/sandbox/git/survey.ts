// Records the repositories of a working folder before a sandboxed program starts. The layout of git's folders is that
// of gitrepository-layout(5).
import { readFileSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin, lstatOf, pathAndParents, realPathOf } from '../../../runtime/contract/paths.ts';
import { findGitEntries } from './walk.ts';

/** Through these entries of its folder, a repository tells git what to run or where its other parts are. */
export const controlEntries = ['config', 'config.worktree', 'hooks', 'commondir'] as const;
/** A worktree must be able to write these parts of the folder that it shares with its repository. */
export const sharedEntries = ['objects', 'refs', 'reftable', 'logs', 'lfs', 'rr-cache'];

const maxPointerBytes = 8192;

export interface GitFolder {
  path: string;
  inode: number;
  /** These of its control entries exist, so the sandbox can show them read-only. */
  controls: string[];
  /** For a linked worktree whose repository lies outside the working folder, this is that repository's folder. */
  common?: string;
}

/** This is plain JSON, so that it can outlive the engine. */
export interface GitSurvey {
  folder: string;
  /** This is the top of the checkout that holds the working folder, or else the working folder. */
  top: string;
  /** The sandbox can write these folders. */
  roots: string[];
  /** It can write nothing in these, which are given with their inodes. */
  skipped: Record<string, number | undefined>;
  gitFolders: GitFolder[];
  /** This maps each `.git` file to the folder that it names. */
  pointers: Record<string, string | null>;
  /** This maps each link or special file in a git folder to `describeLink` of it. */
  links: Record<string, string>;
}

export async function surveyGit(folder: string, homes: { home: string; userHome: string }): Promise<GitSurvey> {
  // A run's folder is no part of the repository that holds Runchart's home, nor a project of one in the user's home.
  const above = pathAndParents(folder);
  const end = above.findIndex((path) => path === homes.home || isWithin(homes.userHome, path));
  const top = above.slice(0, end).find((path) => lstatOf(join(path, '.git'))) ?? folder;
  const skipped = { [homes.home]: lstatOf(homes.home)?.ino };
  const skip = (path: string): boolean => {
    const isOtherWorktrees =
      basename(path) === 'worktrees' && ['HEAD', 'objects', 'refs'].every((name) => lstatOf(join(path, '..', name)));
    if (isOtherWorktrees && lstatOf(path)?.isDirectory()) skipped[path] = lstatOf(path)?.ino;
    return path in skipped;
  };
  const found = await findGitEntries([folder], { folder, skip });
  const outerRoots: string[] = [];
  const dotGit = join(top, '.git');
  if (top !== folder) (lstatOf(dotGit)?.isDirectory() ? outerRoots : found.pointers).push(dotGit);

  const commonOf = new Map<string, string>();
  for (const record of found.pointers.flatMap((pointer) => worktreeRecordOf(pointer) ?? [])) {
    const common = dirname(dirname(record));
    outerRoots.push(record);
    if (found.folders.includes(common) || outerRoots.includes(common)) continue;
    commonOf.set(record, common);
    outerRoots.push(...sharedEntries.map((name) => join(common, name)));
  }
  const outer = await findGitEntries([...new Set(outerRoots)], { folder, skip });
  return {
    folder,
    top,
    roots: [...new Set([folder, ...outerRoots])],
    skipped,
    gitFolders: [...found.folders, ...outer.folders].map((path) => ({
      path,
      inode: lstatOf(path)?.ino ?? 0,
      controls: controlEntries.filter((name) => lstatOf(join(path, name))?.isSymbolicLink() === false),
      common: commonOf.get(path),
    })),
    pointers: Object.fromEntries(found.pointers.map((pointer) => [pointer, targetOf(pointer) ?? null])),
    links: Object.fromEntries([...found.links, ...outer.links].map((link) => [link, describeLink(link)])),
  };
}

/** Returns the real path of the folder that a `.git` file or link names. */
export function targetOf(pointer: string): string | undefined {
  const real = realPathOf(pointer);
  if (!real || lstatOf(real)?.isDirectory()) return real;
  return pathIn(real, { relativeTo: dirname(pointer), prefix: 'gitdir: ' });
}

/**
 * Returns the folder in which a repository keeps the state of the worktree that has this `.git` file. A step can write
 * a `.git` file that names any repository, so the repository's own record must name the worktree in return.
 */
export function worktreeRecordOf(pointer: string): string | undefined {
  const record = lstatOf(pointer)?.isFile() ? targetOf(pointer) : undefined;
  if (!record || basename(dirname(record)) !== 'worktrees') return undefined;
  const isRepository = pathIn(join(record, 'commondir')) === resolve(record, '../..');
  return isRepository && pathIn(join(record, 'gitdir')) === pointer ? record : undefined;
}

/** Reads a file that holds one path, and returns the real path. */
export function pathIn(file: string, { relativeTo = dirname(file), prefix = '' } = {}): string | undefined {
  const stats = lstatOf(file);
  if (!stats?.isFile() || stats.size > maxPointerBytes || !(stats.mode & 0o400)) return undefined;
  const text = readFileSync(file, 'utf8').replace(/(?<![\r\n])[\r\n]+$/, '');
  if (!text.startsWith(prefix) || text.includes('\uFFFD')) return undefined;
  const path = text.slice(prefix.length);
  // `resolve` would drop "link/..", which the system follows.
  return realPathOf(path.startsWith('/') ? path : `${relativeTo}/${path}`);
}

export function describeLink(path: string): string {
  return lstatOf(path)?.isSymbolicLink() ? `link to ${readlinkSync(path)}` : 'special file';
}
