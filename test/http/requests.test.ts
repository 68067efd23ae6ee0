import { Hono } from 'hono';
import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { useEngine } from '../support/index.ts';
import { serveApi, token } from './api.ts';

const host = useEngine({ limits: { requestBytes: 100_000 } });

test('an app without a usable token is refused', () => {
  for (const bad of ['', undefined, 'two words']) expect(() => createApp(host.engine, { token: bad })).toThrow(/token/);
});

test('the app works under a prefix, and leaves the rest to its host', async () => {
  const service = new Hono().route('/pipelines', createApp(host.engine, { token }));
  service.get('/pipelines/about', (c) => c.text('ours'));
  const get = (path) => service.request(`/pipelines${path}`, { headers: { Authorization: `Bearer ${token}` } });
  expect((await get('/v1/runs')).status).toBe(200);
  expect(await (await get('/v1/runs/nope')).json()).toMatchObject({ status: 404, code: 'not-found' });
  expect(await (await get('/v1/nope')).json()).toMatchObject({ status: 404, code: 'not-found' });
  expect((await (await get('/openapi.json')).json()).servers).toEqual([{ url: '/pipelines' }]);
  expect(await (await get('/about')).text()).toBe('ours');
});

test.each([
  ['POST', '/v1/runs', '{"templateId":', 'not JSON'],
  ['POST', '/v1/runs', 'templateId=a', 'not JSON'],
  ['POST', '/v1/runs', '', 'body: Required'],
  ['POST', '/v1/runs', new Uint8Array([0x22, 0xff, 0x22]), 'utf-8'],
  ['POST', '/v1/runs', { templateId: 'a', inputs: {} }, 'inputs'],
  ['POST', '/v1/runs', { templateId: 'a', input: [] }, 'body.input'],
  ['POST', '/v1/runs/a/retry', { fromStep: 'b' }, 'fromStep'],
  ['GET', '/v1/runs?status=done', undefined, 'completed'],
  ['GET', '/v1/runs?staus=failed', undefined, 'staus'],
  ['GET', '/v1/runs?status=failed&status=queued', undefined, 'more than once'],
  ['GET', '/v1/runs?limit=0', undefined, 'query.limit'],
])('%s %s with %j is refused, naming the cause', async (method, path, body, cause) => {
  expect(await (await serveApi(host)).call(method, path, { body })).toMatchObject({
    status: 400,
    body: { code: 'invalid-request', detail: expect.stringContaining(cause) },
  });
});

test('a request past the limit is 413, whether or not it states its length', async () => {
  const api = await serveApi(host);
  const text = JSON.stringify({ type: 'a', data: 'x'.repeat(200_000) });
  for (const body of [text, new Blob([text]).stream()]) {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${api.url}/v1/events`, { method: 'POST', headers, body, duplex: 'half' });
    expect(await response.json()).toMatchObject({
      status: 413,
      detail: expect.stringContaining('limits.requestBytes'),
    });
  }
});

test('a closed engine is 503', async () => {
  const api = await serveApi(host);
  await host.restart({}, async () => {
    expect(await api.get('/healthz')).toMatchObject({ status: 503, body: { code: 'engine-closed' } });
  });
});
