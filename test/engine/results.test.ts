import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineBody, StepResult } from 'runchart';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { hang, latch, pass, set, statuses, step, stepOf, until, useEngine } from '../support/index.ts';

let isDeclarationBroken = false;

const host = useEngine({
  bodies: {
    'test.parsed': defineBody({
      config: z.object({
        extras: z.object({
          pattern: z.string().transform((text) => new RegExp(text, 'g')),
          more: z.object({}).optional(),
        }),
      }),
      resumes: () => {
        if (isDeclarationBroken) throw new Error('gone');
        return true;
      },
      run: ({ config: { extras } }) =>
        StepResult.ok({ mutatedState: { found: extras.pattern.test('a'), frozen: Object.isFrozen(extras.more) } }),
    }),
    'test.greet': defineBody({
      config: z.object({ extras: z.object({ name: z.string(), greeting: z.string().default('Hello') }) }),
      run: ({ config: { extras } }) => StepResult.ok({ mutatedState: { text: `${extras.greeting} ${extras.name}` } }),
    }),
  },
});

describe('results', () => {
  test('ok merges every key of mutatedState', async () => {
    const run = await host.run([
      step('a', () => StepResult.ok({ mutatedState: { kept: 1, replaced: { old: true } } })),
      step('b', () => StepResult.ok({ mutatedState: { replaced: { new: true } } }), { after: 'a' }),
    ]);
    expect(run.state).toEqual({ kept: 1, replaced: { new: true } });
    const [a, b] = [stepOf(run, 'a'), stepOf(run, 'b')];
    expect(a).toMatchObject({ attempts: 1, error: null, waitingFor: null });
    const times = [run.createdAt, a.startedAt, a.finishedAt, b.startedAt, b.finishedAt, run.finishedAt];
    expect(times.map((time) => new Date(time).toISOString()).sort()).toEqual(times);
  });

  test('terminal writes, and completes the step and the run', async () => {
    const stop = step('stop', () => StepResult.terminal({ mutatedState: { why: 'done early' } }));
    const run = await host.run([stop, hang('busy'), pass('next', { after: 'stop' })]);
    expect(run).toMatchObject({ status: 'completed', state: { why: 'done early' } });
    expect(statuses(run)).toMatchObject({ stop: 'completed', busy: 'cancelled', next: 'pending' });
  });

  test.each([
    ['a Date', (ms) => new Date(ms)],
    ['milliseconds', (ms) => ms],
    ['ISO text', (ms) => new Date(ms).toISOString()],
  ])('suspendUntil takes %s', async (_, written) => {
    const time = Date.now() + 150;
    const run = await host.run([step('nap', () => StepResult.suspendUntil(written(time), { mutatedState: { n: 1 } }))]);
    expect(run).toMatchObject({ status: 'completed', state: { n: 1 } });
    expect(Date.parse(stepOf(run, 'nap').finishedAt)).toBeGreaterThanOrEqual(time);
  });

  test('a time in the past ends the wait at once', async () => {
    expect((await host.run([step('nap', () => StepResult.suspendUntil(0))])).status).toBe('completed');
  });

  test('a wait and a timeout of 30 days, past what setTimeout holds, do not fire early', async () => {
    const days30 = 30 * 24 * 3600_000;
    const time = new Date(Date.now() + days30).toISOString();
    const id = await host.start([
      step('nap', () => StepResult.suspendUntil(time)),
      hang('busy', { timeoutMs: days30 }),
    ]);
    // An overflowing timer fires after 1 ms, and so before this run's does.
    await host.run([step('nap', () => StepResult.suspendUntil(Date.now() + 100))]);
    const run = await host.ws.getRun(id);
    expect(statuses(run)).toMatchObject({ nap: 'suspended', busy: 'running' });
    expect(stepOf(run, 'nap').waitingFor).toMatchObject({ kind: 'time', time });
  });

  test.each([
    ['an Error', () => Promise.reject(new Error('no luck')), 'no luck'],
    ['text', () => Promise.reject('just text'), 'just text'],
    ['an object with no text form', () => Promise.reject(Object.create(null)), ''],
    ['undefined', () => Promise.reject(undefined), ''],
    ['before its first await', () => JSON.parse('{'), 'JSON'],
  ])('a body that throws %s fails its step', async (_, body, message) => {
    const run = await host.run([step('a', body)]);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining(message) });
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', error: expect.stringContaining(message) });
  });

  test.each([
    ['nothing', undefined],
    ['a number', 7],
    ['a plain object', { answer: 42 }],
    ['an unknown type', { type: 'constructor' }],
    ['a list as mutatedState', StepResult.ok({ mutatedState: [1] })],
    ['text as mutatedState', StepResult.ok({ mutatedState: 'ab' })],
    ['a route that is no text', StepResult.route({})],
    ['a wait for no event', StepResult.suspendUntilEvent(undefined)],
    ['a wait for no time', StepResult.suspendUntil('soon')],
    ['a wait for ever', StepResult.suspendUntil(Number.POSITIVE_INFINITY)],
    ['a wait past the last date', StepResult.suspendUntil(1e18)],
    ['task ids that are no list', StepResult.suspendUntilTasksComplete('a')],
    ['a failure with no message', StepResult.failed(undefined)],
  ])('a body that returns %s fails its own step only', async (_, result) => {
    const run = await host.run([step('odd', () => result, { continueOnFail: true }), pass('next', { after: 'odd' })]);
    expect(statuses(run)).toMatchObject({ odd: 'failed', next: 'completed' });
    expect(stepOf(run, 'odd').error).toMatch(/\w/);
  });
});

describe('resume', () => {
  test('it gets each outcome, may wait again, and run is called once', async () => {
    const run = vi.fn(() => StepResult.suspendUntilEvent('go', { memo: { round: 1 }, mutatedState: { early: true } }));
    const time = new Date(Date.now()).toISOString();
    const calls = [];
    const next = [
      StepResult.suspendUntil(time, { memo: { round: 2 } }),
      StepResult.suspendUntilTasksComplete(['good', 'bad']),
      StepResult.route('done', { mutatedState: { out: 'last' } }),
    ];
    const resume = ({ memo, state, attempt }, outcome) => {
      calls.push({ outcome, memo, early: state.early, attempt });
      return next.shift();
    };
    const { id } = await host.runUntilIdle([
      step('a', { run, resume }, { kind: 'router', outputKey: 'out' }),
      pass('b', { after: 'a', route: 'done' }),
    ]);
    await host.ws.send(id, { type: 'go', data: 5 });
    await until(async () => stepOf(await host.ws.getRun(id), 'a').waitingFor?.kind === 'tasks');
    await host.ws.completeTask('bad', { error: 'no' });
    await host.ws.completeTask('good', { output: 1 });

    const ended = await host.ws.wait(id);
    expect(ended.state).toEqual({ early: true, out: 'last' });
    expect(statuses(ended).b).toBe('completed');
    expect(run).toHaveBeenCalledOnce();
    const tasks = [
      { id: 'good', output: 1 },
      { id: 'bad', error: 'no' },
    ];
    expect(calls).toEqual([
      { outcome: { event: { type: 'go', data: 5 } }, memo: { round: 1 }, early: true, attempt: 1 },
      { outcome: { time }, memo: { round: 2 }, early: true, attempt: 1 },
      { outcome: { tasks }, memo: undefined, early: true, attempt: 1 },
    ]);
  });

  test('a failure in resume starts the next attempt at run', async () => {
    const run = vi.fn(() => StepResult.suspendUntil(0));
    const resume = ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('again')) : StepResult.ok());
    const ended = await host.run([step('a', { run, resume }, { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } })]);
    expect(stepOf(ended, 'a')).toMatchObject({ status: 'completed', attempts: 2 });
    expect(run).toHaveBeenCalledTimes(2);
  });
});

describe('the context', () => {
  test('it says which run, step and attempt this is', async () => {
    const body = vi.fn(() => StepResult.ok());
    const steps = [set('before', 1), step('a', body, { after: 'before', label: 'A', extras: { size: 3 } })];
    const run = await host.run(steps, { input: { who: 'me' } });
    const [ctx] = body.mock.calls[0];
    expect([ctx.runId, ctx.stepId, ctx.workspaceId, ctx.attempt, ctx.dryRun]).toEqual([
      run.id,
      'a',
      host.ws.name,
      1,
      false,
    ]);
    expect([ctx.state, ctx.input]).toEqual([{ before: 1 }, { who: 'me' }]);
    expect(ctx.config).toMatchObject({ label: 'A', extras: { size: 3 } });
  });

  test('a declared config is checked on saving, and reaches the body with its defaults', async () => {
    const greet = (extras) => [{ id: 'a', bodyKey: 'test.greet', extras }];
    expect((await host.run(greet({ name: 'Ada' }))).state).toEqual({ text: 'Hello Ada' });
    await expect(host.save(greet({}))).rejects.toMatchObject({ code: 'invalid-template' });
  });

  test('no call can change the config that the next one sees', async () => {
    const meddle = (change) => step('a', ({ config }) => change(config), { extras: { list: [1] } });
    for (const change of [(config) => Object.assign(config, { label: 'x' }), ({ extras }) => extras.list.push(2)]) {
      expect((await host.run([meddle(change)])).error).toContain('not extensible');
    }
    expect((await host.run([{ id: 'a', bodyKey: 'test.parsed', extras: { pattern: 'a', more: {} } }])).state).toEqual({
      found: true,
      frozen: true,
    });
  });

  test('a declaration that has come to throw since the template was saved fails its step alone', async () => {
    const templateId = await host.save([
      { id: 'a', bodyKey: 'test.parsed', continueOnFail: true, extras: { pattern: 'a' } },
    ]);
    isDeclarationBroken = true;
    const run = await host.ws.wait((await host.ws.start(templateId)).id);
    isDeclarationBroken = false;
    expect([run.status, stepOf(run, 'a').error]).toEqual(['completed', expect.stringContaining('at "resumes": gone')]);
  });

  test.each([
    [{ code: 5, message: 'refused' }, 'refused'],
    [{ code: 5 }, '{"code":5}'],
    [new AggregateError([new Error('one'), new Error('two')]), 'one; two'],
  ])('a throw of %j says what it holds', async (thrown, message) => {
    expect(stepOf(await host.run([step('a', () => Promise.reject(thrown))]), 'a').error).toBe(message);
  });

  test('idempotencyKey is the same on every attempt and retry, and differs by step and run', async () => {
    const keys = { a: [], b: [] };
    const note = ({ stepId, idempotencyKey }) =>
      keys[stepId].push(idempotencyKey) < 4 && stepId === 'b' ? StepResult.failed('again') : StepResult.ok();
    const retryPolicy = { maxAttempts: 2, initialDelayMs: 1 };
    const { id, templateId } = await host.run([step('a', note), step('b', note, { after: 'a', retryPolicy })]);
    await host.ws.retry(id);
    await host.ws.wait(id);
    expect(keys.b).toEqual(Array(4).fill(keys.b[0]));
    await host.ws.wait((await host.ws.start(templateId)).id);
    expect(new Set([...keys.a, ...keys.b]).size).toBe(4);
  });

  test('runDir is one folder for the run, which goes when the run is deleted', async () => {
    const write = ({ runDir }) => {
      writeFileSync(join(runDir(), 'note'), 'passed on');
      return StepResult.ok({ mutatedState: { folder: runDir() } });
    };
    const read = ({ runDir }) =>
      StepResult.ok({ mutatedState: { note: readFileSync(join(runDir(), 'note'), 'utf8') } });
    const run = await host.run([step('write', write), step('read', read, { after: 'write' })]);
    expect(run.state).toEqual({ folder: join(host.store.home, 'pipelines', run.id), note: 'passed on' });
    await host.ws.deleteRun(run.id);
    expect(existsSync(run.state.folder)).toBe(false);
  });

  test('render reads the state, then the input, and never renders twice', async () => {
    const text = '{{who}} {{$trigger.who}} {{title}} {{step_id}} [{{skipped}}] [{{maybe?}}]';
    const run = await host.run(
      [
        set('who', 'state'),
        set('skipped', 1, { extras: { runWhen: { key: 'never', in: ['set'] } } }),
        step('a', ({ render }) => StepResult.ok({ mutatedState: { text: render(text) } }), { after: 'who' }),
      ],
      { input: { who: 'input', title: '"$(x)" {{who}}' } },
    );
    expect(run.state.text).toBe('state input "$(x)" {{who}} a [] []');
  });

  test('a placeholder with no value fails the step and names the key', async () => {
    const run = await host.run([step('a', ({ render }) => StepResult.route(render('{{nowhere}}')))]);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('nowhere') });
  });

  test('progress shows while the step executes', async () => {
    const done = latch();
    const id = await host.start([
      step('a', ({ progress }) => {
        progress({ done: 1, of: 3 });
        return done.promise;
      }),
    ]);
    expect(await until(async () => stepOf(await host.ws.getRun(id), 'a').progress)).toEqual({ done: 1, of: 3 });
    done.open(StepResult.ok());
    expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('a context that is used after its step has ended changes nothing', async () => {
    const body = vi.fn(() => StepResult.ok());
    const run = await host.run([step('a', body)]);
    const [ctx] = body.mock.calls[0];
    ctx.progress('late');
    ctx.log('late');
    await host.run([pass('other')]);
    expect(await host.ws.getRun(run.id)).toEqual(run);
  });
});
