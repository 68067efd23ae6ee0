import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { openDatabase } from '../../db/open.ts';
import { ask, latch, pass, step, stepOf, until, untilStep, useEngine } from '../support/index.ts';

const host = useEngine();
const conflict = { code: 'conflict', message: expect.stringContaining('concurrency key') };

/** Saves a template whose runs hold their key until `finish` is called. */
const keyed = (concurrency = {}, fields = {}) =>
  host.save({ concurrency: { key: '{{branch}}', ...concurrency }, steps: [ask('gate')], ...fields });
const start = async (templateId, branch = 'main') => (await host.ws.start(templateId, { input: { branch } })).id;
const atGate = (id) => untilStep(host.ws, id, 'gate', 'suspended');
const statusesOf = (...ids) => Promise.all(ids.map(async (id) => (await host.ws.getRun(id)).status));
async function finish(id) {
  await atGate(id);
  await host.ws.submit(id, 'gate', 1);
}
const call = (templateId, fields = {}) =>
  step(
    'call',
    (ctx) => StepResult.suspendUntilTasksComplete([ctx.startChild(templateId, { input: ctx.input })]),
    fields,
  );
const childOf = (id) => until(async () => (await host.ws.listRuns({ parentPipelineRunId: id })).items[0]?.id);

describe('queue', () => {
  test('runs with one key go oldest first, beside those of other keys, templates and workspaces', async () => {
    const id = await keyed();
    const [first, second, third] = [await start(id), await start(id), await start(id)];
    await Promise.all([first, await start(id, 'other'), await start(await keyed())].map(atGate));
    const elsewhere = host.engine.workspace('elsewhere');
    await elsewhere.putTemplate({ id, concurrency: { key: 'main' }, steps: [pass('a')] });
    expect((await elsewhere.wait((await elsewhere.start(id)).id)).status).toBe('completed');

    expect(await statusesOf(second, third)).toEqual(['queued', 'queued']);
    await finish(first);
    await atGate(second);
    expect(await statusesOf(third)).toEqual(['queued']);
    await host.ws.cancel(second);
    await atGate(third);
  });

  test('a group shares its keys, and a waiter that is cancelled gives up its turn', async () => {
    const [deploy, rollback] = [await keyed({ group: 'prod' }), await keyed({ group: 'prod' })];
    const [first, second, third] = [await start(deploy), await start(deploy), await start(rollback)];
    await host.ws.cancel(second);
    expect(await statusesOf(third)).toEqual(['queued']);
    await finish(first);
    await atGate(third);
  });

  test('under maxParallelRuns, a run that waits for its key takes no place and holds nobody up', async () => {
    const id = await keyed({}, { maxParallelRuns: 2 });
    const [a1, a2, b, c] = [await start(id, 'a'), await start(id, 'a'), await start(id, 'b'), await start(id, 'c')];
    await atGate(b);
    expect(await statusesOf(a2, c)).toEqual(['queued', 'queued']);
    await finish(b);
    await atGate(c);
    await finish(a1);
    await atGate(a2);
  });

  test('a crash before a policy is applied, or before a free key is passed on, loses nothing', async () => {
    const [queues, cancels] = [await keyed(), await keyed()];
    const [ended, next, old, newer] = [
      await start(queues),
      await start(queues),
      await start(cancels),
      await start(cancels),
    ];
    await Promise.all([ended, old].map(atGate));
    await host.restart({}, async () => {
      const database = await openDatabase({ ...host.store, idleTransactionMs: 10_000 });
      await database.prepared('update runchart.runs set concurrency_key = null where id = $1::uuid', [ended]);
      await database.prepared(`update runchart.runs set key_wait = 'cancel' where id = $1::uuid`, [newer]);
      await database.close();
    });
    await Promise.all([next, newer].map(atGate));
    expect(await statusesOf(old)).toEqual(['cancelled']);
  });
});

describe('cancel', () => {
  test('it cancels the holder and the waiters, which never start', async () => {
    const [queues, cancels] = [await keyed({ group: 'g' }), await keyed({ group: 'g', onConflict: 'cancel' })];
    const [holder, waiter, other] = [await start(queues), await start(queues), await start(queues, 'other')];
    await Promise.all([holder, other].map(atGate));
    await atGate(await start(cancels));
    expect(await host.ws.wait(waiter)).toMatchObject({ status: 'cancelled', steps: [{}, { status: 'pending' }] });
    expect(await statusesOf(holder, other)).toEqual(['cancelled', 'suspended']);
  });

  test("the newer run waits for the older one's handlers, which a further start does not stop", async () => {
    const cleanup = latch<StepResult>();
    const signals = [];
    const body = ({ signal }) => (signals.push(signal) === 1 ? cleanup.promise : StepResult.ok());
    const id = await keyed({ onConflict: 'cancel' }, { finally: [step('cleanup', body)] });
    const old = await start(id);
    await atGate(old);
    const second = await start(id);
    await until(() => signals.length);
    const third = await start(id);
    expect((await host.ws.wait(second)).status).toBe('cancelled');
    await host.ws.resume(old);
    expect(await statusesOf(old, third)).toEqual(['running', 'queued']);
    expect(signals.map(({ aborted }) => aborted)).toEqual([false]);
    cleanup.open(StepResult.ok());
    await atGate(third);
    expect(await statusesOf(old)).toEqual(['cancelled']);
  });

  test('it waits for a run in which a step that is not interruptible has begun', async () => {
    const steps = [pass('deploy', { interruptible: false }), ask('gate', { after: 'deploy' })];
    const id = await keyed({ onConflict: 'cancel' }, { steps });
    const old = await start(id);
    await atGate(old);
    const newer = await start(id);
    await host.ws.resume(old);
    expect(await statusesOf(old, newer)).toEqual(['suspended', 'queued']);
    await finish(old);
    await atGate(newer);
    expect(await statusesOf(old)).toEqual(['completed']);
  });

  test('of many starts at once, one survives', async () => {
    const id = await keyed({ onConflict: 'cancel' });
    const ids = await Promise.all(Array.from({ length: 12 }, () => start(id)));
    const left = async () => (await statusesOf(...ids)).filter((status) => status !== 'cancelled');
    await until(async () => (await left()).join() === 'suspended');
    await atGate(ids.toSorted().at(-1));
  });

  test('the newer run starts only once the stopped body has returned', async () => {
    const exit = latch<StepResult>();
    const signals = [];
    const body = ({ signal }) => (signals.push(signal) === 1 ? exit.promise : StepResult.ok());
    const id = await keyed({ onConflict: 'cancel' }, { steps: [step('work', body)] });
    await start(id);
    await until(() => signals.length);
    const starting = start(id);
    await until(() => signals[0].aborted);
    await host.run([pass('a'), pass('b', { after: 'a' })]);
    expect(signals).toHaveLength(1);
    exit.open(StepResult.ok());
    expect((await host.ws.wait(await starting)).status).toBe('completed');
  });
});

describe('skip', () => {
  test('it gives the run that is there, to all of many starts at once, until that has ended', async () => {
    const id = await keyed({ onConflict: 'skip' });
    const starts = await Promise.all(Array.from({ length: 8 }, () => host.ws.start(id, { input: { branch: 'main' } })));
    expect(new Set(starts.map((each) => each.id)).size).toBe(1);
    expect(starts.filter(({ duplicate }) => duplicate)).toHaveLength(7);
    await finish(starts[0].id);
    expect(await start(id)).not.toBe(starts[0].id);
  });

  test('a delivery that it skips says so', async () => {
    const id = await keyed({ onConflict: 'skip' }, { on: [{ event: 'pushed' }] });
    const holder = await start(id);
    expect(await host.ws.publish({ type: 'pushed', data: { branch: 'main' } })).toEqual({ runIds: [] });
    const reason = `The run ${holder} has the same concurrency key, and is unfinished`;
    expect((await host.ws.listDeliveries()).items).toMatchObject([{ status: 'ignored', reason }]);
  });
});

describe('child runs', () => {
  test('a child waits its turn', async () => {
    const id = await keyed();
    const holder = await start(id);
    const parent = await start(await host.save([call(id)]));
    const child = await childOf(parent);
    expect(await statusesOf(child)).toEqual(['queued']);
    await finish(holder);
    await finish(child);
    expect((await host.ws.wait(parent)).status).toBe('completed');
  });

  test("under skip a child fails its parent's step, and does not pass for done", async () => {
    const id = await keyed({ onConflict: 'skip' });
    const holder = await start(id);
    const run = await host.run([call(id)], { input: { branch: 'main' } });
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining(`held by the run ${holder}`) });
  });

  test.each(['queue', 'cancel'])('under %s, a child fails if a run above it holds its key', async (onConflict) => {
    const middle = await host.save([call(await keyed({ group: 'g', onConflict }))]);
    const run = await host.ws.wait(await start(await keyed({ group: 'g' }, { steps: [call(middle)] })));
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('which is waiting for this one') });
  });

  test('the items of a block run under the key of their run', async () => {
    const id = await keyed({ onConflict: 'cancel' }, { steps: [pass('a', { each: [1, 2, 3] })] });
    expect((await host.ws.wait(await start(id))).status).toBe('completed');
  });

  test('a key that cannot be rendered fails the step', async () => {
    const run = await host.run([call(await keyed(), { continueOnFail: true })]);
    expect([run.status, stepOf(run, 'call').error]).toEqual(['completed', expect.stringContaining('needs "branch"')]);
  });
});

test('a retry or fork is refused while its key is held, and otherwise takes the key', async () => {
  const id = await keyed();
  const [ran, waited, holder] = [await start(id), await start(id), await start(id)];
  await host.ws.cancel(waited);
  await host.ws.cancel(ran);
  await atGate(holder);
  for (const each of [ran, waited]) await expect(host.ws.retry(each)).rejects.toMatchObject(conflict);
  for (const each of [ran, holder]) await expect(host.ws.fork(each)).rejects.toMatchObject(conflict);
  expect(await statusesOf(ran, waited)).toEqual(['cancelled', 'cancelled']);

  await finish(holder);
  await host.ws.retry(waited);
  await expect(host.ws.fork(ran)).rejects.toMatchObject(conflict);
  await finish(waited);
  const fork = await host.ws.fork(ran);
  const behind = await start(id);
  expect(await statusesOf(behind)).toEqual(['queued']);
  await finish(fork.id);
  await atGate(behind);
});

test.each(['queue', 'cancel', 'skip'])(
  'a dry run neither waits for a key nor takes it, under %s',
  async (onConflict) => {
    const id = await keyed({ onConflict });
    const holder = await start(id);
    await atGate(holder);
    const dry = await host.ws.start(id, { input: { branch: 'main' }, dryRun: true });
    expect((await host.ws.wait(dry.id)).status).toBe('completed');
    expect(await statusesOf(holder)).toEqual(['suspended']);
  },
);

test('a key that has no value or is too long refuses the start, and any other text is a key', async () => {
  const id = await keyed();
  for (const options of [{}, { dryRun: true }, { input: { branch: null } }, { input: { branch: 'x'.repeat(1000) } }]) {
    await expect(host.ws.start(id, options)).rejects.toMatchObject({ ...conflict, code: 'invalid-input' });
  }
  expect((await host.ws.listRuns()).items).toEqual([]);
  for (const branch of ['', '\u0000', '\ud800', '\ud801', 'é'.repeat(499)]) await atGate(await start(id, branch));
});
