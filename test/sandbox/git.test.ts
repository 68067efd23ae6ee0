import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { commit, freshRepo, git, space } from '../spaces/repositories.ts';
import { useEngine } from '../support/index.ts';
import { confined, describeSandbox, folderWith, succeeding, userHome } from './sandbox.ts';

const host = useEngine();

beforeEach(() => {
  userHome({
    '.gitconfig': '[user]\nname = Dana "D" Test\nemail = dana@example.com\n[protocol "file"]\nallow = always',
  });
});

function worktreeOf(repo: string, branch: string): string {
  const folder = join(folderWith(), branch);
  git(repo, 'worktree', 'add', '-b', branch, folder);
  return folder;
}

async function runIn(cwd: string, script: string) {
  const run = await host.run([confined(script, { cwd })]);
  return { out: run.error ?? run.state.out, warnings: run.warnings };
}

/** Commands that set up everything by which git runs a program. Each would leave a file in `outside`. */
const plant = (outside: string) => `
  git config core.fsmonitor 'touch ${outside}/fsmonitor'
  git config filter.x.clean 'touch ${outside}/filter; cat'
  git config include.path ../included
  printf '[core]\\nfsmonitor = touch ${outside}/include' >included
  echo '* filter=x' >.gitattributes
  hooks=$(git rev-parse --git-path hooks); mkdir -p $hooks
  printf '#!/bin/sh\\ntouch ${outside}/hook' >$hooks/pre-commit; chmod +x $hooks/pre-commit`;

function useUnconfined(folder: string): void {
  git(folder, 'status');
  commit(folder, `${Math.random()}`);
}

describeSandbox('git in a sandbox', () => {
  test.each(['repository', 'worktree'])("works in a %s, under the user's name", async (kind) => {
    const repo = freshRepo();
    const cwd = kind === 'worktree' ? worktreeOf(repo, 'work') : repo;
    const script = `exec 2>&1; git checkout -qb fix; echo new >file.txt; git stash -q; git stash pop -q
      git commit -qam Fix; git rebase -q main; git tag v1; git status --short`;
    expect(await runIn(cwd, script)).toEqual({ out: '', warnings: [] });
    expect(git(repo, 'log', '-1', '--format=%s by %an <%ae>', 'v1')).toBe('Fix by Dana D Test <dana@example.com>');
    expect([git(cwd, 'branch', '--show-current'), git(repo, 'fsck', '--no-dangling')]).toEqual(['fix', '']);
  });

  test('works in a folder below the top, whose other files it can only read', async () => {
    const repo = freshRepo();
    mkdirSync(join(repo, 'sub'));
    const script = `touch new; git add --all; git commit -qm New\n${succeeding('touch ../file.txt')}`;
    expect((await runIn(join(repo, 'sub'), script)).out).toBe('');
    expect(git(repo, 'ls-tree', '-r', '--name-only', 'HEAD')).toBe('file.txt\nsub/new');
  });

  test.each(['repository', 'worktree'])('cannot write hooks, config or other worktrees from a %s', async (kind) => {
    const repo = freshRepo();
    const other = worktreeOf(repo, 'other');
    const cwd = kind === 'worktree' ? worktreeOf(repo, 'work') : repo;
    const common = join(repo, '.git');
    const record = git(cwd, 'rev-parse', '--absolute-git-dir');
    const script = succeeding(
      `touch ${common}/hooks/pre-commit`,
      `mv ${common}/hooks ${common}/old`,
      'git config core.fsmonitor x',
      `echo >>${common}/config`,
      `echo >>${common}/worktrees/other/HEAD`,
      `cat ${other}/file.txt`,
      'mv .git old',
      ...(cwd === repo
        ? []
        : ['echo >>.git', `echo >>${record}/commondir`, `echo >>${common}/HEAD`, `cat ${repo}/file.txt`]),
    );
    expect((await runIn(cwd, `${script}\necho /tmp >${common}/commondir`)).out).toBe('');
    expect(existsSync(join(common, 'commondir'))).toBe(false);
  });

  test('fails to pack refs from a worktree, and loses none', async () => {
    const repo = freshRepo();
    expect((await runIn(worktreeOf(repo, 'work'), 'git pack-refs --all')).out).toContain('exited with code');
    expect(git(repo, 'branch', '--format=%(refname:short)')).toBe('main\nwork');
  });
});

describeSandbox('an unconfined git afterwards', () => {
  test('runs nothing from a repository that the step made, which still works', async () => {
    const [cwd, outside] = [folderWith(), folderWith()];
    const script = `git init -q; git remote add origin /somewhere; ${plant(outside)}`;
    const { warnings } = await runIn(cwd, script);
    expect(warnings).toEqual([expect.stringMatching(/Removed: core.fsmonitor in .*filter.x.clean in .*pre-commit/)]);
    useUnconfined(cwd);
    expect([readdirSync(outside), git(cwd, 'remote')]).toEqual([[], 'origin']);

    const control = folderWith();
    await host.run([confined(script, { cwd: control, sandbox: false })]);
    useUnconfined(control);
    expect(readdirSync(outside)).toEqual(['filter', 'hook', 'include']);
  });

  test.each([
    ['nested', 'git init -q deep/nested'],
    ['with its folder elsewhere', 'mkdir deep; git init -q --separate-git-dir=store deep/nested'],
  ])('runs nothing from a repository that is %s', async (_, init) => {
    const [cwd, outside] = [worktreeOf(freshRepo(), 'work'), folderWith()];
    await runIn(cwd, `${init}; cd deep/nested; ${plant(outside)}; chmod 111 ..`);
    useUnconfined(join(cwd, 'deep/nested'));
    expect(readdirSync(outside)).toEqual([]);
  });

  test('is not pointed at another repository, or at one that is committed as files', async () => {
    const [cwd, elsewhere] = [freshRepo(), worktreeOf(freshRepo(), 'work')];
    git(cwd, 'init', '--bare', 'fixture');
    const pointer = readFileSync(join(elsewhere, '.git'), 'utf8').trim();
    await runIn(
      cwd,
      `mkdir a b $'\\xff'; echo '${pointer}' >a/.git; echo 'gitdir: ../fixture' | tee b/.git >$'\\xff'/.git`,
    );
    expect((await runIn(cwd, 'find . -name .git')).out).toBe('./.git');
  });

  test('writes through no link that the step left', async () => {
    const [cwd, outside] = [worktreeOf(freshRepo(), 'work'), folderWith({ profile: 'mine' })];
    const link = (name: string) => `ln -sf ${outside}/profile $(git rev-parse --git-path ${name})`;
    await runIn(cwd, `${link('COMMIT_EDITMSG')}; ${link('logs/refs/heads/work')}`);
    useUnconfined(cwd);
    expect(readFileSync(join(outside, 'profile'), 'utf8')).toBe('mine');
  });

  test("keeps the user's own settings in a nested repository", async () => {
    const cwd = freshRepo();
    git(cwd, 'init', 'vendor');
    git(join(cwd, 'vendor'), 'config', 'core.editor', 'ed');
    writeFileSync(join(cwd, 'vendor/.git/hooks/pre-push'), '');
    expect(await runIn(cwd, 'git -C vendor config core.editor')).toEqual({ out: 'ed', warnings: [] });
    expect(existsSync(join(cwd, 'vendor/.git/hooks/pre-push'))).toBe(true);
  });

  test("runs nothing from a space's submodule, even one whose folder the step replaced", async () => {
    const [repo, outside] = [freshRepo(), folderWith()];
    git(repo, 'submodule', 'add', freshRepo(), 'lib');
    git(repo, 'commit', '-m', 'Add lib');
    await host.ws.putRepo({ id: 'app', url: repo });
    const cwd = '{{repo_local_path}}';
    const script = `cd lib; git commit -q --allow-empty -m Work
      ${succeeding('git config core.fsmonitor x')}
      modules=$(dirname $(git rev-parse --absolute-git-dir)); cd ..; mv $modules $modules.old; cp -r $modules.old $modules
      cd lib; ${plant(outside)}`;
    const run = await host.run([
      space(['app'], {}, { outputKey: 'space_id' }),
      confined(script, { after: 'space', cwd }),
      { id: 'look', after: 's', cwd, run: 'git status --short; git -C lib add --all; git -C lib commit -qm More' },
      { id: 'tidy', after: 'look', bodyKey: 'repos.cleanup' },
    ]);
    expect(run).toMatchObject({ status: 'completed', state: { out: '' } });
    expect(readdirSync(outside)).toEqual([]);
  });
});
