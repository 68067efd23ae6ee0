import fc from 'fast-check';
import { defineBody, StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { set, statuses, step, stepOf, useEngine, waitFor } from '../support/index.ts';

const host = useEngine({
  bodies: {
    'test.gather': defineBody({
      gathers: () => true,
      run: ({ input }) => StepResult.ok({ mutatedState: { out: input.answers } }),
    }),
  },
});

/** A chain in which each step writes one of the values under `out`. */
const writes = (reducer, values) =>
  values.map((value, index) =>
    set(`s${index}`, value, { outputKey: 'out', reducer, after: index ? `s${index - 1}` : undefined }),
  );

describe('reducers', () => {
  test.each([
    [undefined, [{ a: 1 }, { b: 2 }], { b: 2 }],
    ['override', [1, null], null],
    ['append', ['a'], ['a']],
    ['append', [['a', 'b']], ['a', 'b']],
    ['append', ['a', ['b', ['c']], { d: 1 }], ['a', 'b', ['c'], { d: 1 }]],
    ['mergeLists', ['a'], 'a'],
    ['mergeLists', ['a', 'b'], ['a', 'b']],
    ['mergeLists', [['a'], ['b', 'c'], 'd'], ['a', 'b', 'c', 'd']],
    ['mergeMaps', [{ a: { x: 1 }, b: 1 }, { a: { y: 2 } }], { a: { y: 2 }, b: 1 }],
    ['sum', ['2'], 2],
    ['sum', [1, '2.5', -4], -0.5],
  ])('%s of %j gives %j', async (reducer, values, expected) => {
    expect((await host.run(writes(reducer, values))).state).toEqual({ out: expected });
  });

  test.each([['many'], [''], [true], [null], [[1]], [{}], [Number.MAX_VALUE]])(
    'sum fails the step on %j, and keeps the total',
    async (value) => {
      const run = await host.run(writes('sum', [Number.MAX_VALUE, value]));
      expect(run).toMatchObject({ status: 'failed', state: { out: Number.MAX_VALUE } });
      expect(stepOf(run, 's1').error).toContain('out');
    },
  );

  test('only the outputKey is reduced', async () => {
    const write = () => StepResult.ok({ mutatedState: { out: 1, other: 1 } });
    const fields = { outputKey: 'out', reducer: 'sum' };
    expect((await host.run([step('a', write, fields), step('b', write, fields)])).state).toEqual({ out: 2, other: 1 });
  });

  test('steps that end together lose no write', async () => {
    const numbers = Array.from({ length: 50 }, (_, index) => index);
    const run = await host.run(numbers.map((n) => set(`s${n}`, n, { outputKey: 'out', reducer: 'append' })));
    expect(run.state.out.toSorted((a, b) => a - b)).toEqual(numbers);
  });

  test('a result that only a simultaneous one makes unreducible fails its own step', async () => {
    const run = await host.run([
      set('text', 'words', { outputKey: 'out' }),
      set('number', 1, { outputKey: 'out', reducer: 'sum', continueOnFail: true }),
    ]);
    expect(run).toMatchObject({ status: 'completed', state: { out: 'words' } });
  });

  test('the data of an event is reduced', async () => {
    const fields = { outputKey: 'out', reducer: 'sum' };
    const { id } = await host.runUntilIdle([set('a', 1, fields), waitFor('more', fields)]);
    await host.ws.send(id, { type: 'more', data: '2' });
    expect((await host.ws.wait(id)).state).toEqual({ out: 3 });
  });

  test.each([
    ['sum', 1, 2],
    ['append', 'x', ['x', 'x']],
  ])('under %s, what failed attempts wrote before they suspended counts once', async (reducer, value, expected) => {
    const script = {
      run: () => StepResult.suspendUntil(0, { mutatedState: { out: value } }),
      resume: ({ attempt }) => (attempt < 3 ? StepResult.failed('again') : StepResult.ok()),
    };
    const fields = { outputKey: 'out', reducer, retryPolicy: { maxAttempts: 3, initialDelayMs: 1 } };
    const run = await host.run([set('other', value, fields), step('a', script, fields)]);
    expect(run.state).toEqual({ out: expected });
  });
});

describe('outputSchema', () => {
  const outputSchema = { type: 'object', required: ['score'], properties: { score: { type: 'number' } } };

  test('a bad output fails the attempt, names the key and writes nothing', async () => {
    const body = () => StepResult.ok({ mutatedState: { verdict: { score: 'high' }, other: 1 } });
    const run = await host.run([step('a', body, { outputKey: 'verdict', outputSchema })]);
    expect(run.status).toBe('failed');
    expect(run.state).toEqual({});
    expect(stepOf(run, 'a').error).toMatch(/verdict.*score/s);
  });

  test('a later attempt may satisfy it', async () => {
    const body = ({ attempt }) => StepResult.ok({ mutatedState: { out: attempt === 1 ? {} : { score: 9 } } });
    const retryPolicy = { maxAttempts: 2, initialDelayMs: 1 };
    const run = await host.run([step('a', body, { outputKey: 'out', outputSchema, retryPolicy })]);
    expect(run).toMatchObject({ status: 'completed', state: { out: { score: 9 } } });
  });

  test('it describes the value before the reducer', async () => {
    const run = await host.run([set('a', { score: 1 }, { outputSchema, reducer: 'append' })]);
    expect(run.state).toEqual({ a: [{ score: 1 }] });
  });

  test('it holds for the data of an event', async () => {
    const { id } = await host.runUntilIdle([waitFor('verdict', { outputSchema })]);
    await host.ws.send(id, { type: 'verdict', data: { score: 'high' } });
    const run = await host.ws.wait(id);
    expect([run.status, run.state]).toEqual(['failed', {}]);
  });

  test('it describes each item where a body gathers', async () => {
    const steps = [{ id: 'a', bodyKey: 'test.gather', outputKey: 'out', outputSchema }];
    expect((await host.run(steps, { input: { answers: [{ score: 1 }, { score: 2 }] } })).status).toBe('completed');
    expect((await host.run(steps, { input: { answers: [{ score: 1 }, {}] } })).status).toBe('failed');
  });
});

describe('values', () => {
  const cycle = {};
  cycle.self = cycle;

  test.each([
    ['a cycle', cycle],
    ['a BigInt', 1n],
    ['a Map', new Map()],
    ['a function', [() => {}]],
    ['NaN', { deep: Number.NaN }],
  ])('%s fails the step and names the key', async (_, value) => {
    const run = await host.run([step('a', () => StepResult.ok({ mutatedState: { fine: 1, culprit: value } }))]);
    expect(stepOf(run, 'a')).toMatchObject({ status: 'failed', error: expect.stringContaining('culprit') });
    expect(run.state).toEqual({});
  });

  test('an input or event that is not JSON is refused by name', async () => {
    const refusal = { code: 'invalid-input', message: expect.stringContaining('culprit') };
    await expect(host.start([waitFor('a')], { input: { culprit: 1n } })).rejects.toMatchObject(refusal);
    const { id } = await host.runUntilIdle([waitFor('a')]);
    await expect(host.ws.send(id, { type: 'a', data: { culprit: cycle } })).rejects.toMatchObject(refusal);
    expect((await host.ws.getRun(id)).status).toBe('suspended');
  });

  test('neither a body nor a caller can change the state behind the journal', async () => {
    const list = [1];
    const tamper = (change) => (ctx) => {
      change(ctx);
      return StepResult.ok();
    };
    const tolerated = { after: 'list', continueOnFail: true };
    const run = await host.run([
      set('list', list),
      step(
        'own',
        tamper(() => list.push(2)),
        tolerated,
      ),
      step(
        'state',
        tamper(({ state }) => state.list.push(3)),
        tolerated,
      ),
      step(
        'bag',
        tamper(({ state }) => Object.assign(state, { list: [] })),
        tolerated,
      ),
    ]);
    expect(run.state.list).toEqual([1]);
    expect(statuses(run)).toMatchObject({ own: 'completed', state: 'failed', bag: 'failed' });
  });

  const odd = JSON.parse(String.raw`{
    "nul": "a\u0000b", "surrogates": "\ud800 \udfff", "\u0000\ud800": 1, "digits": "123", "quoted": "\"x\"", "escape": "\\u0000",
    "__proto__": {"polluted": true}, "constructor": {"prototype": 1}, "toJSON": "text", "then": "text",
    "actor": {"xstate$$type": 1, "id": "x"}, "order": {"z": 1, "a": 2}, "numbers": [0.1, 1e21, 5e-324], "empty": [{}, [], "", null]
  }`);

  test('odd JSON survives as input, output and event, across a restart', async () => {
    const { id } = await host.runUntilIdle(
      [step('a', () => StepResult.ok({ mutatedState: odd })), waitFor('first'), waitFor('second', { after: 'first' })],
      { input: odd },
    );
    await host.ws.send(id, { type: 'second', data: odd });
    await host.restart();
    await host.ws.send(id, { type: 'first', data: 1 });
    const { state, input } = await host.ws.wait(id);
    const { first, second, ...written } = state;
    const [listed] = (await host.ws.listRuns()).items;
    for (const value of [input, written, second, listed.input]) expect(JSON.stringify(value)).toBe(JSON.stringify(odd));
    expect({}.polluted).toBeUndefined();
  });

  test.each(['__proto__', 'constructor'])('%s works as an outputKey under a reducer', async (outputKey) => {
    const run = await host.run([
      set('a', 1, { outputKey, reducer: 'sum' }),
      set('b', 2, { outputKey, reducer: 'sum' }),
    ]);
    expect(Object.entries(run.state)).toEqual([[outputKey, 3]]);
  });

  test('mergeMaps keeps a key called __proto__', async () => {
    const run = await host.run(writes('mergeMaps', [{ a: 1 }, JSON.parse('{"__proto__": {"b": 2}}')]));
    expect(JSON.stringify(run.state.out)).toBe('{"a":1,"__proto__":{"b":2}}');
  });

  test('NUL and a lone surrogate in an error are kept, and lists still work', async () => {
    const message = 'a\0b\ud800c';
    const run = await host.run([step('a', () => StepResult.failed(message))]);
    expect(stepOf(run, 'a').error).toBe(message);
    expect((await host.ws.listRuns()).items).toMatchObject([{ id: run.id, error: expect.stringContaining(message) }]);
    expect((await host.ws.history(run.id)).items.length).toBeGreaterThan(1);
  });

  test('any JSON value comes back from the database as it went in', async () => {
    const templateId = await host.save([waitFor('a'), waitFor('b', { after: 'a' })]);
    const property = fc.asyncProperty(fc.json({ stringUnit: 'binary', maxDepth: 4 }), async (text) => {
      const data = JSON.parse(text);
      const { id } = await host.ws.start(templateId, { input: { data } });
      await host.ws.send(id, { type: 'a', data });
      await host.idle(id);
      await host.ws.send(id, { type: 'b' });
      const run = await host.ws.wait(id);
      expect(JSON.stringify([run.input.data, run.state.a])).toBe(JSON.stringify([data, data]));
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });
});
