import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { fail, hang, pass, set, statuses, step, stepOf, terminal, untilStep, useEngine } from '../support/index.ts';
import { approved, rejected, useNotes } from './notes.ts';

const host = useEngine();
const { notes, note } = useNotes();

describe('a plain block', () => {
  test('reads and writes the outer state, and a terminal ends only the block', async () => {
    const inside = [note('a', '{{x}}!', { outputKey: 'y' }), terminal('end', { after: 'a' }), hang('slow')];
    const run = await host.run([
      set('x', 'hi'),
      { id: 'b', after: 'x', steps: inside },
      note('z', '{{y}}', { after: 'b' }),
    ]);
    expect(run).toMatchObject({ status: 'completed', state: { y: 'hi!' } });
    expect(statuses(run)).toMatchObject({ b: 'completed', slow: 'cancelled', z: 'completed' });
    expect(stepOf(run, 'a').parent).toBe('b');
  });

  test('a retry and a fork keep its steps that completed, and count no write twice', async () => {
    const log = { outputKey: 'log', reducer: 'append' };
    const inside = [
      note('a', 'a', log),
      note('b', 'b', { ...log, after: 'a', failsOnceOn: ['b'] }),
      note('c', 'c', { ...log, after: 'b' }),
    ];
    const { id, error } = await host.run([{ id: 'block', steps: inside }]);
    expect(error).toBe('Step "block" failed: Step "b" failed: boom');
    await host.ws.retry(id);
    expect((await host.ws.wait(id)).state.log).toEqual(['a', 'b', 'c']);
    const fork = await host.ws.wait((await host.ws.fork(id, { fromStep: 'c' })).id);
    expect(fork.state.log).toEqual(['a', 'b', 'c']);
    expect(notes).toEqual(['a', 'b', 'b', 'c', 'c']);
  });

  test('its own timeout stops the steps inside, and its retryPolicy runs them all again', async () => {
    const limits = { timeoutMs: 200, retryPolicy: { maxAttempts: 2, initialDelayMs: 0 } };
    const run = await host.run([{ id: 'block', ...limits, steps: [note('a'), hang('b', { after: 'a' })] }]);
    expect(run.error).toBe('Step "block" failed: It timed out after 200 ms (timeoutMs)');
    expect(stepOf(run, 'block').attempts).toBe(2);
  });

  test('the outputs of a skipped block render empty', async () => {
    const run = await host.run([
      { id: 'b', if: 'false', optional: true, steps: [set('x', 1)] },
      note('z', '<{{x}}>', { after: 'b' }),
    ]);
    expect(statuses(run).x).toBe('skipped');
    expect(notes).toEqual(['<>']);
  });
});

describe('each', () => {
  test('runs no more items at once than concurrency, each with a key of its own', async () => {
    let open = 0;
    const seen = { widest: 0, keys: new Set() };
    const body = async (ctx) => {
      seen.widest = Math.max(seen.widest, ++open);
      seen.keys.add(ctx.idempotencyKey);
      await new Promise(setImmediate);
      open--;
      return StepResult.ok({ mutatedState: { out: ctx.read('item') * 2 } });
    };
    const items = Array.from({ length: 300 }, (_, index) => index);
    const run = await host.run([step('all', body, { each: '{{items}}', concurrency: 3, outputKey: 'out' })], {
      input: { items },
    });
    expect(run.state.out).toEqual(items.map((item) => item * 2));
    expect([seen.widest, seen.keys.size]).toEqual([3, 300]);
    expect(stepOf(run, 'all').block).toEqual({ type: 'each', total: 300, completed: 300, failed: 0 });
  });

  test('an error names the item, and the other items are stopped', async () => {
    const body = (ctx) =>
      ctx.read('suite') === 'api' ? StepResult.failed('red') : StepResult.suspendUntilEvent('never');
    const run = await host.run([step('test', body, { each: ['unit', 'api'], as: 'suite' })]);
    expect(run.error).toBe('Step "test" failed: item "api": red');
    expect(stepOf(run, 'test').instances.map(({ address, status }) => `${address} ${status}`)).toEqual([
      'test[0] cancelled',
      'test[1] failed',
    ]);
  });

  test('with onItemFailure: continue a failed item is listed as one, but a guard still fails the run', async () => {
    const fields = { each: ['a', 'b'], onItemFailure: 'continue', outputKey: 'out' };
    const run = await host.run([note('all', '{{item}}', { ...fields, failsOnceOn: ['a'] })]);
    expect(run.state.out).toEqual([{ failed: true, error: 'boom' }, 'b']);
    const waits = step('all', () => StepResult.suspendUntilEvent('never'), {
      ...fields,
      extras: { suspendTimeoutMs: 1 },
    });
    expect((await host.run([waits])).error).toContain('suspended past its time limit');
  });

  test.each([
    ['text', { xs: 'a b' }, 'is the text "a b"'],
    ['a key with no value', {}, 'has no value'],
  ])('%s is no list, and fails the step', async (_, input, error) => {
    const run = await host.run({ inputs: [{ key: 'xs' }], steps: [pass('all', { each: '{{xs}}' })] }, { input });
    expect(run.error).toContain(error);
  });

  test('a matrix past the limit fails before any item starts', async () => {
    const xs = Array.from({ length: 400 }, (_, index) => index);
    const run = await host.run([note('all', 'x', { each: { a: '{{xs}}', b: '{{xs}}' } })], { input: { xs } });
    expect(run.error).toContain('limits.items');
    expect(notes).toEqual([]);
  });

  test('gates in several items are told apart by address, across a restart', async () => {
    const inside = [{ id: 'ok', ask: 'Deploy {{item}}?' }, note('deploy', '{{item}}', { after: 'ok' })];
    const { id, status } = await host.runUntilIdle([{ id: 'all', each: ['eu', 'us'], steps: inside }]);
    expect(status).toBe('suspended');
    await host.restart();
    await expect(host.ws.submit(id, 'ok', approved)).rejects.toThrow('ok[0] (item "eu") or ok[1] (item "us")');
    await host.ws.submit(id, 'ok[1]', approved);
    expect(stepOf(await host.idle(id), 'ok').waitingFor.prompt).toBe('Deploy eu?');
    await host.ws.submit(id, 'ok', approved);
    expect((await host.ws.wait(id)).status).toBe('completed');
    expect(notes).toEqual(['us', 'eu']);
  });

  test('events, tasks and child runs reach the item that waits for them', async () => {
    const child = await host.save([set('answer', 42)]);
    const inside = [
      step('event', (ctx) => StepResult.suspendUntilEvent('go', { match: { to: ctx.read('item') } }), {
        outputKey: 'event',
      }),
      step('task', (ctx) => StepResult.suspendUntilTasksComplete([`task ${ctx.read('item')}`]), { outputKey: 'task' }),
      {
        id: 'child',
        bodyKey: 'flow.callPipeline',
        outputKey: 'child',
        extras: { templateId: child, resultKey: 'answer' },
      },
    ];
    const { id } = await host.runUntilIdle([{ id: 'all', each: ['a', 'b'], outputKey: 'out', steps: inside }]);
    await host.ws.send(id, { type: 'go', data: { to: 'b' } });
    await host.ws.publish({ type: 'go', data: { to: 'a' } });
    for (const name of ['b', 'a']) await host.ws.completeTask(`task ${name}`, { output: name });
    expect((await host.ws.wait(id)).state.out).toEqual(
      ['a', 'b'].map((to) => ({ event: { to }, task: to, child: 42 })),
    );
  });

  test('a retry keeps completed items, and the completed steps of the item that failed', async () => {
    const inside = [
      note('a', 'a{{item}}', { outputKey: 'x' }),
      note('b', 'b{{x}}', { after: 'a', outputKey: 'y', failsOnceOn: ['ba2'] }),
    ];
    const { id } = await host.run([{ id: 'all', each: [1, 2, 3], concurrency: 1, outputKey: 'out', steps: inside }]);
    await host.restart();
    await host.ws.retry(id);
    expect((await host.ws.wait(id)).state.out).toEqual([1, 2, 3].map((n) => ({ x: `a${n}`, y: `ba${n}` })));
    expect(notes).toEqual(['a1', 'ba1', 'a2', 'ba2', 'ba2', 'a3', 'ba3']);
  });

  test("logs name each item, and the items' costs count toward the block and the budget", async () => {
    const spend = (ctx) => {
      ctx.log(ctx.render('{{item}}'));
      ctx.addCost({ cents: 4 });
      return StepResult.ok();
    };
    const run = await host.run({
      maxCostCents: 10,
      steps: [{ id: 'all', each: ['a', 'b', 'c', 'd'], concurrency: 1, steps: [step('s', spend)] }],
    });
    expect(run).toMatchObject({ status: 'failed', costCents: 12 });
    expect(stepOf(run, 'all').costCents).toBe(12);
    const { items } = await host.ws.logs(run.id, { stepId: 'all' });
    expect(items.map(({ address, text }) => `${address} ${text}`)).toEqual(['s[0] a\n', 's[1] b\n', 's[2] c\n']);
  });

  test('a loop whose steps are all skipped ends, though it takes several turns', async () => {
    const items = Array.from({ length: 1500 }, (_, index) => index);
    const run = await host.run([{ id: 'all', each: '{{items}}', steps: [pass('a', { if: 'item < 0' })] }], {
      input: { items },
    });
    expect(stepOf(run, 'all').block).toMatchObject({ completed: 1500 });
  });
});

describe('repeat', () => {
  const failsBefore = (round) => (ctx) =>
    ctx.read('round') < round ? StepResult.failed(ctx.render('red {{round}}')) : StepResult.ok();
  const loop = (repeat, steps) => ({ id: 'loop', repeat, steps });

  test('a placeholder sees the last round, and an expression only this one', async () => {
    const inside = [
      note('fix', 'fix <{{$steps.test.error}}>', { if: 'steps.test.status == "pending"' }),
      step('test', failsBefore(3), { after: 'fix' }),
    ];
    expect((await host.run([loop({ until: { step: 'test' } }, inside)])).status).toBe('completed');
    expect(notes).toEqual(['fix <>', 'fix <red 1>', 'fix <red 2>']);
  });

  test('all conditions must hold in one round', async () => {
    const inside = [
      step('test', (ctx) => (ctx.read('round') === 2 ? StepResult.failed('red') : StepResult.ok())),
      { id: 'ok', ask: '{{round}}', after: 'test' },
    ];
    const { id } = await host.runUntilIdle([
      loop({ until: [{ step: 'test' }, { step: 'ok', route: 'approved' }] }, inside),
    ]);
    await host.ws.submit(id, 'ok', rejected());
    expect(stepOf(await host.idle(id), 'ok').waitingFor.prompt).toBe('3');
    expect((await host.ws.submit(id, 'ok', approved)).status).toBe('completed');
  });

  test('any other failure fails the block, and a retry goes on within that round', async () => {
    const inside = [note('a', 'a{{round}}'), note('b', 'b{{round}}', { after: 'a', failsOnceOn: ['b2'] })];
    const { id, error } = await host.run([loop({ until: 'round == 2' }, inside)]);
    expect(error).toBe('Step "loop" failed: round 2: Step "b" failed: boom');
    await host.ws.retry(id);
    expect((await host.ws.wait(id)).status).toBe('completed');
    expect(notes).toEqual(['a1', 'b1', 'a2', 'b2', 'b2']);
  });

  test('it says what never held, and a retry gets as many rounds again, keeping what they wrote', async () => {
    const inside = [
      note('a', '{{round}}', { outputKey: 'log', reducer: 'append' }),
      step('test', failsBefore(4), { after: 'a' }),
    ];
    const { id, error } = await host.run([loop({ until: { step: 'test' }, max: 2 }, inside)]);
    expect(error).toMatch(/did not hold in any of 2 rounds.*"test" failed: red 2/);
    await host.ws.retry(id);
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', state: { log: ['1', '2', '3', '4'] } });
    const fork = await host.ws.wait((await host.ws.fork(id, { fromStep: 'a' })).id);
    expect(fork.state.log).toEqual(['1', '2', '3', '4']);
  });

  test('an until that cannot be evaluated fails the block', async () => {
    expect((await host.run([loop({ until: 'raedy' }, [pass('a')])])).error).toContain('raedy');
  });

  test('one step can repeat by itself, with a delay that a cancel ends', async () => {
    const run = await host.run([
      note('poll', '{{round}}', { outputKey: 'seen', repeat: { until: 'seen == "3"', delayMs: 1 } }),
    ]);
    expect(run.state).toEqual({ seen: '3' });
    const id = await host.start([note('poll', 'slow', { repeat: { until: 'false', delayMs: '1h' } })]);
    await untilStep(host.ws, id, 'poll', 'running');
    expect((await host.ws.cancel(id)).status).toBe('cancelled');
  });

  test('loops nest, and killing the outer one stops all that is inside', async () => {
    const inner = { id: 'all', each: ['x', 'y'], steps: [{ id: 'ok', ask: '{{round}}{{item}}' }] };
    const { id } = await host.runUntilIdle([loop({ until: 'round == 2' }, [inner]), fail('never', { after: 'loop' })]);
    for (const address of ['ok[1][0]', 'ok[1][1]']) await host.ws.submit(id, address, approved);
    expect(stepOf(await host.idle(id), 'ok').instances.map(({ label }) => label)).toEqual([
      'round 2, item "x"',
      'round 2, item "y"',
    ]);
    expect((await host.ws.kill(id, 'loop')).error).toBe('Step "loop" failed: It was killed');
    expect((await host.ws.listRuns({ waitingFor: 'answer' })).items).toEqual([]);
  });
});

test('a dry run goes through every block once', async () => {
  const inside = [
    { id: 'ok', ask: '?' },
    set('list', [], { after: 'ok' }),
    pass('all', { after: 'list', each: '{{list}}' }),
  ];
  const run = await host.run([{ id: 'loop', repeat: { until: 'false' }, steps: inside }], { dryRun: true });
  expect(new Set(Object.values(statuses(run)))).toEqual(new Set(['completed']));
});
