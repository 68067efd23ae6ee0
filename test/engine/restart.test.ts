import { join } from 'node:path';
import { StepResult } from 'runchart';
import { expect, test, vi } from 'vitest';
import {
  ask,
  freshStore,
  hang,
  openEngine,
  pass,
  set,
  statuses,
  step,
  stepOf,
  until,
  untilAborted,
  useEngine,
  waitFor,
} from '../support/index.ts';
import { query } from '../support/postgres.ts';

// A lease that no test could wait out: a closing engine must hand its runs over.
const host = useEngine({ leaseMs: 3600_000 });

test('an interrupted body runs again on the same attempt, and a committed one does not', async () => {
  const committed = vi.fn(() => StepResult.ok());
  const interrupted = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
  const id = await host.start([step('a', committed), step('b', interrupted, { after: 'a' })]);
  const [first] = await until(() => interrupted.mock.calls[0]);
  await host.restart();
  expect(first.signal.aborted).toBe(true);
  expect(stepOf(await host.ws.wait(id), 'b')).toMatchObject({ status: 'completed', attempts: 1 });
  const [second] = interrupted.mock.calls[1];
  expect([second.attempt, second.idempotencyKey]).toEqual([1, first.idempotencyKey]);
  expect(committed).toHaveBeenCalledOnce();
});

test('an interrupted resume is called again with the same outcome', async () => {
  const run = vi.fn(() => StepResult.suspendUntilEvent('go', { memo: 'noted' }));
  const resume = vi
    .fn(({ memo }, { event }) => StepResult.ok({ mutatedState: { memo, data: event.data } }))
    .mockImplementationOnce(untilAborted);
  const id = await host.start([step('a', { run, resume })]);
  await host.ws.send(id, { type: 'go', data: 7 });
  await until(() => resume.mock.calls.length);
  await host.restart();
  expect((await host.ws.wait(id)).state).toEqual({ memo: 'noted', data: 7 });
  expect(run).toHaveBeenCalledOnce();
});

test('waiting runs are as they were, with no second task or child', async () => {
  const child = await host.save([ask('inner')]);
  const body = vi.fn(({ createTask, startChild }) =>
    StepResult.suspendUntilTasksComplete([createTask(), startChild(child)]),
  );
  const before = await host.runUntilIdle([set('a', 1), step('b', body, { outputKey: 'b' })]);
  const [taskId, childId] = stepOf(before, 'b').waitingFor.ids;
  await host.idle(childId);
  await host.restart();
  expect(await host.ws.getRun(before.id)).toEqual(before);
  await host.ws.completeTask(taskId, { output: 'task' });
  await host.ws.submit(childId, 'inner', 'child');
  expect((await host.ws.wait(before.id)).state.b).toEqual(['task', { inner: 'child' }]);
  expect(body).toHaveBeenCalledOnce();
  expect((await host.ws.listRuns()).items).toHaveLength(2);
});

test('a run with a long journal is restored exactly', async () => {
  const ids = Array.from({ length: 300 }, (_, index) => `s${index}`);
  const chain = ids.map((id, index) => set(id, index, { after: ids[index - 1], outputKey: 'all', reducer: 'append' }));
  const last = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
  const id = await host.start([...chain, step('last', last, { after: ids.at(-1) })]);
  await until(() => last.mock.calls.length);
  const before = await host.ws.getRun(id);
  await host.restart();
  const after = await host.ws.wait(id);
  expect(after.state).toEqual({ all: ids.map((_, index) => index) });
  expect(after.steps.slice(0, -1)).toEqual(before.steps.slice(0, -1));
});

test('a new engine takes up runs without being asked', async () => {
  const next = vi.fn(() => StepResult.ok());
  const work = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
  await host.start([
    step('nap', () => StepResult.suspendUntil(Date.now() + 500)),
    step('next', next, { after: 'nap' }),
  ]);
  await host.start([step('work', work)]);
  await until(() => work.mock.calls.length);
  await host.restart();
  await until(() => work.mock.calls.length === 2 && next.mock.calls.length);
});

test('closing does not wait for ever for a body that ignores its signal', async () => {
  const deaf = vi.fn(() => StepResult.ok()).mockImplementationOnce(() => new Promise(() => {}));
  const id = await host.start([step('a', deaf)]);
  await until(() => deaf.mock.calls.length);
  await host.restart();
  expect((await host.ws.wait(id)).status).toBe('completed');
});

test("an engine with moves: 'own' leaves other runs alone until it is asked to resume one", async () => {
  const work = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
  const id = await host.start([step('work', work)]);
  await until(() => work.mock.calls.length);
  await host.restart({ moves: 'own' });
  const child = await host.save([step('nap', () => StepResult.suspendUntil(Date.now() + 300))]);
  const own = await host.run([
    step('call', ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(child)])),
  ]);
  expect(own.status).toBe('completed');
  expect(work).toHaveBeenCalledOnce();
  await host.ws.resume(id);
  expect((await host.ws.wait(id)).status).toBe('completed');
});

test('an engine that lacks a body keeps an event for the one that has it', async () => {
  const withBody = { bodies: { 'acme.special': () => StepResult.ok() } };
  await host.restart(withBody);
  const { id } = await host.runUntilIdle([waitFor('go'), { id: 'special', bodyKey: 'acme.special', after: 'go' }]);
  const doomed = await host.start([hang('busy'), { id: 'special', bodyKey: 'acme.special', after: 'busy' }]);
  await host.restart({});
  await host.ws.send(id, { type: 'go' });
  expect((await host.ws.cancel(doomed)).status).toBe('cancelled');
  await host.run([pass('a')]);
  expect((await host.ws.getRun(id)).finishedAt).toBeNull();
  await host.restart(withBody);
  expect(statuses(await host.ws.wait(id)).special).toBe('completed');
});

test('a database from a newer version is refused, every time', async () => {
  const store = await freshStore();
  await (await openEngine(store)).close();
  const oneMore = 'insert into runchart.migrations select max(number) + 1 from runchart.migrations';
  if (store.databaseUrl) await query(store.databaseUrl, oneMore);
  else {
    const { PGlite } = await import('@electric-sql/pglite');
    const database = new PGlite(join(store.home, 'db'));
    await database.exec(oneMore);
    await database.close();
  }
  await expect(openEngine(store)).rejects.toMatchObject({ code: 'database-too-new' });
  await expect(openEngine(store)).rejects.toMatchObject({ code: 'database-too-new' });
});
