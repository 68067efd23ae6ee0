import { StepResult } from 'runchart';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import {
  ask,
  freshFolder,
  freshStore,
  latch,
  logText,
  openEngine,
  save,
  set,
  start,
  statuses,
  step,
  until,
  untilAborted,
  untilStep,
  waitFor,
} from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { query, startPostgres } from '../support/postgres.ts';

const times = (count, action) => Promise.all(Array.from({ length: count }, (_, index) => action(index)));

async function cluster(count, options) {
  const store = await freshStore();
  return times(count, () => openEngine({ ...store, ...options }));
}

test('five nodes start at once on an empty database, and share it', async () => {
  const engines = await cluster(5);
  const templateId = await save(engines[0], [set('a', 1)]);
  const runs = await times(5, async (index) =>
    engines[(index + 1) % 5].wait((await engines[index].start(templateId)).id),
  );
  expect(runs.map(({ state }) => state)).toEqual(Array(5).fill({ a: 1 }));
});

describe('any node answers for any run', () => {
  test('while another node executes one of its steps', async () => {
    const [owner, other] = await cluster(2);
    const result = latch();
    const work = vi.fn(({ log }) => {
      log('working');
      return result.promise;
    });
    const task = step('task', () => StepResult.suspendUntilTasksComplete(['name']), { outputKey: 'task' });
    const waits = [waitFor('sent'), waitFor('published'), ask('gate'), task, ask('killed', { continueOnFail: true })];
    const id = await start(owner, [step('work', work), ...waits]);
    for (const wait of waits) await untilStep(other, id, wait.id, 'suspended');
    await until(async () => (await logText(other, id)) === 'working\n');

    await other.send(id, { type: 'sent', data: 1 });
    expect((await owner.getRun(id)).state).toEqual({ sent: 1 });
    await other.submit(id, 'gate', 2);
    await expect(owner.submit(id, 'gate', 0)).rejects.toMatchObject({ code: 'conflict' });
    await other.completeTask('name', { output: 3 });
    await other.publish({ type: 'published', data: 4 });
    await other.kill(id, 'killed');
    result.open(StepResult.ok());

    const run = await other.wait(id);
    expect(run).toMatchObject({ status: 'completed', state: { sent: 1, gate: 2, task: 3, published: 4 } });
    expect(await owner.getRun(id)).toEqual(run);
    expect(work).toHaveBeenCalledOnce();
  });

  test('a cancel stops the body on the node that executes it', async () => {
    const [owner, other] = await cluster(2, { leaseMs: 3600_000 });
    const work = vi.fn(untilAborted);
    const id = await start(owner, [step('work', work)]);
    const [{ signal }] = await until(() => work.mock.calls[0]);
    expect((await other.cancel(id)).status).toBe('cancelled');
    await until(() => signal.aborted);
  });

  test('events from all nodes at once are each taken once, and the join fires once', async () => {
    const engines = await cluster(3);
    const join = vi.fn(() => StepResult.ok());
    const ids = Array.from({ length: 12 }, (_, index) => `e${index}`);
    const waits = ids.map((id) => waitFor(id, { outputKey: 'total', reducer: 'sum' }));
    const id = await start(engines[0], [...waits, step('join', join, { kind: 'join', after: ids })]);
    await times(12, (index) => engines[index % 3].send(id, { type: ids[index], data: 2 ** index }));
    expect((await engines[1].wait(id)).state).toEqual({ total: 2 ** 12 - 1 });
    expect(join).toHaveBeenCalledOnce();
  });

  test('of answers given on all nodes at once, one stands', async () => {
    const engines = await cluster(3);
    const id = await start(engines[0], [ask('gate')]);
    await engines[0].wait(id, { orSuspended: true });
    const codes = await times(3, (index) =>
      engines[index].submit(id, 'gate', index).then(
        () => 'taken',
        ({ code }) => code,
      ),
    );
    expect(codes.toSorted()).toEqual(['conflict', 'conflict', 'taken']);
    expect((await engines[0].wait(id)).state).toEqual({ gate: codes.indexOf('taken') });
  });

  test('a template that one node changes is what the others start', async () => {
    const [editor, other] = await cluster(2);
    for (const value of ['old', 'new']) {
      await save(editor, { id: 'ship', steps: [set('made', value)] });
      expect((await other.wait((await other.start('ship')).id)).state.made).toBe(value);
    }
    await editor.setTemplateEnabled('ship', false);
    await expect(other.start('ship')).rejects.toMatchObject({ code: 'template-disabled' });
    await editor.deleteTemplate('ship');
    await expect(other.start('ship')).rejects.toMatchObject({ code: 'not-found' });
  });
});

describe('across nodes', () => {
  test('maxParallelRuns holds', async () => {
    const engines = await cluster(3);
    let [open, most] = [0, 0];
    const counted = (change) => () => {
      open += change;
      most = Math.max(most, open);
      return StepResult.ok();
    };
    const steps = [step('enter', counted(1)), step('leave', counted(-1), { after: 'enter' })];
    const templateId = await save(engines[0], { maxParallelRuns: 2, steps });
    const runs = await times(30, async (index) => engines[0].wait((await engines[index % 3].start(templateId)).id));
    expect(runs.every(({ status }) => status === 'completed')).toBe(true);
    expect(most).toBeLessThanOrEqual(2);
  });

  test.each(['dedupKey', 'idempotencyKey'])('%s holds', async (key) => {
    const engines = await cluster(3);
    const templateId = await save(engines[0], [ask('gate')]);
    const runs = await times(24, (index) => engines[index % 3].start(templateId, { [key]: `key ${index % 4}` }));
    expect(new Set(runs.map(({ id }) => id)).size).toBe(4);
    expect(runs.filter(({ duplicate }) => !duplicate)).toHaveLength(4);
  });

  test('a timer fires once, though the node that set it has gone', async () => {
    const [leaver, ...others] = await cluster(3);
    const woken = vi.fn(() => StepResult.ok());
    const time = Date.now() + 1000;
    const templateId = await save(leaver, [
      step('nap', () => StepResult.suspendUntil(time)),
      step('woken', woken, { after: 'nap' }),
    ]);
    const runs = await times(10, async () => leaver.wait((await leaver.start(templateId)).id, { orSuspended: true }));
    await leaver.close();
    await times(10, (index) => others[index % 2].wait(runs[index].id));
    expect(woken.mock.calls.map(([ctx]) => ctx.runId).sort()).toEqual(runs.map(({ id }) => id).sort());
  });
});

describe('ownership', () => {
  test('a closing node hands its runs over without a lease running out', async () => {
    const [leaver, heir] = await cluster(2, { leaseMs: 3600_000 });
    const work = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
    const id = await start(leaver, [step('work', work)]);
    await until(() => work.mock.calls.length);
    await leaver.close();
    expect((await heir.wait(id)).status).toBe('completed');
  });

  test('a live node keeps a run for longer than its lease', async () => {
    const [owner, other] = await cluster(2, { leaseMs: 1000 });
    const result = latch();
    const work = vi.fn(() => result.promise);
    const id = await start(owner, [step('work', work, { extras: { idempotent: false } })]);
    await other.wait(await start(other, [step('nap', () => StepResult.suspendUntil(Date.now() + 2500))]));
    result.open(StepResult.ok());
    expect((await other.wait(id)).status).toBe('completed');
    expect(work).toHaveBeenCalledOnce();
  });

  test('a node takes only runs whose bodies it has', async () => {
    const store = await freshStore();
    const special = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
    const able = { ...store, bodies: { 'acme.special': special } };
    const [leaver, unable] = [await openEngine(able), await openEngine(store)];
    const id = await start(leaver, [{ id: 'special', bodyKey: 'acme.special' }]);
    const plain = vi.fn(() => StepResult.ok()).mockImplementationOnce(untilAborted);
    const plainId = await start(leaver, [step('plain', plain)]);
    await until(() => special.mock.calls.length && plain.mock.calls.length);
    await leaver.close();

    await unable.wait(plainId);
    expect(statuses(await unable.getRun(id)).special).toBe('running');
    await openEngine(able);
    expect(statuses(await unable.wait(id)).special).toBe('completed');
  });

  test('a node that was frozen past its lease has its result refused, and successors start once', async () => {
    const nodes = nodesOn({ ...(await freshStore()), leaseMs: 1000 });
    const frozen = await nodes.start('frozen');
    const signed = { outputKey: 'by', reducer: 'append' };
    const id = await start(frozen.engine, [
      { id: 'work', bodyKey: 'node.hold', ...signed },
      { id: 'next', bodyKey: 'node.pass', after: 'work', ...signed },
    ]);
    const guarded = await start(frozen.engine, [{ id: 'pay', bodyKey: 'node.hold', extras: { idempotent: false } }]);
    await until(() => nodes.calls().length === 2);
    frozen.signal('SIGSTOP');
    nodes.release('frozen');
    const heir = await nodes.start('heir');
    await until(() => nodes.calls('work').length === 2);
    expect((await heir.engine.wait(guarded)).status).toBe('failed');

    frozen.signal('SIGCONT');
    // The woken node works again, and by the end of this run it has tried to commit its old results.
    const fresh = await start(frozen.engine, [{ id: 'nap', bodyKey: 'node.sleep', extras: { ms: 200 } }]);
    expect((await frozen.engine.wait(fresh)).status).toBe('completed');
    expect(nodes.calls('next')).toEqual([]);

    nodes.release('heir');
    expect((await frozen.engine.wait(id)).state).toEqual({ by: ['heir', 'heir'] });
    expect([nodes.calls('next').length, nodes.calls('pay').length]).toEqual([1, 1]);
    expect((await frozen.engine.getRun(guarded)).status).toBe('failed');
  });
});

describe('as an operator sets PostgreSQL up', () => {
  test('a role that may create nothing but in the schema that it was given is enough', async () => {
    const { home, databaseUrl } = await freshStore();
    const url = Object.assign(new URL(databaseUrl), { username: `limited_${crypto.randomUUID().slice(0, 8)}` });
    await query(databaseUrl, `create role ${url.username} login`);
    await query(databaseUrl, `create schema runchart authorization ${url.username}`);
    const engine = await openEngine({ home, databaseUrl: url.href });
    expect((await engine.wait(await start(engine, [set('a', 1)]))).state).toEqual({ a: 1 });
  });

  test('nodes start together and read times, whatever isolation and date style the database defaults to', async () => {
    const store = await freshStore();
    for (const setting of ["default_transaction_isolation = 'repeatable read'", "datestyle = 'SQL, DMY'"]) {
      await query(store.databaseUrl, `alter database "${new URL(store.databaseUrl).pathname.slice(1)}" set ${setting}`);
    }
    const [engine] = await times(3, () => openEngine(store));
    const { createdAt } = await engine.wait(await start(engine, [set('a', 1)]));
    expect((await engine.listRuns()).items).toMatchObject([{ createdAt }]);
  });

  test.each([
    ['statement_timeout', '57014'],
    ['transaction_timeout', '25P04'],
  ])('a commit that meets %s is made again, and does not fail its run', async (_, code) => {
    const { home, databaseUrl } = await freshStore();
    const engine = await openEngine({ home, databaseUrl });
    const held = latch();
    const id = await start(engine, [step('a', () => held.promise.then(() => StepResult.ok()))]);
    // A sequence is not rolled back, so only the first commit is cancelled.
    await query(
      databaseUrl,
      `create sequence tries;
      create function busy() returns trigger language plpgsql as
        $$ begin if nextval('tries') = 1 then raise sqlstate '${code}'; end if; return new; end $$;
      create trigger busy before update on runchart.runs for each row execute function busy()`,
    );
    held.open();
    expect((await engine.wait(id)).status).toBe('completed');
  });
});

describe('when PostgreSQL crashes', () => {
  test('nothing is acknowledged meanwhile, and afterwards runs finish with no engine restart', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const options = { home: freshFolder(), databaseUrl: await server.createDatabase() };
    const [engine, other] = [await openEngine(options), await openEngine(options)];

    const ids = Array.from({ length: 40 }, (_, index) => `s${index}`);
    const underWay = latch();
    const count = ({ stepId }) => {
      if (stepId === 's5') underWay.open();
      return StepResult.ok({ mutatedState: { total: 1 } });
    };
    const chain = await save(
      engine,
      ids.map((id, index) => step(id, count, { after: ids[index - 1], outputKey: 'total', reducer: 'sum' })),
    );
    const waiting = await start(engine, [waitFor('go')]);
    const awaited = other.wait(waiting);
    const runs = await times(20, () => engine.start(chain));
    await underWay.promise;
    await server.crash();

    await expect(engine.start(chain)).rejects.toMatchObject({ code: 'database-unavailable' });
    await expect(other.listRuns()).rejects.toMatchObject({ code: 'database-unavailable' });
    await server.start();
    for (const each of [engine, other]) await until(() => each.listRuns().catch(() => false));

    for (const { id } of runs)
      expect(await engine.wait(id)).toMatchObject({ status: 'completed', state: { total: 40 } });
    await engine.send(waiting, { type: 'go' });
    expect((await awaited).status).toBe('completed');
    for (const each of [engine, other]) {
      const channels = internalsOf(each).database.heartbeat('select pg_listening_channels() as name', [], 60_000);
      expect(await channels).toEqual([{ name: 'runchart' }]);
    }
    await Promise.all([engine.close(), other.close()]);
  });

  test('an engine does not open, and says why', async () => {
    const { home, databaseUrl } = await freshStore();
    await expect(openEngine({ home, databaseUrl: `${databaseUrl}_missing` })).rejects.toThrow(/_missing/);
  });
});
