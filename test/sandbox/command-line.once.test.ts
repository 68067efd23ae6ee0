import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCli } from '../cli/cli.ts';
import { git } from '../spaces/repositories.ts';
import { until } from '../support/index.ts';
import { confined, describeSandbox, processesWith, succeeding } from './sandbox.ts';

const cli = useCli();

describeSandbox('the command line', () => {
  test("keeps a new project's files from a step that works in its folder", async () => {
    await cli.run('init');
    await cli.share();
    const starter = (await cli.json('run', 'hello')).value;
    expect(readFileSync(join(cli.cwd, 'pipelines/hello.yaml'), 'utf8')).toContain('\nsandbox: auto\n');
    expect(starter).toMatchObject({ status: 'completed', warnings: [] });

    const reads = ['grep templates runchart.yaml', 'cat pipelines/hello.yaml'];
    const writes = ['echo >>runchart.yaml', 'rm runchart.yaml', 'touch pipelines/new.yaml', 'mv pipelines old'];
    const file = cli.file('look', [confined(succeeding('touch new', ...reads, ...writes))]);
    expect((await cli.json('run', file)).value.state.out).toBe('touch new');
    git(cli.cwd, 'init');
    expect((await cli.json('run', file)).value.state.out).toBe(['touch new', ...reads].join('\n'));
  });

  test('leaves no process after kill -9, and the next engine removes what the step planted', async () => {
    const name = randomUUID();
    const script = `git init -q; git config core.fsmonitor planted; setsid bash -c 'exec -a ${name} sleep 300' & wait`;
    const { child, ended } = cli.start([
      'run',
      cli.file('plant', [confined(script, { extras: { idempotent: false } })]),
    ]);
    await until(() => processesWith(name) === 1, { timeoutMs: 60_000 });
    child.kill('SIGKILL');
    await ended;
    await until(() => processesWith(name) === 0);

    const look = { id: 'look', run: 'git config core.fsmonitor || echo none', outputKey: 'out' };
    expect((await cli.json('run', cli.file('look', [look]))).value.state.out).toBe('none');
    expect([existsSync(join(cli.cwd, '.git/HEAD')), readdirSync(join(cli.home, 'sandboxes'))]).toEqual([true, []]);
  });
});
