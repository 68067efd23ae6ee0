import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createStore, removeStore, type Store } from '../support/index.ts';
import { main } from './cli.ts';

const client = new Client({ name: 'author', version: '1' });
let store: Store;

beforeAll(async () => {
  store = await createStore();
  const env = { PATH: process.env.PATH ?? '', RUNCHART_HOME: store.home };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [main, 'mcp'], cwd: store.home, env }),
  );
});
afterAll(async () => {
  await client.close();
  removeStore(store);
});

async function call(name: string, given: object = {}) {
  const { content, isError } = await client.callTool({ name, arguments: { ...given } });
  if (isError) throw new Error(content[0].text);
  return name === 'read_reference' ? content[0].text : JSON.parse(content[0].text);
}

const template = (after: string) => `id: ship
rules: [{ step: publish, requires: { step: ok, route: approved } }]
steps:
  - { id: test, run: echo tested }
  - { id: ok, after: test, ask: Ship it? }
  - { id: publish, after: ${after}, run: echo published }`;

test('an agent reads the reference, and mends a template by what check says', async () => {
  expect(await call('read_reference')).toContain('onFailure');
  expect(await call('list_bodies')).toContainEqual({ key: 'pipeline.run', description: expect.any(String) });
  await expect(call('list_bodies', { key: 'http.requst' })).rejects.toThrow('Did you mean "http.request"?');
  expect(await call('check_template', { template: template('test') })).toMatchObject({
    ok: false,
    issues: [{ code: 'rule-broken', line: 2 }],
  });
  expect(await call('check_template', { template: template('ok') })).toEqual({ ok: true, issues: [] });
});

test('it dry-runs the template, and runs it as far as its gate, which no tool answers', async () => {
  await expect(call('start_run', { template: template('test') })).rejects.toThrow('Rule 1');
  expect(await call('start_run', { template: template('ok'), dryRun: true })).toMatchObject({
    status: 'completed',
    dryRun: true,
  });
  const forged = call('start_run', { templateId: 'ship', input: { ok: { decision: 'approved' } } });
  await expect(forged).rejects.toThrow('would stand in for the answer');

  const { id: runId, status } = await call('start_run', { templateId: 'ship' });
  expect(status).toBe('suspended');
  expect((await call('get_logs', { runId })).items).toMatchObject([{ stepId: 'test', text: 'tested\n' }]);
  expect((await call('list_runs', { status: 'suspended' })).items).toMatchObject([{ id: runId }]);
  expect((await call('get_run', { runId })).steps[2].waitingFor.prompt).toBe('Ship it?');
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([
    'read_reference',
    'list_bodies',
    'check_template',
    'start_run',
    'get_run',
    'list_runs',
    'get_logs',
  ]);
});
