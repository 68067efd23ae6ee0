import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, onTestFinished, vi } from 'vitest';
import { probeSandbox } from '../../bodies/sandbox/probe.ts';
import { freshFolder } from '../support/index.ts';

const support = await probeSandbox();
if (!support.available && process.env.RUNCHART_TEST_REQUIRE_SANDBOX === '1') {
  throw new Error(`RUNCHART_TEST_REQUIRE_SANDBOX is 1, but ${support.problem}`);
}

export const describeSandbox = describe.skipIf(!support.available);

export const confined = (run: string, fields: object = {}) => ({
  ...{ id: 's', run, sandbox: true, outputKey: 'out' },
  ...fields,
});

/** A script that prints each of these commands that succeeds. */
export const succeeding = (...commands: string[]) =>
  commands.map((command) => `if (${command}) &>/dev/null; then cat <<'END'\n${command}\nEND\nfi`).join('\n');

/** A folder with these files. Those that begin with `#!` are executable. */
export function folderWith(files: Record<string, string> = {}): string {
  const folder = realpathSync(freshFolder());
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** Gives the engine's user a home with these files, for this test. */
export function userHome(files: Record<string, string>): string {
  const home = folderWith(files);
  vi.stubEnv('HOME', home);
  return home;
}

/** A server on loopback that answers with its name, and records what it was asked. */
export async function localServer(name: string) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.write(name);
    request.pipe(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, requests, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** Counts the machine's processes that have this word among their arguments. A sandbox numbers its own anew. */
export function processesWith(word: string): number {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').includes(word);
    } catch {
      return false;
    }
  }).length;
}
