import { sql } from 'drizzle-orm';
import { StepResult } from 'runchart';
import { SimulatedClock } from 'runchart/testing';
import { expect, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { openDatabase } from '../../db/open.ts';
import { serveApi, token } from '../http/api.ts';
import { ask, pass, step, useEngine } from '../support/index.ts';

const clock = new SimulatedClock(Date.parse('2030-01-01T00:00Z'));
const host = useEngine({ clock });
const idsOf = ({ items }) => items.map(({ id }) => id);
const found = async (filter) => idsOf(await host.ws.listRuns(filter));

async function startAll(steps, inputs) {
  const id = await host.save(steps);
  const ids = [];
  for (const input of inputs) ids.push((await host.idle((await host.ws.start(id, { input })).id)).id);
  return ids;
}

test('finds runs by whole top-level values, whatever their text holds', async () => {
  const texts = ['a', 'ab', 'A', '', 'a\0', 'a\u0001', '\ud800', '\ud801', '😀', 'C:\\udir\\', '\\', '"%_\'', 'é\n'];
  const ids = await startAll([pass('a')], [...texts.map((v) => ({ v })), { nested: { v: 'a' } }, { w: 'a' }]);
  for (const [index, v] of texts.entries()) expect([v, await found({ input: { v } })]).toEqual([v, [ids[index]]]);
});

test('compares values as text, needs every key, and pages', async () => {
  const inputs = [
    { pr: 7, ok: true },
    { pr: '7', ok: false },
    { pr: 70, ok: true },
    { pr: 7, ok: 'true' },
  ];
  const ids = await startAll([pass('a')], inputs);
  expect(await found({ input: { pr: '7' } })).toEqual([ids[3], ids[1], ids[0]]);
  expect(await found({ input: { pr: 7 }, status: 'failed' })).toEqual([]);
  const first = await host.ws.listRuns({ input: { ok: true, pr: 7 }, limit: 1 });
  const second = await host.ws.listRuns({ input: { ok: true, pr: 7 }, limit: 1, cursor: first.nextCursor });
  expect([idsOf(first), idsOf(second), second.nextCursor]).toEqual([[ids[3]], [ids[0]], null]);
  expect(await host.engine.workspace('another').listRuns({ input: { pr: 7 } })).toMatchObject({ items: [] });
  await host.ws.deleteRun(ids[3]);
  expect(await found({ input: { pr: 7 } })).toEqual([ids[1], ids[0]]);
});

test('finds a child run by its input', async () => {
  await host.save({ id: 'child', steps: [pass('a')] });
  const call = step('call', (ctx) =>
    StepResult.suspendUntilTasksComplete([ctx.startChild('child', { input: { n: 1 } })]),
  );
  const parent = await host.run([call]);
  expect((await host.ws.listRuns({ input: { n: 1 } })).items).toMatchObject([{ parentPipelineRunId: parent.id }]);
});

test('finds runs by time and by who started them, over HTTP too', async () => {
  const id = await host.save([pass('a')]);
  const ids = [];
  for (const [day, actor] of [
    [1, 'ada'],
    [2, 'bo'],
    [3, 'ada'],
  ]) {
    clock.set(Date.parse(`2031-01-0${day}T00:00Z`));
    ids.push((await host.ws.start(id, { actor, input: { day } })).id);
  }
  const api = await serveApi(host);
  for (const workspace of [host.ws, createClient({ url: api.url, token }, host.ws.name)]) {
    const list = async (filter) => idsOf(await workspace.listRuns(filter));
    expect(await list({ since: '2031-01-02', until: new Date('2031-01-03') })).toEqual([ids[1]]);
    expect(await list({ until: '2031-01-02T01:00+01:00' })).toEqual([ids[0]]);
    expect(await list({ since: '1d', startedBy: 'ada' })).toEqual([ids[2]]);
    expect(await list({ input: { day: 2 } })).toEqual([ids[1]]);
    for (const since of ['Tuesday', '2031-01-02T09:00', '2031-02-30', '5']) {
      await expect(list({ since })).rejects.toThrow('Expected a time such as');
    }
    await expect(list({ input: { day: [2] } })).rejects.toThrow('texts, numbers or booleans');
  }
});

test('a short id stands for its run, and an ambiguous one lists its matches', async () => {
  const [id] = await startAll([ask('gate')], [{}]);
  const short = id.slice(-8);
  expect((await host.ws.getRun(short)).id).toBe(id);
  await expect(host.engine.workspace('another').getRun(short)).rejects.toMatchObject({ code: 'not-found' });
  await host.ws.submit(short, 'gate', 1);
  expect(await host.ws.wait(short)).toMatchObject({ id, status: 'completed' });
  for await (const run of host.ws.watch(short)) expect(run.id).toBe(id);
  expect((await host.ws.history(short)).items).not.toEqual([]);

  const twin = `00000000${id.slice(8)}`;
  await host.restart(undefined, async () => {
    const database = await openDatabase({ ...host.store, idleTransactionMs: 0 });
    await database.orm.execute(sql`insert into runchart.runs
      select (jsonb_populate_record(r, jsonb_build_object('id', ${twin}::text))).* from runchart.runs r where id = ${id}::uuid`);
    await database.close();
  });
  await expect(host.ws.deleteRun(short)).rejects.toThrow(`${id}, ${twin}`);
});

test('retries the failed runs of a filter, and reports each id that refuses', async () => {
  let broken = true;
  const flaky = step('a', ({ input }) => {
    if (broken && input.n !== 0) throw new Error('Down');
    return StepResult.ok();
  });
  const ids = await startAll(
    [flaky],
    [
      { n: 0, env: 'prod' },
      { n: 1, env: 'prod' },
      { n: 2, env: 'test' },
    ],
  );
  broken = false;
  const filter = { input: { env: 'prod' } };
  expect((await host.ws.retryRuns({ filter, preview: true })).items).toEqual([{ id: ids[1], status: 'failed' }]);
  expect(idsOf(await host.ws.retryRuns({ filter }))).toEqual([ids[1]]);
  expect((await host.ws.wait(ids[1])).status).toBe('completed');
  expect(await host.ws.retryRuns({ ids: [ids[0], 'nothing', ids[2].slice(-8), ids[2]] })).toMatchObject({
    items: [{ id: ids[2] }],
    refused: [
      { id: ids[0], code: 'conflict' },
      { id: 'nothing', code: 'not-found' },
    ],
  });
  for (const wrong of [
    {},
    { filter: {} },
    { filter: { input: {} } },
    { ids, filter },
    { filter: { status: 'running' } },
  ]) {
    await expect(host.ws.retryRuns(wrong)).rejects.toMatchObject({ code: 'invalid-input' });
  }
});

test("cancelling many runs twice does not stop a run's handlers", async () => {
  const [id] = await startAll({ steps: [ask('gate')], finally: [ask('cleanup')] }, [{ env: 'prod' }]);
  for (const _ of [1, 2]) {
    expect(idsOf(await host.ws.cancelRuns({ filter: { input: { env: 'prod' } } }))).toEqual([id]);
    await host.idle(id);
  }
  await host.ws.submit(id, 'cleanup', 1);
  expect(await host.ws.wait(id)).toMatchObject({
    status: 'cancelled',
    steps: expect.arrayContaining([expect.objectContaining({ id: 'cleanup', status: 'completed' })]),
  });
});
