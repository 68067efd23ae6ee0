import { sql } from 'drizzle-orm';
import { createApp } from 'runchart';
import { definePlugin } from 'runchart/plugin';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { driverError, isOutage, isTimeout, mayHaveCommitted } from '../../db/database.ts';
import { openServer } from '../../db/drivers/server.ts';
import { freshStore, latch, openEngine, pass, start, until } from '../support/index.ts';
import { query } from '../support/postgres.ts';
import { startProxy } from '../support/tcp-proxy.ts';

async function proxiedStore(onFinished = onTestFinished) {
  const { home, databaseUrl: direct } = await freshStore();
  const proxy = await startProxy(direct);
  onFinished(() => proxy.close());
  return { proxy, direct, store: { home, databaseUrl: `${proxy.url}?socket_timeout=1&connect_timeout=2` } };
}

async function proxiedDatabase(idleTransactionMs = 60_000) {
  const { proxy, direct, store } = await proxiedStore();
  const database = openServer(store.databaseUrl, idleTransactionMs, vi.fn());
  onTestFinished(() => database.close());
  return { proxy, direct, database };
}

const errorOf = (promise: Promise<unknown>) => promise.then(() => undefined, driverError);
const succeeds = (work: () => Promise<unknown>) => until(() => work().then(Boolean, () => false));

describe('the driver', () => {
  test('gives up on all the statements that wait for silent connections, and then uses new ones', async () => {
    const { proxy, database } = await proxiedDatabase();
    const select = () => database.prepared('select 1', []);
    await succeeds(() => Promise.all(Array.from({ length: 10 }, select)));
    proxy.hang({ newOnesToo: true });
    const errors = await Promise.all(Array.from({ length: 200 }, () => errorOf(select())));
    expect(errors.filter(isOutage)).toHaveLength(200);
    proxy.hang({ newOnesToo: false });
    await succeeds(select);
  });

  test('does not take its own blocked event loop for a silent server', async () => {
    const { direct } = await proxiedStore();
    const database = openServer(`${direct}?socket_timeout=1`, 1000, vi.fn());
    onTestFinished(() => database.close());
    await succeeds(() => database.prepared('select 1', []));
    const answer = database.prepared('select 2 as n', []);
    for (const _ of [1, 2]) await new Promise(setImmediate);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    expect(await answer).toEqual([{ n: 2 }]);
  });

  test('cancels a statement that it has given up on', async () => {
    const { direct, database } = await proxiedDatabase();
    expect(isTimeout(await errorOf(database.prepared('select pg_sleep(600)', [])))).toBe(true);
    const sleepers = "select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'";
    await until(async () => (await query(direct, sleepers)).length === 0);
  });

  test('leaves no lock behind when it hangs in a transaction, even in the middle of a statement', async () => {
    const { proxy, direct, database } = await proxiedDatabase(500);
    const error = await errorOf(
      database.transaction(async (orm) => {
        await orm.execute(sql`select pg_advisory_xact_lock(1)`);
        void proxy.hangAfter('marker');
        await orm.execute(sql`select ${'a parameter'}::text as marker`);
      }),
    );
    expect([isOutage(error), mayHaveCommitted(error)]).toEqual([true, false]);
    await until(async () => (await query(direct, 'select pg_try_advisory_lock(1) as free'))[0].free);
  });

  test('says that a commit whose answer is lost may have been stored', async () => {
    const { proxy, database } = await proxiedDatabase();
    const error = await errorOf(database.transaction(async () => void proxy.hangAfter('commit\0')));
    expect([isOutage(error), mayHaveCommitted(error)]).toEqual([true, true]);
  });

  test('gives up on a long transaction whose connection is dead', async () => {
    const { proxy, database } = await proxiedDatabase();
    void proxy.hangAfter('marker');
    const long = database.transaction((orm) => orm.execute(sql`select 1 as marker`), { isLong: true });
    expect(isTimeout(await errorOf(long))).toBe(true);
  });

  test('listens again on a new connection, once a heartbeat has found the old one dead', async () => {
    const { proxy, direct, database } = await proxiedDatabase();
    const heard = latch<string>();
    const onConnect = vi.fn();
    await database.listen('news', heard.open, onConnect);
    proxy.hang();
    await succeeds(() => database.heartbeat('select 1', [], 200));
    await query(direct, "notify news, 'hello'");
    expect(await heard.promise).toBe('hello');
    expect(onConnect.mock.calls.length).toBeGreaterThan(1);
  });
});

describe('an engine', () => {
  test('refuses to start on a database that takes connections and never answers', async () => {
    const { proxy, store } = await proxiedStore();
    void proxy.hangAfter('pg_advisory_xact_lock');
    await expect(openEngine(store)).rejects.toMatchObject({ code: 'database-unavailable' });
  });

  test('waits for a migration that takes longer than the deadline', async () => {
    const { store } = await proxiedStore();
    const slow = definePlugin({ name: 'slow', migrations: ['select pg_sleep(2.2); create table slow (id integer)'] });
    await openEngine({ ...store, plugins: [slow] });
    expect(await query(store.databaseUrl.split('?')[0], 'select from runchart.slow')).toEqual([]);
  });

  test('moves runs again after its connections hang. While new ones hang too it is unhealthy, and still closes', async () => {
    const { proxy, store } = await proxiedStore();
    const engine = await openEngine({ ...store, leaseMs: 2000 });
    const app = createApp(engine, { token: 'token' });
    const isHealthy = async () => (await app.request('/healthz')).ok;
    proxy.hang();
    const id = await until(() => start(engine, [pass('a')]).catch(() => undefined));
    await until(async () => (await engine.getRun(id).catch(() => undefined))?.status === 'completed');
    await until(isHealthy);

    proxy.hang({ newOnesToo: true });
    await until(async () => !(await isHealthy()));
    await engine.close();
  });
});
