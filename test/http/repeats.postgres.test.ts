import { expect, test } from 'vitest';
import { useEngine } from '../support/index.ts';
import { serveApi } from './api.ts';

const host = useEngine();
const keyed = (key: string) => ({ 'Idempotency-Key': key });

/** Sends one request three times at once and once more afterwards. */
async function repeat(path: string, body?: unknown, key = 'first') {
  const api = await serveApi(host);
  const post = () => api.post(path, body, keyed(key));
  return [...(await Promise.all([post(), post(), post()])), await post()];
}

test.each([
  ['no other key', {}],
  ['a concurrency key', { concurrency: { key: 'one', onConflict: 'skip' } }],
])('a fork with %s is made once for each idempotency key', async (_, fields) => {
  const steps = [{ id: 'ask', bodyKey: 'human.gate' }];
  await host.ws.putTemplate({ id: 'forked', steps, ...fields });
  const { id } = await host.ws.start('forked', { idempotencyKey: 'first' });
  await host.ws.cancel(id);
  const replies = await repeat(`/v1/runs/${id}/fork`);
  expect(replies.map(({ status, body }) => [status, body.id])).toEqual(Array(4).fill([201, replies[0].body.id]));
  expect((await host.ws.listRuns()).items).toHaveLength(2);

  await host.ws.cancel(replies[0].body.id);
  await host.ws.fork(id, { idempotencyKey: 'second' });
  expect((await host.ws.listRuns()).items).toHaveLength(3);
});

test('a retry is made once for each key, even if the run has failed again', async () => {
  const { id } = await host.runUntilIdle([{ id: 'fail', run: 'exit 1' }]);
  const retries = async () => (await host.ws.history(id)).items.filter(({ type }) => type === 'run.retried').length;
  expect((await repeat(`/v1/runs/${id}/retry`)).map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  await host.ws.wait(id);
  await host.ws.retry(id, { idempotencyKey: 'first' });
  expect(await retries()).toBe(1);
  await host.ws.retry(id, { idempotencyKey: 'second' });
  expect(await retries()).toBe(2);
});

test('a replay is made once for each key', async () => {
  await host.ws.putTemplate({ id: 'hook', on: [{ event: 'pushed' }], steps: [{ id: 'note', run: 'true' }] });
  await host.ws.publish({ type: 'pushed' });
  const [{ id }] = (await host.ws.listDeliveries()).items;
  const replies = await repeat(`/v1/deliveries/${id}/replay`);
  const [{ body: first }] = replies;
  expect(first).toMatchObject({ status: 'dispatched', replayOf: id });
  expect(replies.map(({ body }) => [body.id, body.runId])).toEqual(Array(4).fill([first.id, first.runId]));
  expect((await host.ws.listDeliveries()).items).toHaveLength(2);
  expect((await host.ws.replayDelivery(id, { idempotencyKey: 'second' })).runId).not.toBe(first.runId);
});

test("a repeated answer is told that it has counted, and another's that it has not", async () => {
  const { id, steps } = await host.runUntilIdle([{ id: 'rounds', repeat: { until: 'round >= 2' }, ask: 'Go on?' }]);
  const { opening } = steps.findLast(({ waitingFor }) => waitingFor?.kind === 'answer').waitingFor;
  const path = `/v1/runs/${id}/steps/rounds/output?opening=${opening}`;
  const statuses = async (key: string) =>
    (await repeat(path, { decision: 'approved' }, key)).map(({ status }) => status);
  expect(await statuses('first')).toEqual([200, 200, 200, 200]);
  expect(await statuses('second')).toEqual([409, 409, 409, 409]);
  expect((await repeat(path, { decision: 'rejected' })).map(({ status }) => status)).toEqual([409, 409, 409, 409]);
  expect((await host.ws.history(id)).items.filter(({ type }) => type === 'step.answered')).toHaveLength(1);
});
