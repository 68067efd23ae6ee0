import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { Hono } from 'hono';
import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { ask, pass, useEngine } from '../support/index.ts';
import { serveApi, token } from './api.ts';

const host = useEngine({ limits: { requestBytes: 100_000 } });

async function operations(api) {
  const { paths } = (await api.get('/openapi.json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  );
}

test('every route under /v1 names a scope, and refuses a missing or wrong token', async () => {
  const api = await serveApi(host);
  const guarded = (await operations(api)).filter(({ path }) => path.startsWith('/v1/'));
  expect(guarded.length).toBeGreaterThan(15);
  for (const { method, path, security } of guarded) {
    expect(security).toEqual([{ token: [expect.stringMatching(/^(read|run|approve|admin)$/)] }]);
    for (const Authorization of ['', 'Bearer', 'Bearer wrong', `Bearer ${token}x`, `Basic ${token}`]) {
      const refused = await api.call(method, path.replace(/\{\w+\}/g, 'x'), { headers: { Authorization } });
      expect([path, refused.status, refused.body.code]).toEqual([path, 401, 'unauthorized']);
    }
  }
  expect(await (await fetch(`${api.url}/healthz`)).json()).toEqual({ status: 'ok' });
});

test('an app without a usable token is refused', () => {
  for (const bad of ['', undefined, 'two words']) expect(() => createApp(host.engine, { token: bad })).toThrow(/token/);
});

test('responses fit the OpenAPI document', async () => {
  const api = await serveApi(host);
  const { id, templateId } = await host.runUntilIdle([{ id: 'say', script: 'echo hi' }, ask('gate')]);
  const { components } = (await api.get('/openapi.json')).body;
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  for (const { path, responses } of (await operations(api)).filter(({ method }) => method === 'GET')) {
    const { body } = await api.get(path.replace('{id}', path.includes('templates') ? templateId : id));
    ajv.validate({ ...responses[200].content['application/json'].schema, components }, body);
    expect([path, ajv.errors]).toEqual([path, null]);
  }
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

test('no path, query, header or body gives a 500', async () => {
  const api = await serveApi(host);
  const run = await host.runUntilIdle([ask('gate'), pass('a')]);
  const odd = ['\0', 'a\0b', '__proto__', '-1', '1e99', '99999999999999999999', '2147483648', 'x'.repeat(4000)];
  const text = fc.oneof(fc.constantFrom(run.id, run.templateId, 'gate'), fc.constantFrom(...odd), fc.string());
  const segment = fc.oneof(
    { arbitrary: text.map(encodeURIComponent), weight: 9 },
    fc.constantFrom('%', '%ff', '%c0%80'),
  );
  const value = fc.oneof(text, fc.constant('\ud800'), fc.jsonValue({ maxDepth: 2 }));
  const body = fc.oneof(
    fc.record(
      { templateId: text, dedupKey: value, input: fc.dictionary(text, value) },
      { requiredKeys: ['templateId'] },
    ),
    fc.record({ type: value, data: value }),
    fc.record({ output: value }),
    fc.record({ id: text, steps: fc.array(fc.record({ id: value, bodyKey: text }), { maxLength: 2 }) }),
    fc.constantFrom('', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, '{"type":"a","data":1e999}'),
    value,
  );
  const header = fc.oneof({ arbitrary: fc.constant(host.ws.name), weight: 5 }, fc.string());

  for (const { method, path, parameters = [], requestBody } of await operations(api)) {
    const names = parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name);
    const query = names.length === 0 ? fc.constant({}) : fc.dictionary(fc.constantFrom(...names), text, { maxKeys: 1 });
    const property = fc.asyncProperty(segment, segment, query, body, header, async (id, stepId, query, body, name) => {
      const url = `${path.replace('{id}', id).replace('{stepId}', stepId)}?${new URLSearchParams(query)}`;
      const reply = await api.call(method, url, { body: requestBody && body, headers: { 'X-Workspace': name } });
      expect(reply.status, `${method} ${path}`).toBeLessThan(500);
    });
    await fc.assert(property, { seed: 2, numRuns: 30, endOnFailure: true });
  }
});

test('a closed engine is 503', async () => {
  const api = await serveApi(host);
  await host.restart({}, async () => {
    expect(await api.get('/healthz')).toMatchObject({ status: 503, body: { code: 'engine-closed' } });
  });
});
