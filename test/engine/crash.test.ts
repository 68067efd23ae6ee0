import { expect, test } from 'vitest';
import { freshStore, save, start, statuses, stepOf, until, untilStep } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

const freshNodes = async () => nodesOn({ ...(await freshStore()), leaseMs: 1000 });

test('after kill -9, no committed step runs again, and an interrupted one does unless it is not idempotent', async () => {
  const nodes = await freshNodes();
  const first = await nodes.start('first');
  const signed = { outputKey: 'by', reducer: 'append' };
  const plain = await start(first.engine, [
    { id: 'committed', bodyKey: 'node.pass', ...signed },
    { id: 'interrupted', bodyKey: 'node.hold', after: 'committed', ...signed },
    { id: 'last', bodyKey: 'node.pass', after: 'interrupted', ...signed },
  ]);
  const guarded = await start(first.engine, [
    {
      id: 'pay',
      bodyKey: 'node.hold',
      continueOnFail: true,
      retryPolicy: { maxAttempts: 3 },
      extras: { idempotent: false },
    },
    { id: 'receipt', bodyKey: 'node.pass', after: 'pay' },
  ]);
  await until(() => nodes.calls('interrupted').length && nodes.calls('pay').length);
  await first.kill();

  nodes.release('second');
  const { engine } = await nodes.start('second');
  expect(await engine.wait(plain)).toMatchObject({ status: 'completed', state: { by: ['first', 'second', 'second'] } });
  expect(nodes.calls('committed')).toHaveLength(1);
  expect(nodes.calls('interrupted').map(({ attempt }) => attempt)).toEqual([1, 1]);

  const run = await engine.wait(guarded);
  expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('idempotent') });
  expect(statuses(run)).toMatchObject({ pay: 'failed', receipt: 'pending' });
  expect(nodes.calls('pay')).toHaveLength(1);
});

test('a start, an event and an answer survive kill -9 right after they are acknowledged', async () => {
  const nodes = await freshNodes();
  const first = await nodes.start('first');
  const templateId = await save(first.engine, [
    { id: 'gate', bodyKey: 'node.ask', outputKey: 'answer' },
    { id: 'signal', bodyKey: 'node.event', after: 'gate', outputKey: 'event' },
  ]);
  const { id } = await first.engine.start(templateId);
  await first.engine.wait(id, { orSuspended: true });
  const [started] = await Promise.all([
    first.engine.start(templateId, { input: { n: 1 } }),
    first.engine.send(id, { type: 'signal', data: 'sent' }),
    first.engine.submit(id, 'gate', 'given'),
  ]);
  await first.kill();

  const { engine } = await nodes.start('second');
  expect((await engine.wait(id)).state).toEqual({ answer: 'given', event: 'sent' });
  expect(await engine.wait(started.id, { orSuspended: true })).toMatchObject({ status: 'suspended', input: { n: 1 } });
  expect(nodes.calls('gate').filter(({ runId }) => runId === id)).toHaveLength(1);
});

test('a sleep, a backoff and a timeout keep their deadlines, whether those passed in the outage or not', async () => {
  const nodes = await freshNodes();
  const first = await nodes.start('first');
  const timers = (ms) => [
    { id: 'sleep', bodyKey: 'node.sleep', extras: { ms } },
    { id: 'woken', bodyKey: 'node.pass', after: 'sleep' },
    { id: 'backoff', bodyKey: 'node.failOnce', retryPolicy: { maxAttempts: 2, initialDelayMs: ms } },
    { id: 'timeout', bodyKey: 'node.event', timeoutMs: ms, continueOnFail: true },
  ];
  const began = Date.now();
  const runs = [];
  for (const ms of [3000, 7000]) {
    const id = await start(first.engine, timers(ms));
    await untilStep(first.engine, id, 'sleep', 'suspended');
    await untilStep(first.engine, id, 'timeout', 'suspended');
    await until(async () => JSON.stringify(await first.engine.history(id)).includes('not yet'));
    runs.push({ id, ms });
  }
  await first.kill();

  await until(() => Date.now() > began + 3500);
  const { engine } = await nodes.start('second');
  const restarted = Date.now();
  for (const { id, ms } of runs) {
    const run = await engine.wait(id);
    expect(statuses(run)).toMatchObject({ woken: 'completed', backoff: 'completed', timeout: 'failed' });
    for (const stepId of ['sleep', 'backoff', 'timeout']) {
      const firedAt = Date.parse(stepOf(run, stepId).finishedAt);
      expect(firedAt, stepId).toBeGreaterThanOrEqual(began + ms);
      // A timer that began again with the engine would fire at about `restarted + ms`.
      expect(firedAt, stepId).toBeLessThan(restarted + ms - 500);
    }
    const called = nodes.calls().filter(({ runId }) => runId === id);
    expect(called.map(({ stepId }) => stepId).sort()).toEqual(['backoff', 'backoff', 'sleep', 'timeout', 'woken']);
  }
});

test('a run limit holds through cancels and a crash, and the queue drains in order', async () => {
  const nodes = await freshNodes();
  const first = await nodes.start('first');
  const templateId = await save(first.engine, { maxParallelRuns: 2, steps: [{ id: 'go', bodyKey: 'node.event' }] });
  const ids = [];
  while (ids.length < 5) ids.push((await first.engine.start(templateId)).id);
  await first.engine.cancel(ids[2]);
  await first.engine.cancel(ids[0]);
  await first.kill();

  const { engine } = await nodes.start('second');
  const all = () => Promise.all(ids.map(async (id) => (await engine.getRun(id)).status));
  for (const id of [ids[1], ids[3]]) await engine.wait(id, { orSuspended: true });
  expect(await all()).toEqual(['cancelled', 'suspended', 'cancelled', 'suspended', 'queued']);
  await engine.send(ids[1], { type: 'go' });
  await engine.wait(ids[4], { orSuspended: true });
  expect(await all()).toEqual(['cancelled', 'completed', 'cancelled', 'suspended', 'suspended']);
});
