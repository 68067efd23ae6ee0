// Work is counted as the characters of JSON that the engine writes and reads, which does not depend on the machine.
import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { set, step, useEngine } from '../support/index.ts';

const host = useEngine();
const text = 'x'.repeat(2000);
const upTo = (count: number) => [...Array(count).keys()];

async function charactersFor(work: () => Promise<void>): Promise<number> {
  const { parse, stringify } = JSON;
  let characters = 0;
  JSON.parse = (json, reviver) => {
    characters += json.length;
    return parse(json, reviver);
  };
  JSON.stringify = (...args) => {
    const json = stringify(...args);
    characters += json?.length ?? 0;
    return json;
  };
  await work().finally(() => Object.assign(JSON, { parse, stringify }));
  return characters;
}

const chain = (count: number, reducer: string, value: (index: number) => unknown) =>
  upTo(count).map((index) =>
    set(`s${index}`, value(index), { after: index ? `s${index - 1}` : null, outputKey: 'all', reducer }),
  );
const append = set('note', text, { outputKey: 'all', reducer: 'append' });

const cases = {
  'steps that append': (count) => chain(count, 'append', () => text),
  'steps that merge lists': (count) => chain(count, 'mergeLists', () => [text]),
  'steps that merge maps': (count) => chain(count, 'mergeMaps', (index) => ({ [`k${index}`]: text })),
  'items of a loop': (count) => [
    { id: 'loop', each: upTo(count), concurrency: 1, outputKey: 'all', steps: [set('note', text)] },
  ],
  'rounds that append': (count) => [
    { id: 'loop', repeat: { until: `round == ${count}`, max: count }, steps: [append] },
  ],
  'items of flow.callPipeline': async (count) => {
    const extras = { templateId: await host.save([set('out', text)]), iterableKey: 'items', resultKey: 'out' };
    return [
      set('items', upTo(count)),
      { id: 'call', after: 'items', bodyKey: 'flow.callPipeline', outputKey: 'all', extras },
    ];
  },
};

test.each(Object.keys(cases))('ten times the %s take about ten times the work', async (name) => {
  const costs = [];
  for (const count of [25, 250]) {
    const id = await host.save(await cases[name](count));
    const cost = await charactersFor(async () => {
      const run = await host.ws.wait((await host.ws.start(id)).id);
      expect(Object.keys(run.state.all ?? {}), run.error).toHaveLength(count);
    });
    costs.push(cost);
  }
  expect(costs[1] / costs[0]).toBeLessThan(16);
});

test('a list that is built up in parts reads the same at every step, and after a restart', async () => {
  const seen = [];
  const look = (id: string, after: string) =>
    step(
      id,
      (ctx) => {
        seen.push(ctx.state.all);
        return StepResult.ok();
      },
      { after },
    );
  const add = (id: string, value: unknown, after?: string) =>
    set(id, value, { after, outputKey: 'all', reducer: 'append' });
  const steps = [add('a', 1), add('b', [[2], 3], 'a'), look('x', 'b'), add('c', [], 'x'), add('d', { e: 4 }, 'c')];
  const { id } = await host.run([...steps, look('y', 'd')]);
  await host.restart();
  expect(seen).toEqual([
    [1, [2], 3],
    [1, [2], 3, { e: 4 }],
  ]);
  expect((await host.ws.getRun(id)).state.all).toEqual(seen[1]);
});
