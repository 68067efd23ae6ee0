import { lstatSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Tells whether `path` is `folder` or lies below it. Both must be absolute. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** Returns a path and then each folder above it. */
export function pathAndParents(path: string): string[] {
  return path === '/' ? [path] : [path, ...pathAndParents(dirname(path))];
}

/** Resolves a path of `read` or `write`. Like `cwd`, it is relative to the folder that the engine started in. */
export function absolutePath(written: string): string {
  return /^~(\/|$)/.test(written) ? resolve(homedir(), `.${written.slice(1)}`) : resolve(written);
}

/** Resolves every symbolic link in a path, and returns undefined if it leads nowhere. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function lstatOf(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Resolves a path that a sandbox will show. An earlier sandboxed step may have replaced a part of it with a symbolic
 * link, so no link may lead out of the folder that holds it, or into Runchart's home.
 */
export function resolveShownPath(path: string, home: string): string {
  const realHome = realPathOf(home) ?? home;
  const [start, rest] = isWithin(path, home) ? [realHome, path.slice(home.length)] : ['/', path];
  return rest.split('/').reduce((folder, name) => {
    const next = join(folder, name);
    const real = realPathOf(next);
    if (!real) throw new Error(`${path} does not exist`);
    const entersHome = isWithin(real, realHome) && !isWithin(folder, realHome);
    if (real === next || (isWithin(real, folder) && !entersHome)) return real;
    throw new Error(`${next} is a symbolic link to ${real}, which a sandbox does not follow. Write the real path`);
  }, start);
}
