import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { step, until, useEngine } from '../support/index.ts';
import { approved, useNotes } from './notes.ts';

const host = useEngine();
const { notes, note } = useNotes();

async function startUntil(steps, id, isThere) {
  await host.engine.putTemplate({ id: 'failing', steps });
  const run = await host.engine.start('failing');
  await until(async () => isThere((await host.engine.getRun(run.id)).steps.find((each) => each.id === id)));
  return run.id;
}

test('a terminal does not complete a run while a block that has failed runs its handlers', async () => {
  const steps = [
    { id: 'work', steps: [note('a', 'a', { failsOnceOn: ['a'] })], onFailure: [{ id: 'tidy', ask: 'Tidy?' }] },
    { id: 'gate', ask: 'Done?' },
    { id: 'end', kind: 'terminal', after: 'gate' },
  ];
  const id = await startUntil(steps, 'tidy', ({ status }) => status === 'suspended');
  await until(async () => (await host.engine.getRun(id)).status === 'suspended');
  await host.engine.submit(id, 'gate', approved);
  await host.engine.submit(id, 'tidy', approved);
  expect(await host.engine.wait(id)).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/"a" failed: boom/),
  });
});

test("what a block's failed attempt wrote is taken out again, and what a step beside it wrote stays", async () => {
  const appends = { outputKey: 'list', reducer: 'append' };
  const inside = [note('a', 'a', appends), note('b', 'b', { after: 'a', failsOnceOn: ['b'] })];
  const run = await host.run([
    { id: 'work', steps: inside, retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } },
    note('beside', 'beside', appends),
  ]);
  expect(notes.filter((text) => text === 'a')).toHaveLength(2);
  expect(run.state.list.toSorted()).toEqual(['a', 'beside']);
});

test('a kill ends a block that is waiting for its next attempt', async () => {
  const retryPolicy = { maxAttempts: 3, initialDelayMs: '1h' };
  const steps = [{ id: 'work', steps: [note('a', 'a', { failsOnceOn: ['a'] })], retryPolicy }];
  const id = await startUntil(steps, 'work', ({ error }) => error);
  await host.engine.kill(id, 'work');
  expect((await host.engine.wait(id)).error).toBe('Step "work" failed: It was killed');
});

test('a block with a step that is not idempotent is not tried again after its timeout', async () => {
  const charge = step('charge', () => StepResult.suspendUntilEvent('never'), { extras: { idempotent: false } });
  const retryPolicy = { maxAttempts: 2, initialDelayMs: 1 };
  const run = await host.run([{ id: 'work', steps: [charge], timeoutMs: 50, retryPolicy }]);
  expect(run.steps.find(({ id }) => id === 'work')).toMatchObject({ status: 'failed', attempts: 1 });
});

test('an error that was tolerated in one round is gone once the step completes in a later one', async () => {
  const steps = [note('a', 'a', { failsOnceOn: ['a'], continueOnFail: true })];
  const run = await host.run([{ id: 'work', steps, repeat: { until: { step: 'a' } } }]);
  expect([run.status, notes, run.state]).toEqual(['completed', ['a', 'a'], {}]);
});
