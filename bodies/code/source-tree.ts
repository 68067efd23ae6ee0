import { existsSync, type Stats } from 'node:fs';
import { lstat, mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Git } from '../plugin-api.ts';
import { languageOf } from './languages/index.ts';
import type { Manifest } from './tables.ts';

export interface SourceFile {
  /** The path starts at the top of the folder. */
  path: string;
  /** The stamp is empty where only the file's text can tell whether it has changed. */
  stamp: string;
  /** This says why the file cannot be indexed. */
  unfit?: string;
}

const maxBytes = 2 ** 20;
/** The coarsest file systems keep times to two seconds, so a file this young may change and keep its stamp. */
const settlingMs = 2000;

const packageNames: Record<string, RegExp> = {
  'package.json': /"name"\s*:\s*"([^"]+)"/,
  'go.mod': /^module\s+"?([^\s"]+)/m,
  'Cargo.toml': /^\[package\][^[]*?^name\s*=\s*"([^"]+)"/m,
  'pubspec.yaml': /^name:\s*['"]?(\w+)/m,
};

/** Lists the source files and manifests of a folder that git does not ignore. */
export async function readTree(
  folder: string,
  signal: AbortSignal,
): Promise<{ files: SourceFile[]; manifests: Manifest[] }> {
  if (!(await stat(folder).catch(() => undefined))?.isDirectory()) {
    throw new Error(`"repo_local_path" is ${folder}, which is not a folder`);
  }
  const paths = await listPaths(new Git(folder, signal));
  const files = await Promise.all(paths.filter(languageOf).map((path) => describeFile(folder, path)));
  const manifests: Manifest[] = [];
  for (const path of paths) {
    const file = posix.basename(path);
    if (!Object.hasOwn(packageNames, file) || (await describeFile(folder, path))?.unfit) continue;
    const name = packageNames[file]?.exec(await readText(folder, path).catch(() => ''))?.[1];
    // Code calls the crate `a-b` by the name `a_b`.
    if (name)
      manifests.push({
        file,
        folder: posix.dirname(path),
        name: file === 'Cargo.toml' ? name.replaceAll('-', '_') : name,
      });
  }
  return { files: files.filter((file) => file !== undefined), manifests };
}

export async function readText(folder: string, path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(join(folder, path)));
}

async function listPaths(git: Git): Promise<string[]> {
  // The tag that `-t` puts first keeps a name's leading space from being trimmed.
  const list = ['ls-files', '-z', '-t', '--cached', '--others', '--exclude-standard'];
  const pathsIn = (listed: string): string[] => [...new Set(listed.split('\0').map((entry) => entry.slice(2)))].sort();
  if (existsSync(join(git.folder, '.git')) || (await git.ask('ls-files'))) return pathsIn(await git.run(...list));

  // With an empty repository elsewhere, git applies the .gitignore files of a plain folder too.
  const empty = await mkdtemp(join(tmpdir(), 'runchart-index-'));
  try {
    await git.in(empty).run('init', '--bare', '--template=');
    return pathsIn(await git.run(`--git-dir=${empty}`, '--work-tree=.', ...list));
  } finally {
    await rm(empty, { recursive: true, force: true });
  }
}

async function describeFile(folder: string, path: string): Promise<SourceFile | undefined> {
  let stats: Stats;
  try {
    stats = await lstat(join(folder, path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (path.includes('\uFFFD')) return { path, stamp: '', unfit: 'its name is not UTF-8' };
    // Git still lists a file that was deleted since the last commit.
    return code === 'ENOENT' || code === 'ENOTDIR'
      ? undefined
      : { path, stamp: '', unfit: `it cannot be read (${code})` };
  }
  const { size, mtimeMs, ctimeMs, ino } = stats;
  const stamp = Date.now() - ctimeMs < settlingMs ? '' : [size, mtimeMs, ctimeMs, ino].join();
  if (!stats.isFile()) return { path, stamp, unfit: 'it is a link, or no regular file' };
  return size > maxBytes ? { path, stamp, unfit: 'it is over 1 MiB' } : { path, stamp };
}
