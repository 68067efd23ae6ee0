import { sql } from 'drizzle-orm';
import { createApp, defineBody, StepResult } from 'runchart';
import { definePlugin } from 'runchart/plugin';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { freshStore, latch, openEngine, pass, save, start, step, until, untilStep } from '../support/index.ts';
import { query } from '../support/postgres.ts';
import { startProxy } from '../support/tcp-proxy.ts';

describe('an outage inside a body', () => {
  /** The plugin's body loses its connection in its first call, and reports that with `report`. */
  async function runCutOnce(report: (error: Error) => StepResult, fields = {}) {
    const { home, databaseUrl } = await freshStore();
    let calls = 0;
    const select = (database) => {
      const statement = ++calls === 1 ? sql`select pg_terminate_backend(pg_backend_pid())` : sql`select 1`;
      return database.orm.execute(statement).then(() => StepResult.ok(), report);
    };
    const plugin = definePlugin({
      name: 'querying',
      open: (host) => ({ services: host.database }),
      bodies: (database) => ({
        'querying.select': defineBody({ description: 'Queries the database.', run: () => select(database()) }),
      }),
    });
    const engine = await openEngine({ home, databaseUrl, plugins: [plugin] });
    const { status } = await engine.wait(await start(engine, [{ id: 'a', bodyKey: 'querying.select', ...fields }]));
    return { status, calls };
  }
  const rethrow = (error: Error) => {
    throw error;
  };

  test.each([
    ['throws it', rethrow],
    ['reports it in its own words', (error) => StepResult.failed(`No luck: ${error.cause.message}`, { retry: false })],
  ])('costs no attempt if the body %s', async (_, report) => {
    expect(await runCutOnce(report)).toEqual({ status: 'completed', calls: 2 });
  });

  test("does not excuse a failure of the body's own", async () => {
    const ownFailure = () => rethrow(Object.assign(new Error('its own server is down'), { code: 'ECONNREFUSED' }));
    expect(await runCutOnce(ownFailure)).toEqual({ status: 'failed', calls: 1 });
  });

  test('never has a body that is not idempotent called twice', async () => {
    expect(await runCutOnce(rethrow, { extras: { idempotent: false } })).toEqual({ status: 'failed', calls: 1 });
  });

  test('is waited out by ctx.publish, so even a body that is not idempotent goes on', async () => {
    const { home, databaseUrl } = await freshStore();
    const proxy = await startProxy(databaseUrl);
    onTestFinished(() => proxy.close());
    const engine = await openEngine({ home, databaseUrl: proxy.url });
    const waiter = await start(engine, [step('wait', () => StepResult.suspendUntilEvent('Shipped'))]);
    await untilStep(engine, waiter, 'wait', 'suspended');
    const wasCut = latch();
    const publish = async (ctx) => {
      void proxy.hangAfter('Shipped').then(proxy.cut).then(wasCut.open);
      await ctx.publish({ type: 'Shipped' });
      return StepResult.ok();
    };
    const id = await start(engine, [step('ship', publish, { extras: { idempotent: false } })]);
    await wasCut.promise;
    for (const each of [id, waiter]) expect((await engine.wait(each)).status).toBe('completed');
  });
});

test.each([
  ['is read-only', 'default_transaction_read_only = on', 'default_transaction_read_only = off'],
  ['refuses every login', 'with allow_connections false', 'with allow_connections true'],
])('while the database %s, the node is unhealthy and refuses starts, and no run fails', async (_, harm, cure) => {
  const { home, databaseUrl } = await freshStore();
  const name = new URL(databaseUrl).pathname.slice(1);
  const admin = (statement: string) => query(new URL('postgres', databaseUrl).href, statement);
  const alter = (change: string) => admin(`alter database ${name} ${change.includes('=') ? 'set' : ''} ${change}`);
  const engine = await openEngine({ home, databaseUrl, leaseMs: 1000 });
  const isHealthy = async () => (await createApp(engine, { token: 'token' }).request('/healthz')).ok;
  const [began, mayEnd] = [latch(), latch()];
  const held = step('a', async () => {
    began.open();
    await mayEnd.promise;
    return StepResult.ok();
  });
  const templateId = await save(engine, [held, pass('b', { after: 'a' })]);
  const { id } = await engine.start(templateId);
  await began.promise;

  await alter(harm);
  await admin(`select pg_terminate_backend(pid, 30000) from pg_stat_activity where datname = '${name}'`);
  mayEnd.open();
  await until(async () => !(await isHealthy()));
  await expect(engine.start(templateId)).rejects.toMatchObject({ code: 'database-unavailable' });

  await alter(cure);
  await until(isHealthy);
  expect((await engine.wait(id)).status).toBe('completed');
});

test.each([1, -1])("a node whose clock is %i years off keeps to the database's time", async (years) => {
  const store = await freshStore();
  const first = await openEngine(store);
  const quick = await save(first, [pass('a')]);
  const before = await first.start(quick);
  const sleeper = await start(first, [{ id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs: 3_600_000 } }]);
  await untilStep(first, sleeper, 'nap', 'suspended');
  await first.close();

  const { now } = Date;
  const skew = vi.spyOn(Date, 'now').mockImplementation(() => now() + years * 365 * 86_400_000);
  const skewed = await openEngine(store);
  const after = await skewed.wait((await skewed.start(quick)).id);
  expect((await skewed.getRun(sleeper)).status).toBe('suspended');
  await skewed.close();
  skew.mockRestore();

  const idTime = Number.parseInt(after.id.replace('-', '').slice(0, 12), 16);
  for (const time of [Date.parse(after.createdAt), idTime])
    expect(Math.abs(time - Date.parse(before.createdAt))).toBeLessThan(3_600_000);
});
