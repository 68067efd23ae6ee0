// Retries and forks of runs whose history is much larger than what they may hold of it.
import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { step, useEngine } from '../support/index.ts';

const host = useEngine({ limits: { historyBytes: 100_000 } });
const once = { retryPolicy: { maxAttempts: 1 } };
const large = (name) => `${name}`.padEnd(20_000, '.');
const writes = (key, make) => (ctx) => StepResult.ok({ mutatedState: { [key]: make(ctx) } });

/** Makes a step that fails the first time only. */
function flaky(after) {
  let calls = 0;
  return step('flaky', () => (calls++ === 0 ? StepResult.failed('broken') : StepResult.ok()), { after, ...once });
}

/** Gives the states with which a fork and a retry of the failed run complete. */
async function forkAndRetry(steps) {
  const { id, status } = await host.run(steps);
  expect(status).toBe('failed');
  const fork = await host.ws.wait((await host.ws.fork(id)).id);
  const forkOfFork = await host.ws.wait((await host.ws.fork(fork.id, { fromStep: 'flaky' })).id);
  await host.ws.retry(id);
  const runs = [fork, forkOfFork, await host.ws.wait(id)];
  expect(runs.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  return runs.map(({ state }) => state);
}

test('outputs that later rounds have replaced are not held, and those that were appended are', async () => {
  const round = (ctx) => ctx.read('round');
  const note = (ctx) => large(round(ctx)).slice(0, 400);
  const states = await forkAndRetry([
    {
      id: 'poll',
      repeat: { until: 'round == 30', max: 30 },
      steps: [
        step(
          'fetch',
          writes('page', (ctx) => large(round(ctx))),
          { outputKey: 'page' },
        ),
        step('note', writes('notes', note), { outputKey: 'notes', reducer: 'append' }),
      ],
    },
    flaky('poll'),
  ]);
  const notes = Array.from({ length: 30 }, (_, index) => large(index + 1).slice(0, 400));
  for (const state of states) expect(state).toMatchObject({ page: large(30), notes });
});

test('nor is what finished items wrote', async () => {
  const items = Array.from({ length: 30 }, (_, index) => index);
  const states = await forkAndRetry([
    step(
      'first',
      writes('kept', () => large('first')),
      { outputKey: 'kept' },
    ),
    {
      id: 'loop',
      after: 'first',
      each: items,
      steps: [
        step(
          'fetch',
          writes('page', () => large('item')),
          { outputKey: 'page' },
        ),
      ],
    },
    flaky('loop'),
  ]);
  for (const state of states) expect(state).toEqual({ kept: large('first') });
});

test('a retry or a fork that needs more than the limit is refused, and the run stays as it was', async () => {
  const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
  const { id } = await host.run([
    ...ids.map((key) =>
      step(
        key,
        writes(key, () => large(key)),
        { outputKey: key },
      ),
    ),
    flaky(ids),
  ]);
  const refusal = { code: 'limit', message: expect.stringContaining('100000 bytes (limits.historyBytes)') };
  await expect(host.ws.fork(id)).rejects.toMatchObject(refusal);
  await expect(host.ws.retry(id)).rejects.toMatchObject(refusal);
  expect((await host.ws.getRun(id)).status).toBe('failed');
});
