// The node's side of `CallArtifacts` will take what a worker sends, so it is tried here with what no honest call gives.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { readOptions } from '../../api/library/options.ts';
import { internalsOf } from '../../api/operations/methods.ts';
import { Artifacts } from '../../runtime/artifacts/artifacts.ts';
import { Lifecycle } from '../../runtime/lifecycle.ts';
import { pass, until, useEngine } from '../support/index.ts';
import { sha256 } from './files.ts';

const host = useEngine();
const file = { path: 'a', bytes: 5, sha256: sha256('right'), mode: 0o644 };
const stream = (content) => Readable.from([Buffer.from(content)]);

async function storageOfCall(runId?: string, attempt = 1) {
  const settings = readOptions({ home: host.engine.home, limits: { artifactBytes: 10 } });
  const parts = { settings, database: internalsOf(host.engine).database, lifecycle: new Lifecycle(settings.logger) };
  const id = runId ?? (await host.run([pass('a')])).id;
  return { id, ...new Artifacts(parts).ofCall({ workspace: host.ws.name, runId: id, step: 'a', frame: '', attempt }) };
}

test('retention deletes artifacts with their run', async () => {
  await host.run({ retentionDays: 1e-8, steps: [{ id: 'a', run: 'echo 1 >a', artifacts: ['a'] }] });
  await until(() => readdirSync(join(host.engine.home, 'artifacts')).length === 0);
});

test('a declaration with a wrong path, size, checksum or mode is refused', async () => {
  const { begin } = await storageOfCall();
  const paths = ['../a', '/a', 'a//b', '.Git/hooks/x', 'a\0', 'x'.repeat(1025)].map((path) => ({ path }));
  for (const change of [...paths, { bytes: -1 }, { sha256: '../a' }, { mode: 0o4755 }]) {
    await expect(begin([{ ...file, ...change }])).rejects.toMatchObject({ code: 'invalid-input' });
  }
  await expect(begin([file, file])).rejects.toThrow('one path');
  await expect(begin([file, { ...file, path: 'b', bytes: 1 }])).rejects.toThrow('differ in size');
  await expect(begin([{ ...file, bytes: 11 }])).rejects.toMatchObject({ code: 'limit' });
});

test('an upload is read only once all its content has matched, and only its attempt writes it', async () => {
  const own = await storageOfCall();
  const id = await own.begin([file]);
  const uploads = [{ id, stepId: 'a', indices: [] }];
  for (const content of ['wrong', 'righ', 'right!'])
    await expect(own.write(id, 0, stream(content))).rejects.toThrow('checksum');
  await expect(own.finish(id)).rejects.toThrow('"a" is not stored');
  await expect((await storageOfCall(own.id, 2)).write(id, 0, stream('right'))).rejects.toThrow('no such');
  await own.write(id, 0, stream('right'));
  await expect(own.list(uploads)).rejects.toMatchObject({ code: 'not-found' });

  await own.finish(id);
  await own.finish(id);
  const [artifact] = await own.list(uploads);
  expect(await text(await own.open(artifact.id))).toBe('right');
  const other = await storageOfCall();
  await expect(other.list(uploads)).rejects.toMatchObject({ code: 'not-found' });
  await expect(other.open(artifact.id)).rejects.toMatchObject({ code: 'not-found' });
});
