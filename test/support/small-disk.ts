import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, rmSync, statfsSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export type SmallDisk = Awaited<ReturnType<typeof mountSmallDisk>>;

const namespace = process.getuid?.() === 0 ? ['--mount'] : ['--mount', '--map-root-user'];

export const noSmallDisk = "That takes Linux's unshare, and either root or unprivileged user namespaces.";

export function canMountSmallDisk(): boolean {
  return spawnSync('unshare', [...namespace, 'mount', '-t', 'tmpfs', 'tmpfs', tmpdir()]).status === 0;
}

/**
 * Mounts a file system in memory that can be filled without harm. It is in the mount namespace of a process that holds
 * it, and is reached through that process's root in /proc, so it goes when this process does.
 */
export async function mountSmallDisk(megabytes: number, owner?: { uid: number; gid: number }) {
  const mountPoint = mkdtempSync(join(tmpdir(), 'runchart-disk-'));
  // Only its own user can look into a process's root.
  const asOwner = owner ? `setpriv --reuid ${owner.uid} --regid ${owner.gid} --clear-groups` : '';
  const script = `mount -t tmpfs -o size=${megabytes}m tmpfs "$1" && exec ${asOwner} sh -c 'echo; read -r _'`;
  const holder = spawn('unshare', [...namespace, 'sh', '-c', script, 'sh', mountPoint], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(holder, 'exit');
  await Promise.race([once(holder.stdout, 'data'), exited]);
  if (holder.exitCode !== null) throw new Error(`A small disk cannot be mounted. ${noSmallDisk}`);
  const path = `/proc/${holder.pid}/root${mountPoint}`;
  const ballast = join(path, 'ballast');

  return {
    path,
    /** An engine resolves the links in its home's path, which leads outside the namespace, so a folder is made there too. */
    makeHome() {
      for (const parent of [path, mountPoint]) mkdirSync(join(parent, 'home'));
      return join(path, 'home');
    },
    /** Takes all the free space but `leftBytes`. */
    fill(leftBytes = 0) {
      const { bavail, bsize } = statfsSync(path);
      const file = openSync(ballast, 'a');
      const block = Buffer.alloc(2 ** 20);
      try {
        for (let rest = bavail * bsize - leftBytes; rest > 0; ) rest -= writeSync(file, block.subarray(0, rest));
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      } finally {
        closeSync(file);
      }
    },
    free: () => rmSync(ballast, { force: true }),
    async unmount() {
      holder.stdin.end();
      await exited;
      rmSync(mountPoint, { recursive: true });
    },
  };
}
