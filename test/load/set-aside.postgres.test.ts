import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { freshStore, openEngine, save, start, until } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

const poison = 'this text kills a small node';
const pass = [{ id: 'a', bodyKey: 'node.pass' }];

async function cluster() {
  const store = await freshStore();
  const nodes = nodesOn({ ...store, leaseMs: 1000 });
  const sql = postgres(store.databaseUrl, { max: 1, onnotice: () => {} });
  onTestFinished(() => sql.end());

  /** Starts nodes that die on reading the poison, until one lives to see `isDone`. Gives that node, and the deaths. */
  async function restartUntil(isDone) {
    for (let deaths = 0; deaths < 10; deaths++) {
      try {
        const node = await nodes.start(`life-${deaths}`, { diesParsing: poison });
        await until(() => isDone(node.engine));
        return { node, deaths };
      } catch (error) {
        expect(error.message).toMatch(/died|closed|EPIPE/);
      }
    }
    throw new Error('Ten nodes have died');
  }
  return { store, nodes, sql, restartUntil };
}

test('a run that kills the nodes which load it is failed, spares the runs beside it, and can be retried', async () => {
  const { nodes, sql, restartUntil } = await cluster();
  const first = await nodes.start('first');
  const steps = [
    { id: 'before', bodyKey: 'node.pass', outputKey: 'before' },
    { id: 'hold', bodyKey: 'node.hold', after: 'before' },
  ];
  const innocent = await start(first.engine, steps);
  const plain = await start(first.engine, steps, { input: { poison } });
  const withHandler = await start(first.engine, { steps, finally: pass }, { input: { poison } });
  await until(() => nodes.calls('hold').length === 3);
  await first.kill();

  for (let life = 0; life < 10; life++) nodes.release(`life-${life}`);
  const { node, deaths } = await restartUntil(async (engine) => {
    // This call fails once the node has died.
    await engine.listDeliveries();
    return (await sql`select from runchart.runs where finished_at is null`).length === 0;
  });
  // One node dies on the runs together, and two more on each that is to blame.
  expect(deaths).toBe(5);
  expect((await node.engine.getRun(innocent)).status).toBe('completed');
  for (const id of [plain, withHandler]) {
    const error = expect.stringContaining('set aside, because 3 nodes in a row died');
    expect(await node.engine.getRun(id)).toMatchObject({ status: 'failed', error });
  }
  expect((await node.engine.listRuns({ status: 'failed' })).items).toMatchObject([{ input: {} }, { input: {} }]);
  await node.kill();

  const large = await nodes.start('large');
  nodes.release('large');
  for (const id of [plain, withHandler]) {
    await large.engine.retry(id);
    const run = await large.engine.wait(id);
    expect(run).toMatchObject({ status: 'completed', input: { poison }, state: { before: 'first' } });
  }
  expect(nodes.calls('before')).toHaveLength(3);
});

test('a delivery that kills nodes is failed, the next one starts its run, and a replay starts its own', async () => {
  const { store, nodes, restartUntil } = await cluster();
  // This engine accepts deliveries and starts none of their runs.
  const intake = await openEngine({ ...store, moves: 'own', unknownBody: 'skip' });
  await save(intake, { on: [{ event: 'go' }], steps: [{ id: 'a', bodyKey: 'pipeline.trigger' }] });
  for (const text of [poison, 'harmless']) await intake.publish({ type: 'go', data: { text } });
  const log = async () => (await intake.listDeliveries()).items;

  const { node, deaths } = await restartUntil(
    async (engine) => (await engine.listDeliveries({ status: 'pending' })).items.length === 0,
  );
  expect(deaths).toBe(3);
  const [harmless, failed] = await log();
  expect(harmless.status).toBe('dispatched');
  expect(failed).toMatchObject({ status: 'failed', reason: expect.stringContaining('set aside') });
  await node.kill();

  const { engine } = await nodes.start('large');
  const { runId } = await engine.replayDelivery(failed.id);
  expect(await engine.wait(runId)).toMatchObject({ status: 'completed', input: { text: poison } });
});

test('an event that kills nodes shows as a failed delivery, whose replay publishes it', async () => {
  const { store, nodes, sql, restartUntil } = await cluster();
  const intake = await openEngine({ ...store, moves: 'own' });
  const steps = [{ id: 'a', bodyKey: 'pipeline.trigger' }];
  const listener = await save(intake, { on: [{ event: 'RunEnded' }], steps });
  const ended = [await start(intake, steps), await start(intake, steps)];
  for (const id of ended) await intake.wait(id);
  await sql`update runchart.outbox set data = ${JSON.stringify({ run_id: poison })} where data like ${`%${ended[0]}%`}`;
  const heard = async (engine) => (await engine.listRuns({ templateId: listener })).items;

  const { node, deaths } = await restartUntil(async (engine) => (await heard(engine)).length === 1);
  expect(deaths).toBe(3);
  const [failed] = (await intake.listDeliveries({ status: 'failed' })).items;
  expect(failed.reason).toContain('RunEnded event has not been published. It was set aside');
  await node.kill();

  const { engine } = await nodes.start('large');
  await engine.replayDelivery(failed.id);
  await until(async () => (await heard(engine)).length === 2);
  expect((await heard(engine)).map(({ input }) => input.run_id)).toEqual([poison, ended[1]]);
  await expect(engine.replayDelivery(failed.id)).rejects.toThrow('has been published');
});
