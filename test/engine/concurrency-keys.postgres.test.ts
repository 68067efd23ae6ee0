import { expect, onTestFinished, test } from 'vitest';
import { createStore, removeStore, until } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

test('runs with one key never overlap, on two nodes of which one is killed', async () => {
  const store = await createStore();
  onTestFinished(() => removeStore(store));
  const nodes = nodesOn({ ...store, leaseMs: 2000 });
  const [a, b] = await Promise.all([nodes.start('a'), nodes.start('b')]);
  const steps = [
    { id: 'first', bodyKey: 'node.pass' },
    { id: 'hold', bodyKey: 'node.hold', after: 'first' },
  ];
  for (const id of ['one', 'two']) await a.engine.putTemplate({ id, concurrency: { key: 'k', group: 'g' }, steps });
  const starts = Array.from({ length: 12 }, (_, index) => [a, b][index % 2].engine.start(index % 3 ? 'one' : 'two'));
  const ids = (await Promise.all(starts)).map(({ id }) => id);

  const holding = await until(() => nodes.calls('hold')[0]);
  const [victim, survivor, name] = holding.node === 'a' ? [a, b, 'b'] : [b, a, 'a'];
  await victim.kill();
  nodes.release(name);
  for (const id of ids) expect((await survivor.engine.wait(id)).status).toBe('completed');

  const turns = nodes
    .calls()
    .map(({ runId }) => runId)
    .filter((id, index, all) => id !== all[index - 1]);
  expect(turns).toEqual([holding.runId, ...ids.filter((id) => id !== holding.runId).sort()]);
});
