import { defineOperation, definePlugin } from 'runchart/plugin';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { createClient } from '../../api/http/client.ts';
import { engineOperations } from '../../api/operations/index.ts';
import { ask, useEngine } from '../support/index.ts';
import { serveApi, token } from './api.ts';

const echo = defineOperation({
  name: 'echo',
  summary: 'Say what the handler was given',
  scope: 'run',
  input: z.strictObject({ id: z.string(), text: z.string().transform((text) => `${text}!`) }),
  positional: ['id'],
  output: z.looseObject({}),
  handler: (input, { caller, workspace }) => ({ ...input, caller: caller?.name ?? null, workspace }),
  http: { method: 'post', path: '/v1/echoes/{id}' },
});
const host = useEngine({ plugins: [definePlugin({ name: 'echoes', operations: [echo] })] });

test('a method and its route give the handler the same input, and the route also the caller', async () => {
  const api = await serveApi(host);
  const given = { id: 'a', text: 'hi!', workspace: host.ws.name };
  expect(await host.ws.echo('a', { text: 'hi' })).toEqual({ ...given, caller: null });
  expect((await api.post('/v1/echoes/a', { text: 'hi' })).body).toEqual({ ...given, caller: 'admin' });

  expect((await api.post('/v1/echoes/a', { text: 'hi', id: 'b' })).status).toBe(400);
  await expect(host.ws.echo('a', { text: 'hi', id: 'b' })).rejects.toThrow('Unrecognized key: "id"');
  await expect(host.ws.echo(1, { text: 'hi' })).rejects.toThrow('Wrong id');
});

test('a declaration with an unknown scope or path parameter is refused', () => {
  const valid = { name: 'a', summary: '', scope: 'read', handler: () => 1 };
  expect(() => defineOperation({ ...valid, scope: 'write' })).toThrow('needs a scope');
  expect(() => defineOperation({ ...valid, http: { method: 'get', path: '/v1/a/{id}' } })).toThrow('no field "id"');
});

test('the operations that change something can be listed', () => {
  const names = engineOperations.filter(({ mutates }) => mutates).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['fork', 'putTemplate', 'revokeToken', 'completeTask']));
  expect(names.filter((name) => /^(get|list|check|verify)/.test(name))).toEqual([]);
});

test('the remote client gives what the library gives', async () => {
  const remote = createClient({ url: (await serveApi(host)).url, token }, host.ws.name);
  expect(await remote.putTemplate({ steps: [ask('..')] }, { id: 'a/b' })).toMatchObject({ id: 'a/b', version: 1 });
  expect(await remote.getTemplateSource('a/b')).toBe(await host.ws.getTemplateSource('a/b'));
  expect(await remote.setTemplateEnabled('a/b', true)).toBeUndefined();
  expect(await remote.putTeam({ id: 't', members: ['x'] })).toEqual(await host.ws.getTeam('t'));

  const { id } = await remote.start('a/b', { idempotencyKey: 'k' });
  expect(await remote.start('a/b', { idempotencyKey: 'k' })).toMatchObject({ id, duplicate: true });
  await host.idle(id);
  await remote.submit(id, '..', 1);
  const ended = await host.ws.wait(id);
  expect(await remote.getRun(id)).toEqual(ended);
  expect(await remote.getRun(id, { at: 1 })).toEqual(await host.ws.getRun(id, { at: 1 }));
  expect(await remote.history(id, { limit: 2 })).toEqual(await host.ws.history(id, { limit: 2 }));

  await expect(remote.fork(id, { formStep: '..' })).rejects.toThrow('formStep');
  await expect(remote.cancel('..')).rejects.toThrow('There is no run ".."');
  expect(await remote.deleteRun(id)).toBeUndefined();
  await expect(remote.getRun(id)).rejects.toMatchObject({ code: 'not-found' });
});
