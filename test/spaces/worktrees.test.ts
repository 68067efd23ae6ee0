import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freshFolder, freshStore, logText, until, useEngine } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { commit, freshRepo, git, pushToPull, space, worktreesOf } from './repositories.ts';

const host = useEngine();
const textIn = (folder: unknown) => readFileSync(join(folder as string, 'file.txt'), 'utf8');

async function registered(id = 'app'): Promise<string> {
  const path = freshRepo();
  await host.ws.putRepo({ id, path });
  return path;
}

test("a script commits on a new branch, and the user's repository gains only that", async () => {
  const repo = await registered();
  writeFileSync(join(repo, 'file.txt'), 'unsaved');
  writeFileSync(join(repo, '.git/hooks/post-checkout'), `#!/bin/sh\ntouch ${repo}/hooked`, { mode: 0o755 });
  const config = readFileSync(join(repo, '.git/config'), 'utf8');
  const script = 'echo new > file.txt && git -c user.name=a -c user.email=a@example.com commit -qam new';
  const run = await host.run(
    [
      space(['app@agent/{{ticket_id}}'], { mode: 'chat', spaceName: 'For {{ticket_id}}', createConversation: true }),
      { id: 'work', after: 'space', script, extras: { cwd: '{{repo_local_path}}' } },
    ],
    { input: { ticket_id: 'T-1' } },
  );
  const { repo_local_path: path, pipeline_space_id: id } = run.state;
  expect(run.state.space_repo_paths).toEqual({ app: path });
  expect(await host.ws.getSpace(id as string)).toMatchObject({
    ...{ name: 'For T-1', mode: 'chat', ticketId: 'T-1' },
    worktrees: [{ repoId: 'app', path }],
  });
  expect((await host.ws.listConversations(id as string)).items).toMatchObject([
    { id: run.state.pipeline_conversation_id },
  ]);
  expect(git(repo, 'show', 'agent/T-1:file.txt')).toBe('new');
  expect(git(repo, 'for-each-ref', '--format=%(refname:short)')).toBe('agent/T-1\nmain');
  expect(git(repo, 'status', '--short', '--branch')).toBe('## main\n M file.txt');
  expect(readFileSync(join(repo, '.git/config'), 'utf8')).toBe(config);
});

test('no repository, all of them, and a branch that is checked out elsewhere', async () => {
  await Promise.all([registered('app'), registered('constructor')]);
  expect((await host.run([space(['{{none?}}'])])).state.space_repo_paths).toEqual({});
  const run = await host.run([space(['app@main'], { allRepos: true })]);
  expect(Object.values(run.state.space_repo_paths as object).map(textIn)).toEqual(['first', 'first']);
  expect(run.state).not.toHaveProperty('repo_local_path');
  expect(await logText(host.ws, run.id)).toContain('main is checked out elsewhere');
});

test('a branch that is being bisected counts as checked out', async () => {
  const repo = await registered();
  for (const text of ['second', 'third']) commit(repo, text);
  git(repo, 'bisect', 'start', 'main', 'main~2');
  const run = await host.run([space(['app@main'])]);
  expect(git(run.state.repo_local_path as string, 'branch', '--show-current')).toBe('');
  expect(await logText(host.ws, run.id)).toContain('main is checked out elsewhere');
});

test("a branch's name stays text, or is refused before anything is made", async () => {
  const repo = await registered();
  const id = await host.save([space(['app@{{branch}}'])]);
  const open = async (branch: string) => host.ws.wait((await host.ws.start(id, { input: { branch } })).id);
  for (const branch of ['-D', '--upload-pack=x', 'a b', 'a..b', '@{-1}', 'HEAD', 'a\nb', 'a\0b', 'x.lock']) {
    expect((await open(branch)).error).toContain('is not a name that git allows');
  }
  expect((await host.ws.listSpaces()).items).toEqual([]);
  const odd = 'a@b;$(touch>x)`y`\'"{{z}}/é';
  const path = (await open(odd)).state.repo_local_path as string;
  expect(git(path, 'branch', '--show-current')).toBe(odd);
  expect([readdirSync(repo), readdirSync(path)].flat().sort()).toEqual(['.git', '.git', 'file.txt', 'file.txt']);
});

test('a retry opens the same space, and keeps the checkouts that it has', async () => {
  const repo = await registered();
  const empty = freshFolder();
  git(empty, 'init');
  await host.ws.putRepo({ id: 'empty', path: empty });
  const { id, error } = await host.run([space(['app@work', 'empty'])]);
  expect(error).toContain('"empty" has no commit');
  writeFileSync(join(worktreesOf(repo)[0] as string, 'file.txt'), 'edited');
  commit(empty, 'at last');
  await host.ws.retry(id);
  expect(Object.values((await host.ws.wait(id)).state.space_repo_paths as object).map(textIn)).toEqual([
    'edited',
    'at last',
  ]);
  expect((await host.ws.listSpaces()).items).toHaveLength(1);
});

test('steps open worktrees of one repository at once, past a lock that its owner holds', async () => {
  const repo = await registered();
  const lock = join(repo, '.git/refs/heads/b0.lock');
  writeFileSync(lock, '');
  const steps = Array.from({ length: 6 }, (_, n) => space([`app@b${n}`], {}, { id: `s${n}`, outputKey: `s${n}` }));
  const id = await host.start(steps);
  await until(async () => (await host.ws.listSpaces()).items.length === 6);
  rmSync(lock);
  expect((await host.ws.wait(id)).error).toBeNull();
  expect(worktreesOf(repo)).toHaveLength(6);
});

test('a clone follows its remote', async () => {
  const origin = freshRepo();
  git(origin, 'branch', 'feature');
  await host.ws.putRepo({ id: 'app', url: `file://${origin}` });
  const { state } = await host.run([space(['app@feature'])]);
  await host.run([{ id: 'clean', bodyKey: 'repos.cleanup' }], { input: { space_id: state.pipeline_space_id } });
  git(origin, 'branch', '--force', 'feature', commit(origin, 'second'));
  for (const name of ['app', 'app@feature']) {
    expect(textIn((await host.run([space([name])])).state.repo_local_path)).toBe('second');
  }
});

test.each(['path', 'url'])('a pull request has one space, at its current head (%s)', async (kind) => {
  const origin = freshRepo();
  const own = freshFolder();
  git(own, 'clone', `file://${origin}`, '.');
  const refs = git(own, 'for-each-ref');
  await host.ws.putRepo({ id: 'app', fullName: 'acme/app', [kind]: kind === 'path' ? own : `file://${origin}` });
  const open = (repo_full_name: string, pr_number: unknown) =>
    host.run([space([], { pr: true })], { input: { repo_full_name, pr_number } });

  pushToPull(origin, 7, 'proposed');
  const first = await open('acme/app', 7);
  expect(textIn(first.state.repo_local_path)).toBe('proposed');
  const head = pushToPull(origin, 7, 'rewritten');
  const again = await Promise.all([open('Acme/App', '7'), open('acme/app', 7)]);
  for (const run of again) expect(run.state).toEqual({ ...first.state, pr_head_sha: head });
  expect(textIn(first.state.repo_local_path)).toBe('rewritten');
  expect(git(own, 'for-each-ref')).toBe(refs);
  expect(existsSync(join(own, '.git/FETCH_HEAD'))).toBe(false);
  expect((await open('acme/app', 8)).error).toContain('acme/app has no pull request 8');
  expect((await open('acme/ap', 7)).error).toContain('Did you mean "acme/app"?');
});

test("an engine that a git hook started leaves the hook's repository alone", async () => {
  const [repo, other] = [await registered(), freshRepo()];
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('GIT_DIR', join(other, '.git'));
  await host.run([space(['app'])]);
  vi.unstubAllEnvs();
  expect([worktreesOf(repo).length, worktreesOf(other).length]).toEqual([1, 0]);
});

test('kill -9 in the middle of a checkout leaves one whole worktree', async () => {
  const repo = freshRepo();
  const flags = freshFolder();
  mkdirSync(join(repo, '.git/info'), { recursive: true });
  writeFileSync(join(repo, '.git/info/attributes'), 'file.txt filter=slow');
  git(repo, 'config', 'filter.slow.smudge', `if mkdir ${flags}/began; then sleep 60; fi; cat`);
  const store = await freshStore();
  const nodes = nodesOn({ ...store, leaseMs: 500, repos: [{ id: 'app', path: repo }] });

  const first = await nodes.start('first');
  await first.engine.putTemplate({ id: 'open', steps: [space(['app@work'])] });
  const { id } = await first.engine.start('open');
  await until(() => existsSync(join(flags, 'began')));
  await first.kill();

  const path = (await (await nodes.start('second')).engine.wait(id)).state.repo_local_path as string;
  expect(worktreesOf(repo)).toEqual([path]);
  expect(git(path, 'status', '--short', '--branch')).toBe('## work');
  expect(readdirSync(join(store.home, 'spaces'))).toHaveLength(1);
});
