import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { create as pack } from 'tar';
import { expect, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { restoreBackup } from '../../db/backup.ts';
import { freshFolder, openEngine, until } from '../support/index.ts';
import { event, gate, useCli } from './cli.ts';

const cli = useCli();

test('a backup taken through a server under load restores, and its waiting runs carry on', async () => {
  const server = cli.start(['serve', '--port', '0'], { RUNCHART_TOKEN: 't' });
  const url = await server.prints(/Listening on (\S+)/);
  const live = createClient({ url, token: 't' }, 'default');
  const nap = (id: string, after?: string) => ({ id, after, bodyKey: 'flow.sleep', extras: { durationMs: 1 } });
  await live.putTemplate({ id: 'load', steps: [nap('a'), nap('b', 'a'), nap('c', 'b')] });
  await live.putTemplate({ id: 'waits', steps: [gate('gate'), event('event', 'go')] });
  const waiting = (await live.start('waits')).id;
  const { token } = await live.createToken({ name: 'ci', scopes: ['run'] });

  const started: string[] = [];
  let isLoaded = true;
  const load = Promise.all(
    [1, 2].map(async () => {
      while (isLoaded) {
        const { id } = await live.start('load');
        started.push(id);
        for await (const _ of live.watch(id));
      }
    }),
  );
  await until(() => started.length >= 4);
  const acknowledged = [...started];
  const { value } = await cli.json('backup', 'b.tgz');
  isLoaded = false;
  await load;
  expect(started.length).toBeGreaterThan(acknowledged.length);
  expect(statSync(value.file).mode & 0o777).toBe(0o600);
  const archive = readFileSync(value.file);
  expect([gunzipSync(archive).includes('waits'), gunzipSync(archive).includes(token)]).toEqual([true, false]);
  expect(await cli.run('backup', 'b.tgz')).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
  await expect(restoreBackup(cli.home, value.file, true)).rejects.toMatchObject({ code: 'home-locked' });

  server.child.kill('SIGKILL');
  await server.ended;
  const untouched = () => [
    readdirSync(cli.home).filter((name) => name !== 'db.scratch'),
    statSync(join(cli.home, 'db')).ino,
  ];
  const before = untouched();
  await expect(restoreBackup(cli.home, value.file, false)).rejects.toMatchObject({ code: 'conflict' });
  const flipped = Buffer.from(archive);
  flipped[archive.length - 6] ^= 1;
  const other = pack({ cwd: cli.home, gzip: true, sync: true }, ['holder.json']).read();
  for (const broken of [archive.subarray(0, 100_000), flipped, other, 'text']) {
    const file = join(freshFolder(), 'broken.tgz');
    writeFileSync(file, broken);
    await expect(restoreBackup(cli.home, file, true)).rejects.toThrow('Nothing was changed');
    expect(untouched()).toEqual(before);
  }

  const { replaced } = (await cli.json('restore', 'b.tgz', '--force')).value;
  expect(statSync(replaced).ino).toBe(before[1]);
  const engine = await openEngine({ home: cli.home });
  await engine.submit(waiting, 'gate', { decision: 'approved' });
  await engine.send(waiting, { type: 'go' });
  const restored = (await engine.listRuns({ limit: 1000 })).items.map(({ id }) => id);
  expect(restored).toEqual(expect.arrayContaining([waiting, ...acknowledged]));
  for (const id of restored) expect((await engine.wait(id)).status).toBe('completed');
}, 180_000);

test.each([
  ['backup', { RUNCHART_DATABASE_URL: 'postgres:///unused' }, 'pg_dump'],
  ['restore', { RUNCHART_DATABASE_URL: 'postgres:///unused' }, 'pg_restore'],
  ['backup', { RUNCHART_HOME: 'elsewhere' }, 'There is no database'],
])('%s with %j is refused', async (command, env, message) => {
  expect(await cli.start([command, 'b.tgz'], env).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
