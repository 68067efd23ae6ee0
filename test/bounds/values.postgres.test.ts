import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { StepResult } from 'runchart';
import { expect, onTestFinished, test } from 'vitest';
import { hasMoreValues } from '../../machines/parse-json.ts';
import { serveApi } from '../http/api.ts';
import { ask, pass, set, step, useEngine } from '../support/index.ts';
import { asForm, deliver, form } from '../triggers/sender.ts';

const host = useEngine({ limits: { values: 1000, stateBytes: 100_000 } });
const objects = (length) => Array.from({ length }, () => ({}));
const overLimit = expect.stringContaining('is over the limit of 1000 (limits.values)');
const tooMany = { items: objects(1000) };

test('values are counted in the text as they would be once parsed', () => {
  const count = (value) =>
    typeof value === 'object' && value ? Object.values(value).reduce((sum, each) => sum + count(each), 1) : 1;
  const isExact = (members, indent) => {
    const text = ` ${JSON.stringify(members, null, indent)}`;
    return hasMoreValues(text, count(members) - 1) && !hasMoreValues(text, count(members));
  };
  fc.assert(fc.property(fc.array(fc.jsonValue()), fc.nat(2), isExact), { seed: 18 });
  expect(hasMoreValues('['.repeat(2000), 1000)).toBe(true);
  expect(hasMoreValues(`[INFO] ${'a,'.repeat(2000)}`, 1000)).toBe(false);
});

test('a webhook with too many values is refused in every form, and its body is not kept', async () => {
  const api = await serveApi(host);
  const id = await host.save({ on: ['webhook'], steps: [pass('a')] });
  const [hook] = (await api.get(`/v1/templates/${id}/triggers`)).body.items;
  for (const reply of [
    await deliver(hook, tooMany),
    await deliver(hook, tooMany, { 'Content-Type': 'text/plain' }),
    await deliver(hook, gzipSync(JSON.stringify({ ...tooMany, pad: 'x'.repeat(70_000) })), {
      'Content-Encoding': 'gzip',
    }),
    await deliver(hook, asForm(tooMany), form),
    await deliver(hook, 'a=1&'.repeat(1001), form),
  ]) {
    expect(reply).toMatchObject({ status: 413, body: { code: 'limit', detail: overLimit } });
  }
  expect((await deliver(hook, 'a&'.repeat(100_000), form)).body.detail).toContain('limit of 100000 fields');
  expect((await host.ws.listDeliveries()).items.map(({ status }) => status)).toEqual(Array(6).fill('rejected'));
  expect((await deliver(hook, { items: objects(990) })).status).toBe(202);
});

test('so is a request, to a route or to MCP', async () => {
  const api = await serveApi(host);
  const id = await host.save([pass('a')]);
  for (const path of ['/v1/runs', '/mcp']) {
    expect(await api.post(path, { templateId: id, input: tooMany })).toMatchObject({
      status: 413,
      body: { detail: overLimit },
    });
  }
});

test('so is an input, an event or an answer that the library is given', async () => {
  const { id } = await host.runUntilIdle([ask('a')]);
  const refusal = { code: 'limit', message: overLimit };
  await expect(host.start([pass('a')], { input: tooMany })).rejects.toMatchObject(refusal);
  await expect(host.ws.send(id, { type: 'e', data: tooMany })).rejects.toMatchObject(refusal);
  await expect(host.ws.publish({ type: 'e', data: tooMany })).rejects.toMatchObject(refusal);
  await expect(host.ws.submit(id, 'a', tooMany)).rejects.toMatchObject(refusal);
});

test('an output with too many values fails its step, from a body, a script or a response', async () => {
  const text = JSON.stringify(tooMany);
  const server = createServer((_, response) => response.setHeader('Content-Type', 'application/json').end(text));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  for (const fields of [
    set('a', tooMany),
    { id: 'a', script: `echo '${text}'`, outputKey: 'a', extras: { parse: 'json' } },
    { id: 'a', bodyKey: 'http.request', outputKey: 'a', extras: { url } },
  ]) {
    expect(await host.run([{ ...fields, retryPolicy: { maxAttempts: 1 } }])).toMatchObject({
      status: 'failed',
      error: overLimit,
    });
  }
});

test('state of tiny objects reaches its limit long before its JSON does', async () => {
  const write = (id) => step(id, () => StepResult.ok({ mutatedState: { [id]: objects(900) } }));
  const run = await host.run(['a', 'b', 'c', 'd', 'e'].map(write));
  expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('limits.stateBytes') });
  expect(JSON.stringify(run.state).length).toBeLessThan(15_000);
});

test('a run that was stored under a higher limit still opens and ends', async () => {
  await host.restart({ limits: {} });
  const { id } = await host.runUntilIdle([set('big', tooMany), ask('a', { after: 'big' })], { input: tooMany });
  await host.restart();
  await host.ws.submit(id, 'a', 1);
  expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', input: tooMany, state: { big: tooMany } });
});
