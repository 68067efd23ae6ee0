import { StepResult } from 'runchart';
import { expect, test, vi } from 'vitest';
import { freshStore, hang, latch, openEngine, pass, start, statuses, step, until } from '../support/index.ts';

/** A step that is not idempotent, and that executes until `finish` is called. */
function held(id) {
  const [began, end] = [latch(), latch()];
  const run = vi.fn(async () => {
    began.open();
    await end.promise;
    return StepResult.ok();
  });
  return { step: step(id, run, { extras: { idempotent: false } }), run, began: began.promise, finish: end.open };
}

test('a drain lets the executing step finish, starts no other, and still answers', async () => {
  const store = await freshStore();
  const engine = await openEngine({ ...store, concurrency: 1 });
  const [slow, later] = [held('slow'), vi.fn(() => StepResult.ok())];
  const id = await start(engine, [slow.step, step('next', later, { after: 'slow' })]);
  await slow.began;
  const queued = await start(engine, [step('queued', later)]);
  const closed = engine.close({ drainMs: 600_000 });
  const late = await start(engine, [step('late', later)]);
  slow.finish();
  await closed;
  expect(later).not.toHaveBeenCalled();

  const next = await openEngine(store);
  for (const each of [id, queued, late]) expect((await next.wait(each)).status).toBe('completed');
  expect([slow.run.mock.calls.length, later.mock.calls.length]).toEqual([1, 3]);
});

test('another node takes a run as soon as none of its steps executes on the draining one', async () => {
  const store = await freshStore();
  const engine = await openEngine(store);
  const [short, long] = [held('short'), held('long')];
  const id = await start(engine, [short.step, pass('next', { after: 'short' })]);
  const longId = await start(engine, [long.step]);
  await Promise.all([short.began, long.began]);
  const peer = await openEngine({ ...store, leaseMs: 1000 });
  const closed = engine.close({ drainMs: 600_000 });
  short.finish();
  expect((await peer.wait(id)).status).toBe('completed');
  long.finish();
  await closed;
  expect((await peer.wait(longId)).status).toBe('completed');
});

test.each([
  ['its time is up', (engine) => engine.close({ drainMs: 20 })],
  ['close is called again', (engine) => Promise.all([engine.close({ drainMs: 600_000 }), engine.close()])],
])('a drain stops what still executes when %s', async (_, close) => {
  const store = await freshStore();
  const engine = await openEngine(store);
  const id = await start(engine, [hang('slow', { extras: { idempotent: false } })]);
  await until(async () => (await engine.history(id)).items.some(({ type }) => type === 'step.began'));
  await expect(engine.close({ drainMs: -1 })).rejects.toMatchObject({ code: 'invalid-input' });
  await close(engine);
  const run = await (await openEngine(store)).wait(id);
  expect([statuses(run).slow, run.error]).toEqual(['failed', expect.stringContaining('It was interrupted')]);
});
