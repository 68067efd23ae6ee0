import { isWithin, lstatOf } from '../../../runtime/contract/paths.ts';

/** One entry of a sandbox's file system. Whatever no mount shows does not exist there. */
export type Mount =
  /** This shows a real file or folder, by default the one at the same path. */
  | { type: 'read' | 'write'; path: string; source?: string }
  /** This covers a file or folder that another mount would show. */
  | { type: 'hide'; path: string }
  /** This is an empty, writable folder in memory. */
  | { type: 'scratch'; path: string }
  | { type: 'link'; path: string; target: string };

/** Returns the mount that decides what is at a path. That is the deepest one above it, and of several the last. */
export function mountAt(path: string, mounts: readonly Mount[]): Mount | undefined {
  return inMountOrder(mounts.filter((mount) => isWithin(path, mount.path))).at(-1);
}

/** Tells whether the machine's own file at this path can be seen. */
export function isShown(path: string, mounts: readonly Mount[]): boolean {
  const mount = mountAt(path, mounts);
  return (mount?.type === 'read' || mount?.type === 'write') && mount.source === undefined;
}

/** Shows a real path, and makes it reachable by the path that was written too. */
export function mountWithAlias(type: 'read' | 'write', written: string, real: string): Mount[] {
  const mount: Mount = { type, path: real };
  return written === real ? [mount] : [mount, { type: 'link', path: written, target: real }];
}

/** Turns mounts into bubblewrap's arguments. */
export function mountArguments(mounts: readonly Mount[]): string[] {
  const applied: Mount[] = [];
  const args: string[] = [];
  const hiddenFolders: string[] = [];
  for (const mount of inMountOrder([...new Map(mounts.map((each) => [each.path, each])).values()])) {
    const { path } = mount;
    if (mount.type === 'link') {
      // The machine's own link may be there already.
      if (isShown(path, applied) || mountAt(path, applied)?.type === 'link') continue;
      args.push('--symlink', mount.target, path);
    } else if (mount.type === 'hide') {
      const stats = isShown(path, applied) && lstatOf(path);
      if (!stats) continue;
      args.push(...(stats.isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path]));
      if (stats.isDirectory()) hiddenFolders.push(path);
    } else if (mount.type === 'scratch') {
      args.push('--tmpfs', path);
    } else if (mount.type === 'write') {
      args.push('--bind', mount.source ?? path, path);
    } else if (!isShown(path, applied) || mountAt(path, applied)?.type === 'write') {
      args.push('--ro-bind-try', mount.source ?? path, path);
    }
    applied.push(mount);
  }
  // These stay writable until now, because bubblewrap creates the mount points below them.
  return [...args, ...[...hiddenFolders, '/'].flatMap((path) => ['--remount-ro', path])];
}

/** A folder must be mounted before anything inside it. */
function inMountOrder(mounts: readonly Mount[]): Mount[] {
  return [...mounts].sort((a, b) => a.path.length - b.path.length);
}
