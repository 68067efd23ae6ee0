import { StepResult } from 'runchart';
import { SimulatedClock } from 'runchart/testing';
import { describe, expect, test, vi } from 'vitest';
import {
  ask,
  fail,
  hang,
  latch,
  pass,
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
const quickly = (maxAttempts) => ({ maxAttempts, initialDelayMs: 1 });
const hour = 3600_000;

async function useSimulatedClock() {
  const clock = new SimulatedClock(Date.now());
  await host.restart({ clock });
  return clock;
}

describe('a failed step', () => {
  test('it has one attempt, fails the run, and cancels what is open', async () => {
    const run = await host.run([fail('a'), hang('busy'), pass('next', { after: 'a' })]);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('a broke') });
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 1, error: 'a broke' });
    expect(statuses(run)).toMatchObject({ busy: 'cancelled', next: 'pending' });
  });

  test('under continueOnFail its successors run and see the message', async () => {
    const run = await host.run([
      fail('a', { continueOnFail: true, retryPolicy: quickly(2) }),
      fail('b', { continueOnFail: true }),
      step('next', ({ state }) => StepResult.ok({ mutatedState: { seen: state._stepErrors } }), { after: ['a', 'b'] }),
    ]);
    expect(run).toMatchObject({ status: 'completed', error: null, state: { seen: { a: 'a broke', b: 'b broke' } } });
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 2 });
  });
});

describe('retryPolicy', () => {
  test('a later attempt can succeed, and leaves no error', async () => {
    const body = ({ attempt }) => (attempt < 3 ? StepResult.failed('not yet') : StepResult.ok());
    const run = await host.run([step('a', body, { retryPolicy: quickly(5), continueOnFail: true })]);
    expect(stepOf(run, 'a')).toMatchObject({ status: 'completed', attempts: 3, error: null });
    expect(run.state).toEqual({});
  });

  test('the last attempt gives the error', async () => {
    const run = await host.run([
      step('a', ({ attempt }) => StepResult.failed(`try ${attempt}`), { retryPolicy: quickly(3) }),
    ]);
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 3, error: 'try 3' });
  });

  test('retry: false gives up at once, and continueOnFail still holds', async () => {
    const body = () => StepResult.failed('hopeless', { retry: false });
    const run = await host.run([step('a', body, { retryPolicy: quickly(3), continueOnFail: true })]);
    expect([run.status, stepOf(run, 'a').attempts]).toEqual(['completed', 1]);
  });

  test.each([
    [{ maxAttempts: 5, initialDelayMs: 30 }, [30, 60, 120, 240]],
    [{ maxAttempts: 4, initialDelayMs: 40, backoff: 'linear' }, [40, 80, 120]],
    [{ maxAttempts: 2 }, [1000]],
  ])('%j waits exactly %j', async (retryPolicy, delays) => {
    const clock = await useSimulatedClock();
    const times = [];
    const id = await host.start([
      step('a', ({ now }) => StepResult.failed(`try ${times.push(now())}`), { retryPolicy }),
    ]);
    for (const [index, delay] of delays.entries()) {
      await until(async () => JSON.stringify(await host.ws.history(id)).includes(`try ${index + 1}`));
      clock.set(times[index] + delay - 1);
      expect(stepOf(await host.ws.resume(id), 'a').attempts).toBe(index + 1);
      clock.set(times[index] + delay);
    }
    await host.ws.wait(id);
    expect(times.slice(1).map((time, index) => time - times[index])).toEqual(delays);
  });

  test('linear backoff does not double', async () => {
    // Doubling, the last delay would be six days.
    const run = await host.run([fail('a', { retryPolicy: { ...quickly(31), backoff: 'linear' } })]);
    expect(stepOf(run, 'a').attempts).toBe(31);
  });

  test('a step in backoff is running', async () => {
    const body = vi.fn(() => StepResult.failed('not yet'));
    const id = await host.start([step('a', body, { retryPolicy: { maxAttempts: 2, initialDelayMs: hour } })]);
    await until(async () => JSON.stringify(await host.ws.history(id)).includes('not yet'));
    const run = await host.ws.getRun(id);
    expect([run.status, statuses(run).a]).toEqual(['running', 'running']);
    expect(body).toHaveBeenCalledOnce();
  });
});

describe('timeoutMs', () => {
  test('it aborts the signal, and each attempt has the whole time', async () => {
    const signals = [];
    const body = (ctx) => {
      signals.push(ctx.signal);
      return untilAborted(ctx);
    };
    const began = Date.now();
    const run = await host.run([step('a', body, { timeoutMs: 100, retryPolicy: quickly(2) })]);
    expect(Date.now() - began).toBeGreaterThanOrEqual(200);
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 2, error: expect.stringMatching(/time/i) });
    await until(() => signals.length === 2 && signals.every((signal) => signal.aborted));
  });

  test('a late result is ignored, even while the next attempt executes', async () => {
    const attempts = [];
    const body = () => new Promise((resolve) => attempts.push(resolve));
    const clock = await useSimulatedClock();
    const retryPolicy = { maxAttempts: 2, initialDelayMs: 0 };
    const id = await host.start([step('a', body, { timeoutMs: hour, retryPolicy })]);
    await until(() => attempts.length === 1);
    clock.set(clock.now() + hour);
    await until(() => attempts.length === 2);
    attempts[0](StepResult.ok({ mutatedState: { late: true } }));
    attempts[1](StepResult.ok({ mutatedState: { inTime: true } }));
    expect((await host.ws.wait(id)).state).toEqual({ inTime: true });
  });

  test('it covers the time suspended, and continueOnFail softens it', async () => {
    const run = await host.run([waitFor('a', { timeoutMs: 100, continueOnFail: true })]);
    expect(run).toMatchObject({ status: 'completed', state: { _stepErrors: { a: expect.stringMatching(/time/i) } } });
  });

  test('waiting again does not start it afresh', async () => {
    const nap = () => StepResult.suspendUntil(Date.now() + 20);
    expect((await host.run([step('a', { run: nap, resume: nap }, { timeoutMs: 300 })])).status).toBe('failed');
  });

  test('it does not fire for a step that has completed', async () => {
    const clock = await useSimulatedClock();
    const nap = step('nap', ({ now }) => StepResult.suspendUntil(now() + 600), { after: 'a' });
    const { id } = await host.runUntilIdle([pass('a', { timeoutMs: 500 }), nap]);
    clock.set(clock.now() + 600);
    expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('time spent waiting for a worker slot does not count', async () => {
    const clock = new SimulatedClock(Date.now());
    await host.restart({ concurrency: 1, clock });
    const busy = vi.fn(untilAborted);
    const blocker = await host.start([step('busy', busy, { timeoutMs: 900 })]);
    await until(() => busy.mock.calls.length);
    const id = await host.start([pass('a', { timeoutMs: 400 })]);
    clock.set(clock.now() + 900);
    expect((await host.ws.wait(id)).status).toBe('completed');
    expect((await host.ws.wait(blocker)).status).toBe('failed');
  });

  test('a body that ignores its signal does not keep its worker slot', async () => {
    await host.restart({ concurrency: 1 });
    await host.run([step('deaf', () => latch().promise, { timeoutMs: 50 })]);
    expect((await host.run([pass('a')])).status).toBe('completed');
  });
});

describe('the suspension guard', () => {
  const softeners = { continueOnFail: true, retryPolicy: quickly(3) };
  const waits = [
    ['an event', () => StepResult.suspendUntilEvent('never')],
    ['an answer', () => StepResult.suspendUntilAnswer()],
    ['a task', ({ createTask }) => StepResult.suspendUntilTasksComplete([createTask()])],
  ];

  test.each(waits)('it fails the run on a wait for %s, whatever the policy', async (_, body) => {
    const run = await host.run([
      step('a', body, { ...softeners, extras: { suspendTimeoutMs: 50 } }),
      pass('b', { after: 'a' }),
    ]);
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', attempts: 1 });
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining(stepOf(run, 'a').error) });
    expect(statuses(run).b).toBe('pending');
  });

  test.each(waits)('a wait for %s may last 24 hours', async (_, body) => {
    const began = Date.now();
    const run = await host.runUntilIdle([step('a', body)]);
    const waitBegan = Date.parse(stepOf(run, 'a').waitingFor.deadline) - 24 * hour;
    expect(waitBegan).toBeGreaterThanOrEqual(began);
    expect(waitBegan).toBeLessThanOrEqual(Date.now());
  });

  test('the option sets it, but not for an approval, a time, a child or a step with its own', async () => {
    await host.restart({ suspendedStepTimeoutMs: 50 });
    const child = await host.save([ask('a', { extras: { awaitApproval: true } })]);
    const { id } = await host.runUntilIdle([
      ask('approval', { extras: { awaitApproval: true } }),
      ask('own', { extras: { suspendTimeoutMs: hour } }),
      step('time', () => StepResult.suspendUntil(Date.now() + hour)),
      step('child', ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(child)])),
    ]);
    expect((await host.run([ask('a')])).status).toBe('failed');
    const run = await host.ws.getRun(id);
    expect(run.status).toBe('suspended');
    expect(stepOf(run, 'approval').waitingFor.deadline).toBeNull();
  });
});

describe('the guard on a step that is not idempotent', () => {
  const once = { extras: { idempotent: false }, continueOnFail: true, retryPolicy: quickly(3) };

  test('closing the engine while it executes fails the run, and retry runs it again', async () => {
    const body = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
    const id = await host.start([step('pay', body, once), pass('next', { after: 'pay' })]);
    await until(() => body.mock.calls.length);
    await host.restart();
    const run = await host.ws.wait(id);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('idempotent') });
    expect(statuses(run)).toMatchObject({ pay: 'failed', next: 'pending' });
    expect(body).toHaveBeenCalledOnce();
    await host.ws.retry(id);
    expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('it does not trip for a step that waits, or that has no worker slot yet', async () => {
    await host.restart({ concurrency: 1 });
    const waiting = await host.runUntilIdle([waitFor('go', once)]);
    const blocker = vi.fn(untilAborted);
    await host.start([step('busy', blocker)]);
    await until(() => blocker.mock.calls.length);
    const queued = await host.start([pass('pay', once)]);
    await untilStep(host.ws, queued, 'pay', 'running');
    await host.restart();
    await host.ws.send(waiting.id, { type: 'go' });
    expect(statuses(await host.ws.wait(waiting.id)).go).toBe('completed');
    expect(statuses(await host.ws.wait(queued)).pay).toBe('completed');
  });

  test('it is not retried after a timeout', async () => {
    const run = await host.run([hang('pay', { ...once, continueOnFail: false, timeoutMs: 50 })]);
    expect(stepOf(run, 'pay')).toMatchObject({ status: 'failed', attempts: 1 });
  });

  test('a failure that the body reports is retried as usual', async () => {
    const run = await host.run([fail('pay', once)]);
    expect([run.status, stepOf(run, 'pay').attempts]).toEqual(['completed', 3]);
  });
});
