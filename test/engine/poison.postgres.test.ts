import { expect, test } from 'vitest';
import { freshStore, start } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

// Eleven recoveries of the embedded database would take most of a minute, and the count is kept in the same way there.
test('a body that kills its own process fails at the tenth interruption, and the step beside it does not', async () => {
  const nodes = nodesOn({ ...(await freshStore()), leaseMs: 500 });
  const first = await nodes.start('first');
  const id = await start(first.engine, [
    { id: 'go', bodyKey: 'node.event' },
    { id: 'poison', bodyKey: 'node.die', after: 'go' },
  ]);
  const innocent = await start(first.engine, [{ id: 'hold', bodyKey: 'node.hold' }]);
  await Promise.allSettled([first.engine.send(id, { type: 'go' }), first.exited]);

  let run = null;
  for (let life = 2; !run && life <= 12; life++) {
    run = await nodes
      .start(`life-${life}`)
      .then(async ({ engine }) => {
        const failed = await engine.wait(id);
        nodes.release(`life-${life}`);
        expect((await engine.wait(innocent)).status).toBe('completed');
        return failed;
      })
      .catch((error) => void expect(error.message).toMatch(/died|closed|EPIPE/));
  }
  expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('interrupted') });
  expect(nodes.calls('poison').map(({ attempt }) => attempt)).toEqual(Array(10).fill(1));
});
