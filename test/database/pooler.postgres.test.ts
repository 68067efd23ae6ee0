import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openServer } from '../../db/drivers/server.ts';
import { freshFolder, freshStore, openEngine, pass, save } from '../support/index.ts';
import { query } from '../support/postgres.ts';
import { findPgBouncer, startPgBouncer } from './pgbouncer.ts';

async function pooledStore(mode: 'transaction' | 'statement') {
  const { home, databaseUrl } = await freshStore();
  const pooler = await startPgBouncer(databaseUrl, mode, freshFolder());
  onTestFinished(() => pooler.stop());
  return { store: { home, databaseUrl: pooler.url }, direct: databaseUrl };
}

describe.skipIf(!findPgBouncer())('behind PgBouncer', () => {
  test.each(['', '?prepare=false'])('in transaction mode, every run of sixty callers completes (%s)', async (flag) => {
    const { store } = await pooledStore('transaction');
    const engine = await openEngine({ ...store, databaseUrl: store.databaseUrl + flag });
    const steps = [pass('a'), pass('b', { after: 'a' }), pass('c', { after: 'b' })];
    const templateId = await save(engine, { steps, maxParallelRuns: 30 });
    const caller = async () => {
      const { id } = await engine.start(templateId);
      await Promise.all([engine.getRun(id), engine.listRuns({ limit: 1 })]);
      return (await engine.wait(id)).status;
    };
    expect(await Promise.all(Array.from({ length: 60 }, caller))).toEqual(Array(60).fill('completed'));
  });

  test('a prepared statement that its session has lost still runs, and none is prepared afterwards', async () => {
    const { store } = await pooledStore('transaction');
    const warn = vi.fn();
    const database = openServer(`${store.databaseUrl}?max=1`, 1000, warn);
    onTestFinished(() => database.close());
    const double = () => database.prepared('select 2 * $1::integer as n', ['21']);
    await double();
    await query(store.databaseUrl, 'deallocate all');
    for (const _ of [1, 2, 3]) expect(await double()).toEqual([{ n: 42 }]);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('prepare=false')]]);
  });

  test('in statement mode, the engine refuses to start and names the remedy', async () => {
    const { store } = await pooledStore('statement');
    await expect(openEngine(store)).rejects.toThrow(/statement pooling mode.*pool_mode/);
  });
});
