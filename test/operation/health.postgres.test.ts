import { createApp } from 'runchart';
import { expect, onTestFinished, test } from 'vitest';
import { freshFolder, openEngine, until } from '../support/index.ts';
import { startPostgres } from '../support/postgres.ts';

test('/healthz is 503 while the database is down, and does not say where that is', async () => {
  const server = await startPostgres();
  onTestFinished(() => server.stop());
  const engine = await openEngine({ home: freshFolder(), databaseUrl: await server.createDatabase() });
  const app = createApp(engine, { token: 'token' });
  expect(await (await app.request('/healthz')).json()).toEqual({ status: 'ok' });
  await expect(engine.backup('unused.tar.gz')).rejects.toThrow('pg_dump');

  await server.crash();
  const down = await app.request('/healthz');
  expect([down.status, (await down.json()).detail]).toEqual([503, 'The database does not answer']);

  await server.start();
  await until(async () => (await app.request('/healthz')).ok);
});
