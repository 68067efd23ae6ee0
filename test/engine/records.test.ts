import { StepResult } from 'runchart';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  ask,
  hang,
  logText,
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

const host = useEngine();

/** A step that does this and then gives the result. */
const doing = (id, action, fields, result = StepResult.ok()) =>
  step(
    id,
    async (ctx) => {
      await action(ctx);
      return result;
    },
    fields,
  );

describe('cost', () => {
  const spend = (id, cents, fields, result) =>
    doing(id, ({ addCost }) => addCost({ cents, tokens: cents * 10 }), fields, result);
  const call = (id, child, fields) =>
    step(id, ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(child)]), fields);

  test('a run totals its steps, their failed attempts and its children', async () => {
    const retried = { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 }, continueOnFail: true };
    const run = await host.run([
      spend('a', 1.5),
      spend('b', 10, retried, StepResult.failed('wasted')),
      call('c', await host.save([call('inner', await host.save([spend('leaf', 100)]))])),
    ]);
    expect(run).toMatchObject({ costCents: 121.5, tokens: 1215 });
    expect(['a', 'b', 'c'].map((id) => stepOf(run, id).costCents)).toEqual([1.5, 20, 100]);
    expect((await host.ws.listRuns({ templateId: run.templateId })).items).toMatchObject([
      { costCents: 121.5, tokens: 1215 },
    ]);
  });

  test('what an attempt spent before it timed out counts, and a retry of the run adds to it', async () => {
    const body = (ctx) => {
      ctx.addCost({ cents: 5 });
      return untilAborted(ctx);
    };
    const run = await host.run([step('a', body, { timeoutMs: 200 })]);
    expect(run.costCents).toBe(5);
    await host.ws.retry(run.id);
    expect((await host.ws.wait(run.id)).costCents).toBe(10);
  });

  test('reaching maxCostCents fails the run, and nothing more starts', async () => {
    const next = vi.fn();
    const steps = [
      spend('a', 9),
      spend('b', 1, { after: 'a', continueOnFail: true }),
      step('c', next, { after: 'b' }),
      hang('busy'),
    ];
    const run = await host.run({ maxCostCents: 10, steps });
    expect(run).toMatchObject({ status: 'failed', costCents: 10, error: expect.stringContaining('maxCostCents') });
    expect(statuses(run)).toMatchObject({ a: 'completed', busy: 'cancelled' });
    expect(next).not.toHaveBeenCalled();
  });

  test('the budget stops a child that is still going', async () => {
    const child = await host.save([spend('a', 11), ask('b', { after: 'a' })]);
    const run = await host.run({ maxCostCents: 10, steps: [call('a', child)] });
    expect(run).toMatchObject({ status: 'failed', costCents: 11 });
  });

  test.each([Number.NaN, -1, '5'])('a cost of %j fails the step', async (cents) => {
    expect(await host.run([spend('a', cents)])).toMatchObject({ status: 'failed', costCents: 0 });
  });
});

describe('logs', () => {
  test('they keep the step, attempt, stream and order, and are whole when the run ends', async () => {
    const chatter = ({ log, attempt }) => {
      log(`line ${attempt}`);
      log('a\0b', 'stderr');
    };
    const fields = { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 }, after: 'first' };
    const { id } = await host.run([
      doing('first', ({ log }) => log('raw', 'stdout')),
      doing('second', chatter, fields, StepResult.failed('no')),
    ]);
    const { items } = await host.ws.logs(id);
    expect(items.map(({ stepId, attempt, stream, text }) => [stepId, attempt, stream, text])).toEqual([
      ['first', 1, 'stdout', 'raw'],
      ['second', 1, 'log', 'line 1\n'],
      ['second', 1, 'stderr', 'a\0b'],
      ['second', 2, 'log', 'line 2\n'],
      ['second', 2, 'stderr', 'a\0b'],
    ]);
    expect(await logText(host.ws, id, 'first')).toBe('raw');
    const page = await host.ws.logs(id, { limit: 2 });
    expect([...page.items, ...(await host.ws.logs(id, { cursor: page.nextCursor })).items]).toEqual(items);
  });

  test('they can be read while the step executes, and go on after a restart', async () => {
    let calls = 0;
    const id = await host.start([
      step('a', (ctx) => {
        ctx.log(`call ${++calls}`);
        return untilAborted(ctx);
      }),
    ]);
    await until(async () => (await logText(host.ws, id)) === 'call 1\n');
    await host.restart();
    await until(async () => (await logText(host.ws, id)) === 'call 1\ncall 2\n');
  });
});

describe('secrets', () => {
  const token = 'hunter2-hunter3';
  afterEach(() => vi.unstubAllEnvs());

  test('one is masked in logs, errors and the history, even when it comes in two chunks', async () => {
    vi.stubEnv('DEPLOY_TOKEN', token);
    const leak = async ({ runId, secret, log, progress }) => {
      const value = secret('DEPLOY_TOKEN');
      log(`whole ${value}`);
      progress(`at ${value}`);
      log(`split ${value.slice(0, 5)}`, 'stdout');
      log('between', 'stderr');
      await until(async () => (await logText(host.ws, runId)).includes('between'));
      log(`${value.slice(5)} then hunt`, 'stdout');
      throw new Error(`refused ${value}`);
    };
    const id = await host.start({ secrets: ['DEPLOY_TOKEN'], steps: [step('a', leak, { continueOnFail: true })] });
    const run = await host.ws.wait(id);
    const { items } = await host.ws.logs(id);
    const stdout = items
      .filter(({ stream }) => stream === 'stdout')
      .map(({ text }) => text)
      .join('');
    expect(stdout).toMatch(/^split \S+ then hunt$/);
    expect(stepOf(run, 'a').error).toContain('refused');
    expect(JSON.stringify([run, items, stdout, await host.ws.history(id)])).not.toMatch(/hunter[23]/);
  });

  test('no half of one is left where a long error is cut', async () => {
    vi.stubEnv('DEPLOY_TOKEN', token);
    const leak = () => Promise.reject(new Error(`${'x'.repeat(8192 - 7)}${token}${'x'.repeat(20_000)}`));
    expect((await host.run({ secrets: ['DEPLOY_TOKEN'], steps: [step('a', leak)] })).error).not.toContain(
      token.slice(0, 7),
    );
  });

  test('one that is named like a method of every object is unset', async () => {
    const run = await host.run({ secrets: ['toString'], steps: [doing('a', ({ secret }) => secret('toString'))] });
    expect(run.error).toContain('toString is not set');
  });

  test('a body can mask any text', async () => {
    const leak = ({ mask, log }) => {
      mask('p4$$.(word');
      log('using p4$$.(word');
    };
    const run = await host.run([doing('a', leak, {}, StepResult.failed('bad p4$$.(word'))]);
    expect(`${run.error} ${await logText(host.ws, run.id)}`).toMatch(/bad [^p]+ using [^p]+$/);
  });

  test.each([
    ['does not list', [], token],
    ['lists but is unset', ['DEPLOY_TOKEN'], undefined],
  ])('one that the template %s fails the step by name', async (_, secrets, value) => {
    vi.stubEnv('DEPLOY_TOKEN', value);
    const run = await host.run({ secrets, steps: [doing('a', ({ secret }) => secret('DEPLOY_TOKEN'))] });
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('DEPLOY_TOKEN') });
  });
});

describe('history', () => {
  test('it numbers every event from 1, only grows, and comes in pages', async () => {
    const { id } = await host.runUntilIdle([
      set('a', 'first output'),
      waitFor('go', { after: 'a' }),
      pass('b', { after: 'go' }),
    ]);
    const before = (await host.ws.history(id)).items;
    await host.ws.cancel(id);
    await host.ws.retry(id);
    await host.ws.send(id, { type: 'go', data: 'the event' });
    await host.ws.wait(id);

    const { items, nextCursor } = await host.ws.history(id);
    expect(nextCursor).toBeNull();
    expect(items.map(({ seq }) => seq)).toEqual(items.map((_, index) => index + 1));
    expect(items.slice(0, before.length)).toEqual(before);
    expect(items.map(({ at }) => new Date(at).toISOString()).sort()).toEqual(items.map(({ at }) => at));
    expect(JSON.stringify(items)).toMatch(/first output.*the event/);
    expect(await host.ws.history(id, { limit: 2, cursor: '1' })).toEqual({ items: items.slice(1, 3), nextCursor: '3' });
  });
});
