import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freshRepo, git } from '../spaces/repositories.ts';
import { freshFolder, logText, useEngine } from '../support/index.ts';
import { index, runIndex, write } from './sources.ts';

const host = useEngine();
const sources = {
  'store.py': 'def save():\n    pass\n',
  'main.py': 'from store import save\ndef main():\n    save()\n',
};
const counts = (filesIndexed, filesSkipped, symbols, edges, removedFiles = 0) => ({
  ...{ filesIndexed, filesSkipped, symbols, edges, removedFiles },
});

test('a new repository is indexed, and later runs parse only what has changed', async () => {
  const folder = write(freshRepo(), { ...sources, '.gitignore': 'build/\n', 'build/made.py': 'def made(): pass' });
  git(folder, 'add', 'store.py');
  await host.ws.putRepo({ id: 'app', path: folder });
  const [first] = (await host.ws.listRuns({ templateId: 'index_code' })).items;
  expect((await host.ws.wait(first.id)).state.index_summary).toEqual(counts(2, 0, 2, 2));

  write(folder, { 'main.py': `\uFEFF${sources['main.py']}` });
  expect(await index(host, folder)).toEqual(counts(0, 2, 2, 2));

  rmSync(join(folder, 'store.py'));
  write(folder, { 'disk.py': 'def save(): pass\ndef load(): pass' });
  expect(await index(host, folder, { dryRun: true })).toEqual(counts(1, 1, 2, 2, 1));
  expect(await index(host, folder)).toEqual(counts(1, 1, 3, 2, 1));

  await host.ws.deleteRepo('app');
  expect(await index(host, folder)).toEqual(counts(2, 0, 3, 2));
});

test('bad files are named in the log, and do not stop the index', async () => {
  const folder = write(freshFolder(), {
    ' odd "name",\n{é}.py': 'def odd(): pass',
    'broken.py': 'def fine():\n    pass\n\n)))def (\n',
    'latin.py': Buffer.from('# caf\xe9\ndef latin(): pass', 'latin1'),
    'deep.py': `def deep(): return ${'('.repeat(3000)}1${')'.repeat(3000)}`,
    'empty.py': '',
    'binary.py': Buffer.from([0x7f, 0x45, 0, 0xff]),
    'huge.py': '#'.repeat(2 ** 20 + 1),
    '.gitignore': 'ignored.py',
    'ignored.py': 'def ignored(): pass',
  });
  symlinkSync('.', join(folder, 'circle'));
  symlinkSync('loop.py', join(folder, 'loop.py'));
  const run = await runIndex(host, folder);
  expect(run.state.index_summary).toEqual(counts(5, 3, 4, 0));
  expect((await logText(host.ws, run.id)).trim().split('\n').sort()).toEqual([
    'Skipped "binary.py": it is binary',
    'Skipped "huge.py": it is over 1 MiB',
    'Skipped "loop.py": it is a link, or no regular file',
  ]);
  expect(await index(host, folder)).toEqual(counts(0, 8, 4, 0));
});

test('a folder that is not there fails the step, and erases nothing', async () => {
  const folder = write(freshFolder(), sources);
  await index(host, folder);
  await expect(index(host, join(folder, 'gone'))).rejects.toThrow('gone, which is not a folder');
  expect((await host.run([{ id: 'index', bodyKey: 'code.index' }])).error).toContain('"repo_id"');
  expect(await index(host, folder)).toEqual(counts(0, 2, 2, 2));
});

test('of two runs at once, one writes the files and the other finds them written', async () => {
  const folder = write(freshFolder(), sources);
  const both = await Promise.all([index(host, folder), index(host, folder)]);
  expect(both).toEqual(expect.arrayContaining([counts(2, 0, 2, 2), counts(0, 2, 2, 2)]));
});
