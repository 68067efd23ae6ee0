import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { freshFolder, freshStore, openEngine, save, set, start } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';

test('it syncs to disk before it acknowledges, and before a successor starts', async () => {
  const { home } = await freshStore();
  const { stdout } = await execaNode(new URL('../support/sync-probe.mjs', import.meta.url), [home]);
  expect(JSON.parse(stdout)).toEqual({ start: true, event: true, answer: true, result: true, 'never written': false });
});

test('a second process is refused, even while the first is frozen, and opens it once the first is killed', async () => {
  const store = await freshStore();
  const first = await nodesOn(store).start('first');
  const templateId = await save(first.engine, [{ id: 'a', bodyKey: 'node.pass' }]);
  await expect(openEngine(store)).rejects.toMatchObject({ code: 'home-locked' });
  first.signal('SIGSTOP');
  await expect(openEngine(store)).rejects.toMatchObject({ code: 'home-locked' });
  await first.kill();

  const contenders = await Promise.allSettled([openEngine(store), openEngine(store), openEngine(store)]);
  expect(contenders.map(({ reason }) => reason?.code).sort()).toEqual(['home-locked', 'home-locked', undefined]);
  const engine = contenders.find(({ value }) => value).value;
  expect((await engine.getTemplate(templateId)).version).toBe(1);
});

test('an engine that lives briefly gives back the room of the rows that it deleted', async () => {
  const store = await freshStore();
  const bytes = () => {
    const files = readdirSync(join(store.home, 'db/base'), { recursive: true, withFileTypes: true });
    return files.reduce((sum, file) => sum + statSync(join(file.parentPath, file.name)).size, 0);
  };
  const before = bytes();
  const engine = await openEngine(store);
  const noise = randomBytes(2_250_000).toString('base64');
  const { id } = await engine.wait(await start(engine, [set('a', noise), set('b', noise), set('c', noise)]));
  await engine.deleteRun(id);
  await engine.close();
  expect(bytes() - before).toBeLessThan(noise.length);
});

test('a home is created on first use, however long and odd its path, beside another engine', async () => {
  const other = await openEngine(await freshStore());
  const home = join(freshFolder(), 'a folder with spaces, é and #', 'deep'.repeat(40));
  const engine = await openEngine({ home });
  expect((await engine.wait(await start(engine, [set('a', 1)]))).state).toEqual({ a: 1 });
  await expect(openEngine({ home })).rejects.toMatchObject({ code: 'home-locked' });
  expect((await other.listRuns()).items).toEqual([]);
});
