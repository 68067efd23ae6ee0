import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEngine, StepResult } from 'runchart';
import { expect, test, vi } from 'vitest';
import { standInGitHub, token } from '../github/stand-in.ts';
import { freshFolder, logText, step, useEngine } from '../support/index.ts';
import { sign } from '../triggers/sender.ts';

const host = useEngine();

async function withFolder(options = {}) {
  const dir = join(freshFolder(), 'secrets');
  mkdirSync(dir);
  await host.restart({ secrets: { dir }, ...options });
  return { dir, write: (name, text) => writeFileSync(join(dir, name), text) };
}

test('each use reads the file anew, without its byte-order mark and last line break, and masks it', async () => {
  const { write } = await withFolder();
  vi.stubEnv('API_KEY', 'from-the-environment');
  const template = {
    secrets: ['API_KEY'],
    steps: [{ id: 'a', run: 'echo "$API_KEY has" $(printf %s "$API_KEY" | wc -c)' }],
  };
  const logOfRun = async () => logText(host.ws, (await host.run(template)).id);
  expect(await logOfRun()).toMatch(/\* has 20/);
  write('API_KEY', '\ufefffirst-value\r\n');
  expect(await logOfRun()).toMatch(/\* has 11/);
  write('API_KEY', 'the-second-value');
  expect(await logOfRun()).toMatch(/\* has 16/);
});

test('a value that is rotated during a step is masked too, and the function comes first', async () => {
  let turn = 0;
  const { write } = await withFolder({
    secret: (name) => (name === 'API_KEY' ? `rotated-value-${turn++}` : undefined),
  });
  write('API_KEY', 'unused');
  const logs = step('a', (ctx) => {
    for (const _ of [1, 2]) ctx.log(`key ${ctx.secret('API_KEY')}`);
    return StepResult.ok();
  });
  const run = await host.run({ secrets: ['API_KEY'], steps: [logs] });
  expect(await logText(host.ws, run.id)).toMatch(/^key \*+\nkey \*+\n$/);
});

test('GITHUB_TOKEN and the secret of a webhook come from files', async () => {
  const { write } = await withFolder();
  await standInGitHub();
  vi.stubEnv('GITHUB_TOKEN', undefined);
  const call = [{ id: 'call', bodyKey: 'github.request', extras: { route: 'GET /repos/acme/app/tags' } }];
  write('GITHUB_TOKEN', 'an-expired-token');
  expect((await host.run(call)).error).toContain('401');
  write('GITHUB_TOKEN', `${token}\n`);
  expect((await host.run(call)).status).toBe('completed');

  write('HOOK_SECRET', 'signing-secret\n');
  const id = await host.save({ on: [{ webhook: true, secretEnv: 'HOOK_SECRET' }], steps: [{ id: 'a', run: 'true' }] });
  const [trigger] = (await host.ws.listTriggers(id)).items;
  const headers = { 'X-Hub-Signature-256': sign('{}', 'signing-secret') };
  const request = new Request('http://localhost/', { method: 'POST', body: '{}', headers });
  expect(await host.engine.receiveWebhook(trigger.token, request)).toMatchObject({ status: 'dispatched' });
});

test('a sandbox does not show the folder', async () => {
  const { dir, write } = await withFolder();
  write('OTHER', 'not-for-this-step');
  const run = await host.run([{ id: 'a', cwd: join(dir, '..'), sandbox: true, run: 'cat secrets/OTHER' }]);
  expect(run.error).toContain('No such file');
});

test('a missing folder is refused, and an unreadable secret fails its step', async () => {
  await expect(createEngine({ secrets: { dir: join(freshFolder(), 'none') } })).rejects.toThrow('There is no folder');
  mkdirSync(join((await withFolder()).dir, 'API_KEY'));
  const run = await host.run({ secrets: ['API_KEY'], steps: [{ id: 'a', run: 'true' }] });
  expect(run.error).toContain('The secret API_KEY cannot be read');
});
