import { existsSync, mkdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { StepResult } from 'runchart';
import { SimulatedClock } from 'runchart/testing';
import { v7 as timeOrderedId } from 'uuid';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openDatabase } from '../../db/open.ts';
import { ask, dateClock, pass, step, until, untilStep, useEngine } from '../support/index.ts';

const host = useEngine({ clock: dateClock });
const day = 86_400_000;
const folderOf = (id: string) => join(host.store.home, 'pipelines', id);

test('runs go with all that is theirs, some days after they and the runs above them have ended', async () => {
  const tenDaysAgo = Date.parse('2100-01-01');
  vi.useFakeTimers({ toFake: ['Date'], now: tenDaysAgo, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());

  const patient = (id: string, fields = {}) => ask(id, { ...fields, extras: { awaitApproval: true } });
  const withTask = step('task', (ctx) => {
    ctx.log(ctx.runDir());
    return StepResult.suspendUntilTasksComplete([ctx.createTask()]);
  });
  const full = (await host.runUntilIdle([withTask])).id;
  await host.ws.submit(full, 'task', 1);
  const quick = await host.save([pass('a')]);
  const many = await Promise.all(Array.from({ length: 45 }, async () => (await host.ws.start(quick)).id));
  await Promise.all([full, ...many].map((id) => host.ws.wait(id)));
  const call = { id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId: quick } };
  const parent = await host.start([call, patient('gate', { after: 'call' })]);
  await untilStep(host.ws, parent, 'gate', 'suspended');
  const [child] = (await host.ws.listRuns({ parentPipelineRunId: parent })).items;
  const endedLately = (await host.runUntilIdle([patient('gate')])).id;
  vi.setSystemTime(tenDaysAgo + 10 * day);
  await host.ws.cancel(endedLately);

  const stray = timeOrderedId({ msecs: tenDaysAgo });
  for (const name of [stray, parent, 'notes']) {
    mkdirSync(folderOf(name));
    utimesSync(folderOf(name), tenDaysAgo / 1000, tenDaysAgo / 1000);
  }

  await host.restart({ retentionDays: 7 });
  await until(() => !existsSync(folderOf(stray)));
  const left = [endedLately, child.id, parent];
  expect((await host.ws.listRuns()).items.map(({ id }) => id)).toEqual(left);
  expect([full, parent, 'notes'].map((name) => existsSync(folderOf(name)))).toEqual([false, true, true]);

  await host.restart(undefined, async () => {
    const database = await openDatabase({ ...host.store, idleTransactionMs: 2000 });
    const kept = new Set();
    for (const name of ['journal', 'logs', 'tasks', 'inbox', 'waits']) {
      for (const { id } of await database.prepared(`select run_id::text as id from runchart.${name}`, [])) kept.add(id);
    }
    await database.close();
    expect(kept).toEqual(new Set(left));
  });
});

test.each([
  [7, ['long']],
  [undefined, ['plain', 'long']],
])("a template's own retentionDays replaces the engine's %s", async (retentionDays, left) => {
  // A process's ids never go back in time, so the clock starts after the date of the test above.
  const clock = new SimulatedClock(Date.parse('2101-01-01'));
  await host.restart({ clock, retentionDays });
  for (const [id, days] of Object.entries({ short: 1, long: 30, plain: undefined })) {
    await host.run({ id, retentionDays: days, steps: [pass('a')] });
  }
  clock.set(clock.now() + 10 * day);
  await host.restart({ clock, retentionDays });
  const kept = async () => (await host.ws.listRuns()).items.map(({ templateId }) => templateId);
  await until(async () => (await kept()).length <= left.length);
  await host.restart();
  expect(await kept()).toEqual(left);
});
