// In each test the node's heap is too small to hold one copy of the value for each run that it reaches.
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { freshStore, save, until } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

const heapMb = 200;
const count = 100;
const text = 'x'.repeat(2 ** 20);
const each = <Result>(make: (index: number) => Promise<Result>) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

async function smallNode() {
  const store = await freshStore();
  const { engine, exited } = await nodesOn(store).start('small', { heapMb, concurrency: 8 });
  const sql = postgres(store.databaseUrl, { max: 1 });
  onTestFinished(() => sql.end());
  /** This asks the database, so that the node reads no run for the test's sake. */
  const having = async (status: string) => (await sql`select from runchart.runs where status = ${status}`).length;
  const untilHaving = (status: string, runs: number) =>
    Promise.race([
      until(async () => (await having(status)) === runs, { what: `${runs} runs to be ${status}`, timeoutMs: 100_000 }),
      exited.then(() => Promise.reject(new Error('The node has died'))),
    ]);
  return { engine, having, untilHaving };
}

test('a large event reaches all of its waiters', async () => {
  const { engine, untilHaving } = await smallNode();
  const waiter = await save(engine, [{ id: 'go', bodyKey: 'node.event', outputKey: 'got' }]);
  const waiters = await each(async () => (await engine.start(waiter)).id);
  await untilHaving('suspended', count);

  await engine.publish({ type: 'go', data: { text } });
  await untilHaving('completed', count);
  expect((await engine.getRun(waiters[count - 1])).state.got.text).toHaveLength(text.length);
});

test('a large event starts the runs of all of its triggers', async () => {
  const { engine, untilHaving } = await smallNode();
  await each(() => save(engine, { on: [{ event: 'go' }], steps: [{ id: 'a', bodyKey: 'node.pass' }] }));

  const { runIds } = await engine.publish({ type: 'go', data: { text } });
  await untilHaving('completed', count);
  expect((await engine.getRun(runIds[count - 1])).input.text).toHaveLength(text.length);
});

test('cancelling a run cancels all of its large children', async () => {
  const { engine, having, untilHaving } = await smallNode();
  const templateId = await save(engine, [
    { id: 'grow', bodyKey: 'node.large', outputKey: 'text', extras: { length: text.length } },
    { id: 'ask', bodyKey: 'node.ask', after: 'grow' },
  ]);
  const extras = { templateId, iterableKey: 'items', concurrency: count };
  const parent = await save(engine, [{ id: 'all', bodyKey: 'flow.callPipeline', extras }]);
  const { id } = await engine.start(parent, { input: { items: [...Array(count).keys()] } });
  await untilHaving('suspended', count + 1);

  await engine.cancel(id);
  expect(await having('cancelled')).toBe(count + 1);
});

test('a list of calls that would share too large an input is refused before the copies are made', async () => {
  const { engine } = await smallNode();
  const extras = { templateId: await save(engine, [{ id: 'a', bodyKey: 'node.pass' }]), iterableKey: 'items' };
  const parent = await save(engine, [{ id: 'all', bodyKey: 'flow.callPipeline', inputKeys: ['rows'], extras }]);
  const rows = Array.from({ length: 5000 }, (_, index) => ({ index, text: 'x'.repeat(100) }));
  const { id } = await engine.start(parent, { input: { rows, items: [...Array(5000).keys()] } });
  expect(await engine.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('stateBytes') });
});
