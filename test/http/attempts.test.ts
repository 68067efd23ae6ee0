import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { attemptTitle } from '../../machines/attempt.ts';
import { fail, hang, pass, step, stepOf, until, untilAborted, useEngine } from '../support/index.ts';
import { serveApi } from './api.ts';

const host = useEngine();
const textOf = async (api, path: string) => (await api.request('GET', `/v1/runs/${path}`)).text();

test("the log's text has each step's lines whole and together, in the template's order", async () => {
  const api = await serveApi(host);
  const turns: string[] = [];
  const talker = (id: string, other: string, verdict: string) =>
    step(id, async (ctx) => {
      ctx.log(`${id} ... `, 'stdout');
      turns.push(id);
      await until(() => turns.includes(other));
      ctx.log('a warning\n', 'stderr');
      ctx.log(`${verdict}\nno end`, 'stdout');
      return StepResult.ok();
    });
  const { id } = await host.run([talker('one', 'two', 'FAIL'), talker('two', 'one', 'PASS')]);
  const two = '==> two: Attempt 1 <==\na warning\ntwo ... PASS\nno end\n';
  expect(await textOf(api, `${id}/logs/text`)).toBe(
    `==> one: Attempt 1 <==\na warning\none ... FAIL\nno end\n\n${two}`,
  );
  expect(await textOf(api, `${id}/logs/text?stepId=two`)).toBe(two);
  expect((await api.get(`/v1/runs/${id}/logs/text?stepId=three`)).status).toBe(404);
});

test('a failure, a restart of the server and a retry of the run each begin an attempt with a name of its own', async () => {
  const api = await serveApi(host);
  let calls = 0;
  const flaky = (ctx) => {
    ctx.log(`call ${++calls}`);
    if (calls === 2) return untilAborted(ctx);
    return calls < 4 ? StepResult.failed(`broke ${calls}`) : StepResult.ok();
  };
  const id = await host.start([step('work', flaky, { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } })]);
  await until(async () => (await api.get(`/v1/runs/${id}/logs`)).body.items.length === 2);
  await host.restart();
  await host.ws.wait(id);
  await host.ws.retry(id);
  await host.ws.wait(id);

  const after = await serveApi(host);
  const { items } = (await after.get(`/v1/runs/${id}/attempts`)).body;
  const titles = ['Attempt 1', 'Attempt 2', 'Attempt 2, restart 1', 'Attempt 1, after retry 1 of the run'];
  expect(items.map(attemptTitle)).toEqual(titles);
  expect(items.map(({ status, error }) => error ?? status)).toEqual(['broke 1', 'interrupted', 'broke 3', 'completed']);
  expect(await textOf(after, `${id}/logs/text`)).toBe(
    titles.map((title, index) => `==> work: ${title} <==\ncall ${index + 1}\n`).join('\n'),
  );
  expect((await after.get(`/v1/runs/${id}/attempts?repeated=true&cursor=2`)).body.items).toEqual(items.slice(2));
});

test('items that have left the snapshot are listed with the step that failed, and have their own logs', async () => {
  const api = await serveApi(host);
  const check = step('check', (ctx) => {
    const { shard, file } = ctx.state;
    ctx.log(`${shard}/${file}`);
    return shard === 1 && file === 'b' ? StepResult.failed('bad file') : StepResult.ok();
  });
  const files = { id: 'files', each: ['a', 'b'], as: 'file', concurrency: 1, steps: [check] };
  const each = Array.from({ length: 12 }, (_, index) => index);
  const steps = [{ id: 'group', steps: [files] }];
  const { id } = await host.run([{ id: 'shards', each, as: 'shard', onItemFailure: 'continue', steps }]);

  const list = async (query: string) => (await api.get(`/v1/runs/${id}/items?${query}`)).body;
  expect(await list('stepId=shards&status=failed')).toMatchObject({
    items: [{ address: 'shards[1]', label: 'item "1"', failedStep: { id: 'check', address: 'check[1][1]' } }],
    failures: [{ blockId: 'shards', stepId: 'check', count: 1 }],
  });
  expect(await list('stepId=shards&limit=5&cursor=10')).toMatchObject({ total: 12, items: [{}, {}], nextCursor: null });
  expect((await list('stepId=files&address=files[1]')).items.map(({ label }) => label)).toEqual([
    'item "1", item "a"',
    'item "1", item "b"',
  ]);
  expect((await list('stepId=shards&search=ITEM "11')).total).toBe(1);

  const logged = async (stepId: string, address: string) =>
    (await host.ws.logs(id, { stepId, address })).items.map(({ text }) => text).join('');
  expect(await logged('shards', 'shards[1]')).toBe('1/a\n1/b\n');
  expect(await logged('check', 'check[10][1]')).toBe('10/b\n');
  await expect(logged('shards', 'shards[1][1]')).rejects.toMatchObject({ code: 'not-found' });
});

test('a retry takes a failed item off the list, and rounds stay on it with what did not hold', async () => {
  const api = await serveApi(host);
  let isMended = false;
  const item = step('item', ({ state }) => (isMended || state.item === 1 ? StepResult.ok() : StepResult.failed('no')), {
    each: [1, 2],
    concurrency: 1,
  });
  const { id } = await host.run([item, pass('again', { after: 'item', repeat: { until: 'round >= 2' } })]);
  const list = async () => (await api.get(`/v1/runs/${id}/items`)).body;
  expect((await list()).failures).toEqual([{ blockId: 'item', stepId: 'item', count: 1 }]);
  isMended = true;
  await host.ws.retry(id);
  await host.ws.wait(id);
  const { items, failures } = await list();
  expect(failures).toEqual([]);
  expect(items.map(({ address, unmet }) => [address, unmet !== undefined])).toEqual([
    ['item[0]', false],
    ['item[1]', false],
    ['again[1]', true],
    ['again[2]', false],
  ]);
});

test('a step between two attempts says when the next is due', async () => {
  const id = await host.start([fail('flaky', { retryPolicy: { maxAttempts: 2, initialDelayMs: 60_000 } })]);
  const { pause, startedAt } = await until(async () => {
    const flaky = stepOf(await host.ws.getRun(id), 'flaky');
    return flaky.pause && flaky;
  });
  expect(pause.before).toBe('attempt');
  expect(Date.parse(pause.until) - Date.parse(startedAt)).toBeGreaterThanOrEqual(60_000);
});

test("a fork's preview names the steps that the fork then keeps", async () => {
  const api = await serveApi(host);
  const { id } = await host.run([pass('first'), pass('beside'), pass('second', { after: 'first' })]);
  expect((await api.get(`/v1/runs/${id}/fork?fromStep=first`)).body.steps).toEqual([
    { id: 'first', plan: 'run' },
    { id: 'beside', plan: 'kept' },
    { id: 'second', plan: 'run' },
  ]);
  const fork = await host.ws.wait((await host.ws.fork(id, { fromStep: 'first' })).id);
  const { items } = (await api.get(`/v1/runs/${fork.id}/attempts`)).body;
  expect(items.map(({ stepId }) => stepId)).toEqual(['first', 'second']);
  expect((await api.get(`/v1/runs/${id}/fork?fromStep=none`)).status).toBe(422);
});

test('a queued run says which key it waits for, and each open gate is counted', async () => {
  const api = await serveApi(host);
  const template = await host.save({ concurrency: { key: 'main' }, steps: [hang('hold')] });
  const ids = [];
  for (let count = 0; count < 3; count++) ids.push((await host.ws.start(template)).id);
  const waitOf = async (id: string) => (await api.get(`/v1/runs/${id}/key-wait`)).body.wait;
  expect(await waitOf(ids[0])).toBeNull();
  expect(await waitOf(ids[2])).toEqual({ key: 'main', holderId: ids[0], ahead: 1 });
  expect((await host.ws.listRuns()).items.map(({ waitsForKey }) => waitsForKey)).toEqual(['main', 'main', undefined]);

  const { id } = await host.runUntilIdle([{ id: 'go', each: [1, 2, 3], ask: 'Go?' }]);
  expect((await api.get('/v1/gates/count')).body).toEqual({ count: 3 });
  await host.ws.cancel(id);
  expect((await api.get('/v1/gates/count')).body).toEqual({ count: 0 });
});
