// Every sandbox has the same namespaces, and shows the same parts of the operating system.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { lstatOf, realPathOf } from '../../../runtime/contract/paths.ts';
import { type Mount, mountArguments, mountWithAlias } from './mounts.ts';

const nobody = '65534';

export const isolationArguments = (): string[] => [
  '--unshare-all',
  // Root without capabilities cannot make a sandbox of its own, as Codex does for every command. Any other user can.
  ...(process.getuid?.() === 0 ? ['--unshare-user', '--uid', nobody, '--gid', nobody] : []),
  // Bubblewrap leaves root its capabilities, with which it could undo the mounts.
  ...['--cap-drop', 'ALL'],
  ...['--dev', '/dev', '--proc', '/proc'],
  // Root owns the kernel's settings, and needs no capability to write them.
  ...['--ro-bind', '/proc/sys', '/proc/sys', '--ro-bind-try', '/proc/sysrq-trigger', '/proc/sysrq-trigger'],
];

const systemFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/nix/store'];
const rescanMs = 60_000;

let lastScan: { at: number; paths: string[] } | undefined;

/** Returns the system's programs, libraries and public settings. */
export function systemMounts(): Mount[] {
  if (!lastScan || performance.now() - lastScan.at > rescanMs) {
    lastScan = { at: performance.now(), paths: findPrivatePaths('/etc') };
  }
  return [...shownFolders(), ...lastScan.paths.map((path): Mount => ({ type: 'hide', path }))];
}

/** Returns the arguments for a sandbox that holds nothing but the system. */
export function systemArguments(): string[] {
  return mountArguments(shownFolders());
}

function shownFolders(): Mount[] {
  return systemFolders.flatMap((folder) => {
    const real = realPathOf(folder);
    return real ? mountWithAlias('read', folder, real) : [];
  });
}

/** Finds what not every user may read, such as password hashes, host keys and a service's environment file. */
function findPrivatePaths(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatOf(path);
    if (!stats || stats.isSymbolicLink()) return [];
    if (!stats.isDirectory()) return stats.mode & 0o004 || stats.size === 0 ? [] : [path];
    return (stats.mode & 0o005) === 0o005 ? findPrivatePaths(path) : [path];
  });
}
