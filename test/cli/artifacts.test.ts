import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreBackup } from '../../db/backup.ts';
import { stored } from '../artifacts/files.ts';
import { freshFolder, openEngine } from '../support/index.ts';
import { useCli } from './cli.ts';

const cli = useCli();

test("a run's artifacts are listed and downloaded through a server, and are in its backup", async () => {
  await cli.share();
  const file = cli.file('build', [
    { id: 'app', run: 'mkdir bin; echo app >bin/app; chmod 755 bin/app', artifacts: ['bin'] },
    { id: '../test', each: [1, 2], concurrency: 1, run: 'echo {{item}} >report', artifacts: ['report'] },
  ]);
  const { id } = (await cli.json('run', file)).value;
  const [listed, clash] = await Promise.all([
    cli.run('artifacts', id),
    cli.run('artifacts', id, '--out', 'all'),
    cli.run('artifacts', id, '--out', 'one', '--step', 'app'),
    cli.run('artifacts', id, '--out', 'each', '--by-step'),
    cli.run('backup', 'b.tgz'),
  ]);
  expect(listed.stdout).toMatch(/^app +bin\/app +4 +[0-9a-f]{64}$/m);
  expect(clash).toMatchObject({ code: 2, stderr: expect.stringContaining('--by-step') });
  expect(statSync(join(cli.cwd, 'one/bin/app')).mode & 0o777).toBe(0o755);
  expect(readFileSync(join(cli.cwd, 'each/%2E.%2Ftest[1]/report'), 'utf8')).toBe('2\n');

  const home = freshFolder();
  await restoreBackup(home, join(cli.cwd, 'b.tgz'), false);
  expect(await stored(await openEngine({ home }), id)).toEqual([
    'app bin/app=app',
    '../test[0] report=1',
    '../test[1] report=2',
  ]);
});
