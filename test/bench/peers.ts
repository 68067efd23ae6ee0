import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';

const packages = { dbos: '@dbos-inc/dbos-sdk', restate: '@restatedev/restate-server' };

const manifest = (...folder: string[]) => join(import.meta.dirname, ...folder, 'package.json');
const read = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const pinned: Record<string, string> = read(manifest()).dependencies;

export function peerVersion(peer: keyof typeof packages) {
  return pinned[packages[peer]];
}

export async function installPeers() {
  const isInstalled = ([name, version]: [string, string]) =>
    existsSync(manifest('node_modules', name)) && read(manifest('node_modules', name)).version === version;
  if (Object.entries(pinned).every(isInstalled)) return;
  console.error('Installing the peers in test/bench/node_modules');
  // Restate's package has an install script that reports the install.
  await execa('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: import.meta.dirname });
}

/** Put before a command, this runs it in a network namespace that has loopback and nothing else. */
export const loopbackOnly = ['unshare', '--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** Why this machine cannot make that namespace, if it cannot. */
export async function namespaceProblem() {
  const result = await execa(loopbackOnly[0], [...loopbackOnly.slice(1), 'true'], { reject: false });
  return result.failed ? result.stderr || result.originalMessage || result.shortMessage : undefined;
}
