import { StepResult } from 'runchart';
import { describe, expect, test, vi } from 'vitest';
import {
  ask,
  fail,
  hang,
  latch,
  pass,
  router,
  set,
  statuses,
  step,
  stepOf,
  until,
  untilAborted,
  untilStep,
  useEngine,
  waitFor,
} from '../support/index.ts';

const host = useEngine();
const conflict = { code: 'conflict' };
const failsOnce = () => vi.fn(() => StepResult.ok()).mockReturnValueOnce(StepResult.failed('first time'));
/** Lets any timer that is due by then fire. */
const outlast = (ms) => host.run([step('nap', () => StepResult.suspendUntil(Date.now() + ms))]);

describe('cancel', () => {
  test.each([
    ['executing', untilAborted],
    ['at a gate', () => StepResult.suspendUntilAnswer()],
    ['asleep', () => StepResult.suspendUntil(Date.now() + 500)],
    ['in backoff', () => StepResult.failed('not yet')],
  ])('while a step is %s, the run ends and nothing starts afterwards', async (_, script) => {
    const [body, next] = [vi.fn(script), vi.fn()];
    const retryPolicy = { maxAttempts: 2, initialDelayMs: 500 };
    const id = await host.start([step('a', body, { retryPolicy }), step('next', next, { after: 'a' })]);
    await until(() => body.mock.calls.length);
    const run = await host.ws.cancel(id);
    expect(run).toMatchObject({ status: 'cancelled', finishedAt: expect.any(String) });
    expect(stepOf(run, 'a')).toMatchObject({ status: 'cancelled', waitingFor: null });
    await outlast(500);
    expect(await host.ws.getRun(id)).toEqual(run);
    expect([body.mock.calls.length, next.mock.calls.length]).toEqual([1, 0]);
  });

  test('it aborts the signal, and a result that comes anyway is ignored', async () => {
    const result = latch();
    const body = vi.fn(() => result.promise);
    const id = await host.start([step('a', body)]);
    const [{ signal }] = await until(() => body.mock.calls[0]);
    await host.ws.cancel(id);
    await until(() => signal.aborted);
    result.open(StepResult.ok({ mutatedState: { late: true } }));
    await outlast(0);
    expect((await host.ws.getRun(id)).state).toEqual({});
  });

  test('a step that had no worker slot yet never executes', async () => {
    await host.restart({ concurrency: 1 });
    const blocker = await host.start([hang('busy')]);
    const body = vi.fn();
    await host.ws.cancel(await host.start([step('a', body)]));
    await host.ws.cancel(blocker);
    await outlast(0);
    expect(body).not.toHaveBeenCalled();
  });

  test('a run that has ended cannot be cancelled', async () => {
    await expect(host.ws.cancel((await host.run([pass('a')])).id)).rejects.toMatchObject(conflict);
  });
});

describe('retry', () => {
  test('it keeps what settled and runs the rest', async () => {
    const kept = vi.fn(() => StepResult.route('red'));
    const tolerated = vi.fn(() => StepResult.failed('tolerated'));
    const failed = await host.run([
      step('pick', kept, { kind: 'router' }),
      step('optional', tolerated, { continueOnFail: true }),
      pass('blue', { after: 'pick', route: 'blue' }),
      step('red', failsOnce(), { after: ['pick', 'optional'], route: 'red' }),
      waitFor('open'),
      pass('last', { after: ['red', 'open'] }),
    ]);
    expect(failed.status).toBe('failed');
    expect(await host.ws.retry(failed.id)).toMatchObject({ id: failed.id, error: null, finishedAt: null });
    await host.ws.send(failed.id, { type: 'open' });
    const run = await host.ws.wait(failed.id);
    expect(statuses(run)).toMatchObject({ optional: 'failed', blue: 'skipped', red: 'completed', last: 'completed' });
    expect(run.state._stepErrors).toEqual({ optional: 'tolerated' });
    expect(stepOf(run, 'pick')).toEqual(stepOf(failed, 'pick'));
    expect([kept.mock.calls.length, tolerated.mock.calls.length]).toEqual([1, 1]);
  });

  test('it rebuilds the state, so that no reducer counts twice', async () => {
    const sum = { outputKey: 'total', reducer: 'sum' };
    const partial = ({ state }) =>
      StepResult.suspendUntilEvent('go', { mutatedState: { total: 10, sawDraft: 'draft' in state, draft: true } });
    const runWhen = { key: 'never', in: ['set'], skippedOutput: 100 };
    const { id } = await host.runUntilIdle([
      set('kept', 1, sum),
      set('skipped', 0, { ...sum, extras: { runWhen } }),
      step('open', { run: partial, resume: () => StepResult.ok() }, sum),
    ]);
    for (let round = 0; round < 2; round++) {
      await host.ws.cancel(id);
      await host.ws.retry(id);
      await host.idle(id);
    }
    await host.ws.send(id, { type: 'go' });
    expect((await host.ws.wait(id)).state).toEqual({ total: 111, draft: true, sawDraft: false });
  });

  test('it rebuilds the state in the order that the results came', async () => {
    const list = { outputKey: 'list', reducer: 'append' };
    const { id } = await host.runUntilIdle([
      waitFor('a', list),
      waitFor('b', list),
      step('c', failsOnce(), { after: ['a', 'b'] }),
    ]);
    await host.ws.send(id, { type: 'b', data: 'b' });
    await host.ws.send(id, { type: 'a', data: 'a' });
    await host.ws.wait(id);
    await host.ws.retry(id);
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', state: { list: ['b', 'a'] } });
  });

  test('it gives fresh attempts', async () => {
    const attempts = [];
    const body = ({ attempt }) => StepResult.failed(`call ${attempts.push(attempt)}`);
    const { id } = await host.run([step('a', body, { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } })]);
    await host.ws.retry(id);
    expect((await host.ws.wait(id)).error).toContain('call 4');
    expect(attempts).toEqual([1, 2, 1, 2]);
  });

  test('it gives a fresh deadline', async () => {
    const { id } = await host.run([waitFor('a', { timeoutMs: 200 })]);
    const retriedAt = Date.now();
    await host.ws.retry(id);
    expect(Date.parse((await host.ws.wait(id)).finishedAt)).toBeGreaterThanOrEqual(retriedAt + 200);
  });

  test('a result from before the retry is not taken for the new attempt', async () => {
    const calls = [];
    const id = await host.start([step('a', () => new Promise((resolve) => calls.push(resolve)))]);
    await until(() => calls.length === 1);
    await host.ws.cancel(id);
    await host.ws.retry(id);
    await until(() => calls.length === 2);
    calls[0](StepResult.ok({ mutatedState: { from: 'before' } }));
    calls[1](StepResult.ok({ mutatedState: { from: 'after' } }));
    expect((await host.ws.wait(id)).state).toEqual({ from: 'after' });
  });

  test('only a failed or cancelled run can be retried, and only once at a time', async () => {
    await expect(host.ws.retry((await host.run([pass('a')])).id)).rejects.toMatchObject(conflict);
    const { id } = await host.runUntilIdle([ask('a')]);
    await expect(host.ws.retry(id)).rejects.toMatchObject(conflict);
    await host.ws.cancel(id);
    const outcomes = await Promise.allSettled([host.ws.retry(id), host.ws.retry(id)]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });
});

describe('kill', () => {
  test('it fails an executing step with no further attempt, and so the run', async () => {
    const body = vi.fn(untilAborted);
    const id = await host.start([step('a', body, { retryPolicy: { maxAttempts: 3, initialDelayMs: 1 } }), ask('b')]);
    const [{ signal }] = await until(() => body.mock.calls[0]);
    const run = await host.ws.kill(id, 'a');
    expect(run.status).toBe('failed');
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 1, error: expect.stringMatching(/kill/i) });
    await until(() => signal.aborted);
  });

  test('under continueOnFail the run goes on', async () => {
    const { id } = await host.runUntilIdle([
      ask('a', { continueOnFail: true }),
      ask('b'),
      pass('next', { after: 'a' }),
    ]);
    await host.ws.kill(id, 'a');
    expect(statuses(await host.idle(id))).toMatchObject({ a: 'failed', b: 'suspended', next: 'completed' });
  });

  test('only an open step can be killed', async () => {
    const { id } = await host.runUntilIdle([router('done', 'x'), ask('open'), pass('pending', { after: 'open' })]);
    await expect(host.ws.kill(id, 'done')).rejects.toMatchObject(conflict);
    await expect(host.ws.kill(id, 'pending')).rejects.toMatchObject(conflict);
    await expect(host.ws.kill(id, 'constructor')).rejects.toMatchObject({ code: 'not-found' });
  });
});

describe('deleteRun', () => {
  test('a run that an answer has just completed is waited for in its workspace alone, until it is deleted', async () => {
    const { id } = await host.runUntilIdle([{ id: 'gate', bodyKey: 'human.gate' }]);
    await host.ws.submit(id, 'gate', { decision: 'approved' });
    const waits = await Promise.allSettled([host.ws.wait(id), host.engine.workspace('other').wait(id)]);
    expect(waits).toMatchObject([{ value: { status: 'completed' } }, { reason: { code: 'not-found' } }]);
    await host.ws.deleteRun(id);
    await expect(host.ws.wait(id)).rejects.toMatchObject({ code: 'not-found' });
  });

  test('it deletes an ended run only', async () => {
    const { id } = await host.runUntilIdle([ask('a')]);
    await expect(host.ws.deleteRun(id)).rejects.toMatchObject(conflict);
    await host.ws.cancel(id);
    await host.ws.deleteRun(id);
    await expect(host.ws.getRun(id)).rejects.toMatchObject({ code: 'not-found' });
    expect((await host.ws.listRuns()).items).toEqual([]);
  });
});

describe('wait and watch', () => {
  test('a signal ends the wait and leaves the run alone', async () => {
    const { id } = await host.runUntilIdle([ask('a')]);
    const controller = new AbortController();
    const waiting = host.ws.wait(id, { signal: controller.signal });
    controller.abort();
    await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
    expect((await host.ws.getRun(id)).status).toBe('suspended');
  });

  test('watch gives the run now and after each change, until it ends', async () => {
    const { id } = await host.runUntilIdle([ask('a'), ask('b', { after: 'a' })]);
    const answered = new Set();
    let last = null;
    for await (last of host.ws.watch(id)) {
      const open = last.steps.find((step) => step.status === 'suspended' && !answered.has(step.id));
      if (!open) continue;
      answered.add(open.id);
      await host.ws.submit(id, open.id, 'yes');
    }
    expect(last).toMatchObject({ status: 'completed', state: { a: 'yes', b: 'yes' } });
  });

  test('closing the engine ends a wait, and refuses later calls', async () => {
    const id = await host.start([fail('a', { retryPolicy: { maxAttempts: 2, initialDelayMs: 3600_000 } })]);
    await untilStep(host.ws, id, 'a', 'running');
    const closed = host.ws;
    const waiting = closed.wait(id).catch((error) => error);
    await host.restart();
    expect(await waiting).toMatchObject({ code: 'engine-closed' });
    await expect(closed.getRun(id)).rejects.toMatchObject({ code: 'engine-closed' });
    await expect(closed.cancel(id)).rejects.toMatchObject({ code: 'engine-closed' });
  });
});

test.each(['getRun', 'wait', 'cancel', 'retry', 'history', 'logs', 'deleteRun'])(
  '%s of an unknown run is not-found',
  async (method) => {
    for (const id of ['00000000-0000-7000-8000-000000000000', 'no such run', 'a\0b']) {
      await expect(host.ws[method](id)).rejects.toMatchObject({ name: 'RunchartError', code: 'not-found' });
    }
  },
);
