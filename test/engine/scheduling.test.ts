import { StepResult } from 'runchart';
import { describe, expect, test, vi } from 'vitest';
import {
  fail,
  hang,
  latch,
  pass,
  router,
  set,
  statuses,
  step,
  stepOf,
  terminal,
  until,
  untilAborted,
  untilStep,
  useEngine,
  waitFor,
} from '../support/index.ts';

const host = useEngine();

describe('edges', () => {
  test('a chain runs in order, and each step sees what came before', async () => {
    const add = (id, after) =>
      step(id, ({ state }) => StepResult.ok({ mutatedState: { trail: `${state.trail ?? ''}${id}` } }), { after });
    const run = await host.run([add('c', 'b'), add('a'), add('b', 'a')]);
    expect(run).toMatchObject({ status: 'completed', error: null, warnings: [], state: { trail: 'abc' } });
    expect(run.steps.map(({ id }) => id).filter((id) => id !== 'trigger')).toEqual(['c', 'a', 'b']);
    expect(statuses(run).trigger).toBe('completed');
  });

  test('branches execute at the same time', async () => {
    const [left, right] = [latch(), latch()];
    const meet = (mine, theirs) => async () => {
      mine.open();
      await theirs.promise;
      return StepResult.ok();
    };
    const run = await host.run([step('left', meet(left, right)), step('right', meet(right, left))]);
    expect(run.status).toBe('completed');
  });

  test('a step with several edges needs them all', async () => {
    const both = pass('both', { triggers: [{ sourceStepIds: ['a'] }, { sourceStepIds: ['b'] }] });
    const { id } = await host.runUntilIdle([waitFor('a'), waitFor('b'), both]);
    await host.ws.send(id, { type: 'a' });
    expect(statuses(await host.idle(id))).toMatchObject({ a: 'completed', both: 'pending' });
    await host.ws.send(id, { type: 'b' });
    expect(stepOf(await host.ws.wait(id), 'both')).toMatchObject({ status: 'completed', attempts: 1 });
  });

  test.each([
    ['a', { c: 'completed', d: 'pending', e: 'pending' }],
    ['b', { c: 'pending', d: 'pending', e: 'completed' }],
  ])('in a graph that is not series-parallel, %s frees only its own successor', async (first, expected) => {
    const { id } = await host.runUntilIdle([
      waitFor('a'),
      waitFor('b'),
      pass('c', { after: 'a' }),
      pass('d', { after: ['a', 'b'] }),
      pass('e', { after: 'b' }),
    ]);
    await host.ws.send(id, { type: first });
    expect(statuses(await host.idle(id))).toMatchObject(expected);
  });

  test('forEach is scheduled like listen', async () => {
    const run = await host.run([
      router('pick', 'yes'),
      pass('taken', { kind: 'forEach', after: 'pick', route: 'yes' }),
      pass('left', { kind: 'forEach', after: 'pick', route: 'no' }),
    ]);
    expect(statuses(run)).toMatchObject({ taken: 'completed', left: 'skipped' });
  });

  test('a run is suspended only while every open step is', async () => {
    const work = latch();
    const id = await host.start([waitFor('signal'), step('work', () => work.promise)]);
    expect((await untilStep(host.ws, id, 'signal', 'suspended')).status).toBe('running');
    work.open(StepResult.ok());
    expect(await host.idle(id)).toMatchObject({ status: 'suspended', finishedAt: null });
  });

  test('a long chain and a wide fan-out complete', async () => {
    const ids = Array.from({ length: 200 }, (_, index) => `s${index}`);
    const counted = { outputKey: 'n', reducer: 'sum' };
    const chain = await host.run(ids.map((id, index) => set(id, 1, { ...counted, after: ids[index - 1] })));
    const fan = await host.run([...ids.map((id) => set(id, 1, counted)), set('last', 1, { ...counted, after: ids })]);
    expect([chain.state.n, fan.state.n]).toEqual([200, 201]);
  });
});

describe('routers', () => {
  test('the chosen route and edges with no key fire, and the rest are skipped all the way down', async () => {
    const run = await host.run([
      router('pick', 'red'),
      pass('red', { after: 'pick', route: 'red' }),
      pass('alsoRed', { after: 'pick', route: 'red' }),
      pass('always', { after: 'pick' }),
      pass('blue', { after: 'pick', route: 'blue' }),
      pass('belowBlue', { after: 'blue' }),
    ]);
    expect(statuses(run)).toMatchObject({
      red: 'completed',
      alsoRed: 'completed',
      always: 'completed',
      blue: 'skipped',
      belowBlue: 'skipped',
    });
    expect(stepOf(run, 'pick').route).toBe('red');
    expect(stepOf(run, 'blue').attempts).toBe(0);
  });

  test('a route that no edge has skips every keyed edge', async () => {
    const run = await host.run([router('pick', 'green'), pass('red', { after: 'pick', route: 'red' })]);
    expect([run.status, statuses(run).red]).toEqual(['completed', 'skipped']);
  });

  test('a router that fails under continueOnFail chooses no route', async () => {
    const run = await host.run([
      fail('pick', { kind: 'router', continueOnFail: true }),
      pass('keyed', { after: 'pick', route: 'red' }),
      pass('always', { after: 'pick' }),
    ]);
    expect(statuses(run)).toMatchObject({ pick: 'failed', keyed: 'skipped', always: 'completed' });
  });

  test('one dead edge skips a step while its other source is still open', async () => {
    const run = await host.runUntilIdle([
      waitFor('slow'),
      router('pick', 'red'),
      pass('blue', { after: ['pick', 'slow'], route: 'blue' }),
      pass('join', { kind: 'join', after: 'blue' }),
    ]);
    expect(statuses(run)).toMatchObject({ slow: 'suspended', blue: 'skipped', join: 'completed' });
  });
});

describe('joins', () => {
  test('a join runs once, after its sources have completed, been skipped or failed tolerably', async () => {
    const body = vi.fn(() => StepResult.ok());
    const { id } = await host.runUntilIdle([
      router('pick', 'red'),
      pass('blue', { after: 'pick', route: 'blue' }),
      fail('broken', { continueOnFail: true }),
      waitFor('slow'),
      step('join', body, { kind: 'join', after: ['blue', 'broken', 'slow'] }),
    ]);
    expect(body).not.toHaveBeenCalled();
    await host.ws.send(id, { type: 'slow' });
    expect((await host.ws.wait(id)).status).toBe('completed');
    expect(body).toHaveBeenCalledOnce();
  });

  test('waitForStepIds decides, not the edges', async () => {
    const run = await host.runUntilIdle([
      pass('quick'),
      waitFor('slow'),
      pass('early', { kind: 'join', after: ['quick', 'slow'], waitForStepIds: ['quick'] }),
      pass('late', { kind: 'join', after: 'quick', waitForStepIds: ['slow'] }),
    ]);
    expect(statuses(run)).toMatchObject({ early: 'completed', late: 'pending' });
  });
});

describe('terminals', () => {
  test('a terminal stops open steps, and leaves unreached ones pending', async () => {
    const signal = latch<AbortSignal>();
    const run = await host.run([
      step('busy', (ctx) => {
        signal.open(ctx.signal);
        return untilAborted(ctx);
      }),
      pass('unreached', { after: 'busy' }),
      step('quick', () => signal.promise.then(() => StepResult.ok())),
      terminal('end', { after: 'quick' }),
    ]);
    expect(run.status).toBe('completed');
    expect(statuses(run)).toMatchObject({ busy: 'cancelled', unreached: 'pending', end: 'completed' });
    await until(async () => (await signal.promise).aborted);
  });

  test('any one edge is enough, and a skipped source does not kill it', async () => {
    const run = await host.run([
      hang('busy'),
      router('pick', 'red'),
      pass('red', { after: 'pick', route: 'red' }),
      pass('blue', { after: 'pick', route: 'blue' }),
      terminal('end', { triggers: [{ sourceStepIds: ['busy'] }, { sourceStepIds: ['red', 'blue'] }] }),
    ]);
    expect(statuses(run)).toMatchObject({ busy: 'cancelled', end: 'completed' });
  });

  test('a terminal with no edge that can hold is skipped, and the run goes on', async () => {
    const run = await host.runUntilIdle([
      waitFor('slow'),
      router('pick', 'red'),
      pass('blue', { after: 'pick', route: 'blue' }),
      terminal('afterSkip', { after: 'blue' }),
      terminal('wrongRoute', { after: 'pick', route: 'green' }),
    ]);
    expect(run.status).toBe('suspended');
    expect(statuses(run)).toMatchObject({ afterSkip: 'skipped', wrongRoute: 'skipped' });
    await host.ws.send(run.id, { type: 'slow' });
    expect((await host.ws.wait(run.id)).status).toBe('completed');
  });

  test('a step that becomes ready as the run ends never executes', async () => {
    const body = vi.fn(() => StepResult.ok());
    const run = await host.run([pass('a'), step('late', body, { after: 'a' }), terminal('end', { after: 'a' })]);
    expect(statuses(run).late).toBe('cancelled');
    expect(body).not.toHaveBeenCalled();
  });
});

describe('runWhen', () => {
  test.each([
    [{ level: 'deep' }, ['quick', 'deep'], 'completed'],
    [{ level: 'Deep' }, ['deep'], 'skipped'],
    [{ level: 3 }, ['3'], 'completed'],
    [{ level: 'true' }, [true], 'completed'],
    [{}, [null], 'completed'],
    [{}, [''], 'skipped'],
    [{ level: 'null' }, [null], 'skipped'],
  ])('the input %j against %j is %s', async (input, choices, status) => {
    const run = await host.run([pass('a', { extras: { runWhen: { key: 'level', in: choices } } })], { input });
    expect(statuses(run).a).toBe(status);
  });

  test('it is tested when the step would start, and the state comes before the input', async () => {
    const extras = { runWhen: { key: 'level', in: ['deep'] } };
    const steps = [set('level', 'deep'), pass('early', { extras }), pass('late', { after: 'level', extras })];
    expect(statuses(await host.run(steps, { input: { level: 'quick' } }))).toMatchObject({
      early: 'skipped',
      late: 'completed',
    });
  });

  test('skippedOutput goes through the reducer, and the join below sees it', async () => {
    const runWhen = { key: 'level', in: ['deep'], skippedOutput: 'not run' };
    const gathered = { outputKey: 'notes', reducer: 'append' };
    const run = await host.run([
      set('first', 'ran', gathered),
      set('second', 'ran too', { ...gathered, after: 'first', extras: { runWhen } }),
      pass('next', { after: 'second' }),
      step('join', ({ state }) => StepResult.ok({ mutatedState: { seen: state.notes } }), {
        kind: 'join',
        after: 'second',
      }),
    ]);
    expect(statuses(run)).toMatchObject({ second: 'skipped', next: 'skipped' });
    expect(run.state.seen).toEqual(['ran', 'not run']);
  });

  test('a step that a dead edge skips writes no skippedOutput', async () => {
    const extras = { runWhen: { key: 'level', in: ['deep'], skippedOutput: 'not run' } };
    const run = await host.run([router('pick', 'red'), set('blue', 1, { after: 'pick', route: 'blue', extras })]);
    expect(run.state).toEqual({});
  });
});

describe('unregistered bodies', () => {
  const steps = [
    { id: 'odd', bodyKey: 'acme.missing' },
    pass('next', { after: 'odd' }),
    pass('join', { kind: 'join', after: 'odd' }),
  ];

  test('the step is skipped, and the run carries a warning', async () => {
    const run = await host.run(steps);
    expect(run).toMatchObject({ status: 'completed', warnings: [expect.stringContaining('acme.missing')] });
    expect(statuses(run)).toMatchObject({ odd: 'skipped', next: 'skipped', join: 'completed' });
  });

  test('the skip spreads at once, though another source is still open', async () => {
    const run = await host.runUntilIdle([steps[0], waitFor('slow'), pass('both', { after: ['slow', 'odd'] })]);
    expect(statuses(run)).toMatchObject({ slow: 'suspended', both: 'skipped' });
  });

  test('so does that of a body which was there when the template was saved, and a rule that this breaks refuses', async () => {
    await host.restart({ bodies: { 'acme.missing': () => StepResult.ok() } });
    const below = [pass('both', { after: ['slow', 'odd'] }), waitFor('join', { kind: 'join', after: 'both' })];
    const template = { steps: [steps[0], waitFor('slow'), ...below] };
    const templateId = await host.save(template);
    const ruled = await host.save({ ...template, rules: [{ step: 'join', requires: { step: 'slow' } }] });
    await host.restart();
    const run = await host.idle((await host.ws.start(templateId)).id);
    expect(statuses(run)).toMatchObject({ slow: 'suspended', both: 'skipped', join: 'suspended' });
    await expect(host.ws.start(ruled)).rejects.toMatchObject({ code: 'unknown-body' });
    for (const type of ['join', 'slow']) await host.ws.send(run.id, { type });
    expect((await host.ws.wait(run.id)).status).toBe('completed');
  });

  test('what was unregistered at the start stays so for that run', async () => {
    const templateId = await host.save([waitFor('go'), { id: 'odd', bodyKey: 'acme.missing', after: 'go' }]);
    const before = await host.idle((await host.ws.start(templateId)).id);
    await host.restart({ bodies: { 'acme.missing': () => StepResult.ok() } });
    const after = await host.idle((await host.ws.start(templateId)).id);
    await host.ws.publish({ type: 'go' });
    expect(statuses(await host.ws.wait(before.id)).odd).toBe('skipped');
    expect(statuses(await host.ws.wait(after.id)).odd).toBe('completed');
  });

  test('unknownBody: refuse refuses the start', async () => {
    await host.restart({ unknownBody: 'refuse' });
    await expect(host.start(steps)).rejects.toMatchObject({
      code: 'unknown-body',
      message: expect.stringContaining('acme.missing'),
    });
    expect((await host.ws.listRuns()).items).toEqual([]);
  });
});

describe('several triggers', () => {
  const trigger = (id, eventType) => ({ id, kind: 'trigger', extras: { eventType } });

  test('a run enters at its own, and ignores what only the others lead to', async () => {
    const run = await host.run([
      trigger('nightly', 'schedule'),
      trigger('byHand', 'manual'),
      pass('fetch', { after: 'nightly' }),
      pass('nightlyJoin', { kind: 'join', after: 'fetch' }),
      pass('greet', { after: 'byHand' }),
      pass('twoEdges', { triggers: [{ sourceStepIds: ['fetch'] }, { sourceStepIds: ['greet'] }] }),
      pass('oneEdge', { after: ['fetch', 'greet'] }),
      pass('noSource'),
    ]);
    expect(statuses(run)).toEqual({
      nightly: 'skipped',
      fetch: 'skipped',
      nightlyJoin: 'skipped',
      byHand: 'completed',
      greet: 'completed',
      twoEdges: 'completed',
      oneEdge: 'completed',
      noSource: 'completed',
    });
  });

  test('with none of its own, it enters at the first', async () => {
    const run = await host.run([
      trigger('hook', 'webhook'),
      trigger('nightly', 'schedule'),
      pass('a', { after: 'hook' }),
    ]);
    expect(statuses(run)).toEqual({ hook: 'completed', nightly: 'skipped', a: 'completed' });
  });
});

describe('step ids and routes are any text', () => {
  const ids = [
    'a.b',
    'a_b',
    'a b',
    'end$terminal',
    'constructor',
    '__proto__',
    'toString',
    '#a',
    '*',
    '0',
    '10',
    'é😀',
    'x\0y',
  ];

  test.each(['a chain', 'a fan-out'])('in %s that is restored at each step', async (shape) => {
    const { id } = await host.runUntilIdle(
      ids.map((stepId, index) =>
        step(stepId, () => StepResult.suspendUntilEvent(`go${index}`), {
          after: shape === 'a chain' ? ids[index - 1] : undefined,
        }),
      ),
    );
    for (const [index, stepId] of ids.entries()) {
      expect(stepOf(await host.idle(id), stepId).status).toBe('suspended');
      await host.ws.send(id, { type: `go${index}` });
    }
    const run = await host.ws.wait(id);
    expect(run.steps.filter(({ status }) => status === 'completed').map(({ id }) => id)).toEqual(['trigger', ...ids]);
  });

  test.each(['constructor', '__proto__', 'a.b', '*'])('the route %s', async (route) => {
    const run = await host.run([router('pick', route), ...ids.map((id) => pass(id, { after: 'pick', route: id }))]);
    const completed = run.steps.filter(({ status }) => status === 'completed');
    expect(completed.map(({ id }) => id)).toEqual(['trigger', 'pick', route]);
  });

  test('in _stepErrors', async () => {
    const run = await host.run(ids.map((id) => fail(id, { continueOnFail: true })));
    expect(new Map(Object.entries(run.state._stepErrors))).toEqual(new Map(ids.map((id) => [id, `${id} broke`])));
  });
});

describe('worker slots', () => {
  test('no more bodies execute than concurrency allows, and a waiting step holds no slot', async () => {
    await host.restart({ concurrency: 2 });
    const executing = [];
    const work = () => new Promise((resolve) => executing.push(resolve));
    const waits = ['w1', 'w2', 'w3'].map((id) => waitFor(id));
    const id = await host.start([...waits, ...['a', 'b', 'c', 'd', 'e'].map((id) => step(id, work))]);
    for (const expected of [2, 2, 2, 2, 1]) {
      await until(() => executing.length >= expected);
      await host.ws.getRun(id);
      expect(executing).toHaveLength(expected);
      executing.shift()(StepResult.ok());
    }
    expect((await host.idle(id)).status).toBe('suspended');
  });
});
