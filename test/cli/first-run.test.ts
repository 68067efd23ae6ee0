import { existsSync, mkdirSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { useCli } from './cli.ts';

const cli = useCli();

function newHome() {
  const home = join(cli.cwd, 'home');
  mkdirSync(home);
  const file = cli.file('hello', [{ id: 'say', run: 'echo hello', outputKey: 'said' }]);
  const start = (...args: string[]) => cli.start(['--json', ...args], { RUNCHART_HOME: home });
  const value = async (...args: string[]) => {
    const { code, stdout, stderr } = await start(...args).ended;
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return { home, file, start, value };
}

test.each([
  ['while it writes the files of its database', 'db.new', ['db.new']],
  ['as it first opens its database', 'db', ['db']],
])('a first run that is killed %s leaves nothing in the way of the next', async (_, folder, left) => {
  const { home, file, start, value } = newHome();
  const first = start('run', file);
  const watcher = watch(home, (_, name) => name === folder && first.child.kill('SIGKILL'));
  onTestFinished(() => watcher.close());
  expect((await first.ended).code).toBeNull();
  expect(readdirSync(home).filter((name) => name.startsWith('db'))).toEqual(left);

  expect(await value('run', file)).toMatchObject({ status: 'completed', state: { said: 'hello' } });
  expect(existsSync(join(home, 'db.new'))).toBe(false);
});

test('two first runs at once both complete, in one database', async () => {
  const { file, value } = newHome();
  const runs = await Promise.all([value('run', file), value('run', file)]);
  expect(runs.map(({ state }) => state.said)).toEqual(['hello', 'hello']);
  const { items } = await value('runs', '--status', 'completed');
  expect(items.map(({ id }) => id).sort()).toEqual(runs.map(({ id }) => id).sort());
});
