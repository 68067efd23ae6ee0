// A program on the PATH is of no use without its libraries. This file knows where the common installers put those.
import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { lstatOf, realPathOf } from '../../../runtime/contract/paths.ts';
import { type Mount, mountWithAlias } from './mounts.ts';

/** These stand beside a `bin` folder. The rest of its parent stays hidden, since `~/.cargo` also holds a token. */
const besideBin = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
/** These stand beside the `shims` folder of a version manager, such as pyenv, rbenv or asdf. */
const besideShims = ['bin', 'libexec', 'plugins', 'pyenv.d', 'rbenv.d', 'versions', 'version', 'installs'];

const scannedFolders = new Map<string, { changedAt: number; mounts: Mount[] }>();

/** Finds a program by its absolute path, or on a PATH, which by default is the engine's own. */
export function findProgram(name: string, path = process.env.PATH): string | undefined {
  return foldersOf(path)
    .map((folder) => (name.startsWith('/') ? name : join(folder, name)))
    .find(isExecutable);
}

/** Returns the mounts that let the programs on a PATH run. */
export function pathMounts(path: string | undefined): Mount[] {
  return foldersOf(path).flatMap((folder) => {
    const real = realPathOf(folder);
    const stats = lstatOf(real ?? folder);
    if (!real || !stats?.isDirectory()) return [];
    let scan = scannedFolders.get(folder);
    if (scan?.changedAt !== stats.ctimeMs) {
      scan = { changedAt: stats.ctimeMs, mounts: scanFolder(folder, real) };
      scannedFolders.set(folder, scan);
    }
    return scan.mounts;
  });
}

/** Returns the mounts that let one program or script run. */
export function programMounts(file: string): Mount[] {
  const real = realPathOf(file);
  if (!real || !lstatOf(real)?.isFile()) return [];
  const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  const libraries: Mount[] = modules ? [{ type: 'read', path: modules }] : librariesOf(dirname(real));
  return [...libraries, ...mountWithAlias('read', file, real)];
}

function scanFolder(folder: string, real: string): Mount[] {
  let names: string[];
  try {
    names = readdirSync(real);
  } catch {
    // The engine's user may not list it, and so has no use for it.
    return [];
  }
  const programs = names.map((name) => join(real, name)).filter(isExecutable);
  if (programs.length === 0) return [];
  const linked = programs
    .filter((program) => lstatOf(program)?.isSymbolicLink())
    .flatMap((link) => programMounts(resolve(real, readlinkSync(link))));
  const mounts = [...mountWithAlias('read', folder, real), ...librariesOf(real), ...linked];
  // The system's own folders hold hundreds of links, and are shown in any case.
  return mounts.filter(({ path }) => !/^\/(usr|etc|s?bin|lib|lib32|lib64)(\/|$)/.test(path));
}

function librariesOf(folder: string): Mount[] {
  const names = basename(folder) === 'bin' ? besideBin : basename(folder) === 'shims' ? besideShims : [];
  return names.flatMap((name): Mount[] => {
    const path = join(dirname(folder), name);
    const stats = lstatOf(path);
    if (!stats) return [];
    return [stats.isSymbolicLink() ? { type: 'link', path, target: readlinkSync(path) } : { type: 'read', path }];
  });
}

function foldersOf(path = ''): string[] {
  const folders = path.split(':').filter((folder) => isAbsolute(folder));
  return [...new Set(folders.map((folder) => resolve(folder)))];
}

function isExecutable(file: string): boolean {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
