import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync, gzipSync } from 'node:zlib';
import { createApp, createEngine } from 'runchart';
import { expect, onTestFinished, test } from 'vitest';
import { restoreBackup } from '../../db/backup.ts';
import { freshStore, until } from '../support/index.ts';
import { findPostgres } from '../support/postgres.ts';
import { finishBlockRuns } from './stored/blocks.ts';

const folder = join(import.meta.dirname, 'stored');
const versions = readdirSync(folder).filter((name) => /^\d/.test(name));

async function restore(version: string) {
  const kept = (name) => brotliDecompressSync(readFileSync(join(folder, version, `${name}.br`)));
  const store = await freshStore();
  if (store.databaseUrl) {
    execFileSync(join(findPostgres(), 'psql'), ['-qXv', 'ON_ERROR_STOP=1', store.databaseUrl], {
      input: kept('postgres.sql'),
    });
  } else {
    const backup = join(store.home, 'backup.tar.gz');
    writeFileSync(backup, gzipSync(kept('embedded.tar'), { level: 0 }));
    await restoreBackup(store.home, backup, true);
  }
  return { store, ...JSON.parse(kept(store.databaseUrl ? 'postgres.json' : 'embedded.json').toString()) };
}

test.each(versions)('what version %s stored opens whole, and its runs finish', async (version) => {
  const { store, runs, blockRuns = {}, token, seen } = await restore(version);

  const still = await createEngine({ ...store, moves: 'own' });
  const app = createApp(still, { token: 'admin' });
  for (const [path, body] of Object.entries(seen)) {
    const response = await app.request(path, { headers: { Authorization: 'Bearer admin' } });
    expect(await response.json(), path).toMatchObject(body);
  }
  for (const { id, input } of (await still.listRuns()).items) {
    const searchable = Object.entries(input).filter(([, value]) => typeof value !== 'object');
    const { items } = await still.listRuns({ input: Object.fromEntries(searchable) });
    expect(items.map((run) => run.id)).toContain(id);
  }
  await still.close();

  for (const id of [runs.failed, runs.interrupted]) {
    mkdirSync(join(store.home, 'pipelines', id), { recursive: true });
    writeFileSync(join(store.home, 'pipelines', id, 'mended'), '');
  }
  const engine = await createEngine(store);
  onTestFinished(() => engine.close());
  expect(await engine.verifyToken(token)).toMatchObject({ name: 'reader' });
  expect(await engine.start('kept', { idempotencyKey: 'completed' })).toMatchObject({ id: runs.completed });

  const approve = async (id) => {
    await until(async () => (await engine.getRun(id)).status === 'suspended');
    await engine.submit(id, 'wait', { decision: 'approved' });
  };
  await engine.retry(runs.failed);
  await engine.retry(runs.cancelled);
  const [child] = (await engine.listRuns({ parentPipelineRunId: runs.parent })).items;
  for (const id of [runs.gate, runs.queued, runs.cancelled, child.id]) await approve(id);
  await engine.publish({ type: 'paid' });
  await engine.completeTask((await engine.listTasks({ runId: runs.task })).items[0].id, { output: 'é' });
  const fork = await engine.fork(runs.completed, { fromStep: 'last' });

  const { sleepsOn, ...ending } = runs;
  for (const [name, id] of Object.entries<string>({ ...ending, fork: fork.id })) {
    const { status, state, steps } = await engine.wait(id);
    expect([name, status, state.last]).toEqual([name, 'completed', 'stored é, taken']);
    expect(steps.find((step) => step.id === 'first').attempts).toBe(1);
  }
  await finishBlockRuns(engine, blockRuns);
  expect(await engine.getRun(sleepsOn)).toMatchObject(seen[`/v1/runs/${sleepsOn}`]);
});
