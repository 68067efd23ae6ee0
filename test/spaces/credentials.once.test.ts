import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logText, useEngine } from '../support/index.ts';
import { freshRepo, git, space } from './repositories.ts';

const host = useEngine();
const token = 'ghp_cloneToken0123456789';
const encoded = btoa(`x-access-token:${token}`);

/** A private repository on a loopback port, by git's plain HTTP protocol. */
async function servePrivateRepo() {
  const repo = freshRepo();
  git(repo, 'update-server-info');
  const offered: (string | undefined)[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    offered.push(headers.authorization);
    if (headers.authorization !== `Basic ${encoded}`)
      return response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end();
    return readFile(join(repo, '.git', url.replace('/acme/app.git', '').replace(/\?.*/, ''))).then(
      (bytes) => response.end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { origin, url: `${origin}/acme/app.git`, offered };
}

test('GITHUB_TOKEN opens a private repository, goes to no other server, and is written nowhere', async () => {
  const [github, other] = [await servePrivateRepo(), await servePrivateRepo()];
  vi.stubEnv('GITHUB_API_URL', `${github.origin}/api/v3`);
  vi.stubEnv('GITHUB_TOKEN', token);
  expect(await host.ws.putRepo({ id: 'app', url: github.url })).toMatchObject({ fullName: 'acme/app' });
  const run = await host.run([space(['app@work'])]);
  expect(run.status).toBe('completed');
  expect(await logText(host.ws, run.id)).not.toContain(token);
  expect(spawnSync('grep', ['-rlF', '-e', token, '-e', encoded, host.store.home]).status).toBe(1);

  await expect(host.ws.putRepo({ id: 'other', url: other.url })).rejects.toThrow('terminal prompts disabled');
  expect(other.offered).toEqual([undefined]);
  const withToken = other.url.replace('//', `//${token}@`);
  await expect(host.ws.putRepo({ id: 'other', url: withToken })).rejects.toThrow('Leave the credential out');
});
