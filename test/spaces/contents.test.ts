// A worktree holds all that the commit does: its submodules, and the files behind filters.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { freshFolder, useEngine } from '../support/index.ts';
import { build, commit, commitScript, freshRepo, git, savedIn, space } from './repositories.ts';

const host = useEngine();

beforeEach(async () => {
  await host.ws.setTemplateEnabled('index_code', false);
  const config = join(freshFolder(), 'config');
  writeFileSync(config, '[protocol "file"]\nallow = always\n');
  vi.stubEnv('GIT_CONFIG_GLOBAL', config);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
});

/** Gives a new repository that has `inner` as its submodule `part`, by a relative address. */
function around(inner: string): string {
  const outer = freshRepo();
  git(outer, 'submodule', 'add', `../${basename(inner)}`, 'part');
  git(outer, 'commit', '-m', 'Add a part');
  return outer;
}

test.each(['url', 'path'])('nested submodules are checked out, and their commits are saved (%s)', async (kind) => {
  const inner = freshRepo();
  commit(inner, 'innermost');
  const [origin, own] = [around(around(inner)), freshFolder()];
  git(own, 'clone', origin, '.');
  const config = readFileSync(join(own, '.git/config'), 'utf8');
  await host.ws.putRepo({ id: 'app', [kind]: kind === 'url' ? `file://${origin}` : own });
  const run = await build(host, 'app', `cd part/part && cat file.txt && ${commitScript('in a submodule')}`);
  expect([run.out, ...savedIn(run)]).toEqual(['innermost', 'in a submodule']);
  expect(readFileSync(join(own, '.git/config'), 'utf8')).toBe(config);
});

test('a submodule follows its new address, and one that cannot be fetched fails the step', async () => {
  const [origin, other] = [around(freshRepo()), freshRepo()];
  await host.ws.putRepo({ id: 'app', url: `file://${origin}` });
  expect(await build(host, 'app', 'cat part/file.txt')).toMatchObject({ out: 'first', warnings: [] });
  const point = (address: string, id: string) => {
    git(origin, 'config', '--file=.gitmodules', 'submodule.part.url', address);
    git(origin, 'update-index', '--cacheinfo', `160000,${id},part`, '.gitmodules');
    git(origin, 'commit', '-m', 'Move the part');
  };
  point(other, commit(other, 'elsewhere'));
  expect((await build(host, 'app', 'cat part/file.txt')).out).toBe('elsewhere');
  point(other, '1'.repeat(40));
  expect((await build(host, 'app')).out).toContain('git submodule failed');
  expect((await host.run([space(['app'], { submodules: false })])).status).toBe('completed');
});

test.each([
  ['url', '.gitmodules', 'update', 'none'],
  ['path', '.gitmodules', 'update', 'none'],
  ['path', '.git/config', 'active', 'false'],
])('a submodule that git skips gives a warning (%s, with %s setting %s to %s)', async (kind, file, key, value) => {
  const origin = around(freshRepo());
  git(origin, 'config', `--file=${file}`, `submodule.part.${key}`, value);
  git(origin, 'commit', '--all', '--allow-empty', '-m', 'Skip the part');
  await host.ws.putRepo({ id: 'app', [kind]: kind === 'url' ? `file://${origin}` : origin });
  expect(await build(host, 'app', 'echo "[$(ls part)]"')).toMatchObject({
    out: '[]',
    warnings: [expect.stringContaining('The submodule part is not checked out')],
  });
});

test("a pull request's submodules move with it, unless it changes their addresses", async () => {
  const inner = freshRepo();
  const origin = around(inner);
  await host.ws.putRepo({ id: 'app', url: `file://${origin}`, fullName: 'acme/app' });
  const open = async (pr_number: number, id: string) => {
    git(origin, 'checkout', '--detach');
    git(origin, 'update-index', '--cacheinfo', `160000,${id},part`, '.gitmodules');
    git(origin, 'commit', '-m', 'Propose');
    git(origin, 'update-ref', `refs/pull/${pr_number}/head`, 'HEAD');
    git(
      origin,
      'update-ref',
      `refs/pull/${pr_number}/merge`,
      git(origin, 'commit-tree', '-pmain', '-pHEAD', '-mMerge', 'HEAD:'),
    );
    git(origin, 'checkout', 'main');
    const run = await host.run([space([], { pr: true })], { input: { repo_full_name: 'acme/app', pr_number } });
    const file = join(run.state.repo_local_path as string, 'part/file.txt');
    return [existsSync(file) && readFileSync(file, 'utf8'), ...run.warnings];
  };
  expect(await open(7, commit(inner, 'second'))).toEqual(['second']);
  expect(await open(7, commit(inner, 'third'))).toEqual(['third']);
  git(origin, 'config', '--file=.gitmodules', 'submodule.part.url', freshRepo());
  expect(await open(8, commit(inner, 'fourth'))).toEqual([false, expect.stringContaining('changes .gitmodules')]);
});

test('a filter that is not configured gives a warning, and one that is gives the real file', async () => {
  const origin = freshRepo();
  writeFileSync(join(origin, '.gitattributes'), '*.txt filter=git-crypt\n*.md filter=unused\n');
  git(origin, 'add', '.');
  commit(origin, 'frperg');
  await host.ws.putRepo({ id: 'app', url: `file://${origin}` });
  const warnings = [expect.stringContaining('such as file.txt, need the git filter "git-crypt"')];
  expect(await build(host, 'app')).toMatchObject({ out: 'frperg', warnings });
  git(origin, 'config', '--global', 'filter.git-crypt.smudge', 'tr a-z n-za-m');
  expect(await build(host, 'app')).toMatchObject({ out: 'secret', warnings: [] });
});

test('read-only folders are removed by a user other than root, and links out of them are not followed', () => {
  const [top, outside] = [freshFolder(), freshFolder()];
  const folder = join(top, 'work');
  mkdirSync(join(folder, 'cache/mod'), { recursive: true });
  symlinkSync(outside, join(folder, 'cache/mod/link'));
  execFileSync('chmod', ['555', outside, join(folder, 'cache/mod')]);
  execFileSync('chmod', ['000', join(folder, 'cache')]);
  if (process.getuid?.() === 0) execFileSync('chown', ['-R', '65534', top, outside]);
  const script = `const { removeFolder } = await import('./runtime/contract/remove-folder.ts');
    if (process.getuid() === 0) process.setuid(65534);
    await removeFolder(process.argv[1]);`;
  execFileSync(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, folder]);
  expect([existsSync(folder), statSync(outside).mode & 0o777]).toEqual([false, 0o555]);
});
