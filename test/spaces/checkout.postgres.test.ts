import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { until, useEngine } from '../support/index.ts';
import { commit, commitScript, freshRepo, git, publish, worktreesOf } from './repositories.ts';

const host = useEngine();
afterEach(() => vi.unstubAllEnvs());

const code = (fields: object = {}) => ({ id: 'code', checkout: 'app', ...fields });
const sh = (id: string, after: string | string[] | undefined, run: string, fields: object = {}) => ({
  ...{ id, after, run, outputKey: id },
  ...fields,
});
const look = (after = 'code') => sh('look', after, 'cat file.txt');
const fail = (after = 'code') => sh('fail', after, 'false');

/** Registers a repository whose `main` holds "first" and whose `topic` holds "topic". */
async function register(by: 'url' | 'path' = 'path'): Promise<string> {
  const origin = freshRepo();
  publish(origin, 'refs/heads/topic', 'topic');
  await host.ws.putRepo({ id: 'app', [by]: origin });
  return origin;
}

test('steps and handlers work in the worktree, which goes when the run completes', async () => {
  const origin = await register();
  const run = await host.run({
    steps: [code(), sh('make', 'code', 'mkdir web; pwd'), sh('inner', 'make', 'pwd', { cwd: 'web' })],
    finally: [sh('last', undefined, `${commitScript('work')}; pwd`)],
  });
  const [path, sha] = [run.state.repo_local_path, git(origin, 'rev-parse', 'main')];
  expect(run.state).toMatchObject({
    code: { path, sha },
    commit_sha: sha,
    make: path,
    inner: `${path}/web`,
    last: path,
  });
  expect([existsSync(dirname(path)), worktreesOf(origin)]).toEqual([false, []]);
  const saved = git(origin, 'branch', '--list', '--format=%(refname)', 'runchart-saved-*');
  expect(git(origin, 'show', `${saved}:file.txt`)).toBe('work');
});

test('a ref means what the remote has now, also for runs at the same time', async () => {
  const origin = await register('url');
  publish(origin, 'refs/pull/7/head', 'pull');
  publish(origin, 'refs/heads/topic', 'moved');
  const refs = ['topic', 'topic', 'refs/pull/7/head', 'nope'];
  const runs = await Promise.all(refs.map((ref) => host.run([code({ ref }), look()])));
  expect(runs.map((run) => run.state.look)).toEqual(['moved', 'moved', 'pull', undefined]);
  expect(runs[3].error).toContain('no branch, tag or commit "nope"');
});

test('a branch is refused while an unfinished run has it, and taken from one that has failed', async () => {
  const origin = await register();
  const first = await host.runUntilIdle([code({ branch: 'fix' }), { id: 'ok', after: 'code', ask: 'Go?' }, look('ok')]);
  const steps = [code({ branch: 'fix' }), sh('work', 'code', commitScript('work'))];
  expect((await host.run(steps)).error).toContain(`checked out by the unfinished run ${first.id}`);
  await host.ws.cancel(first.id);
  expect((await host.run(steps)).status).toBe('completed');
  expect(git(origin, 'show', 'fix:file.txt')).toBe('work');
  expect((await host.run([code({ branch: 'main' })])).error).toContain('main is checked out elsewhere');
});

describe('the nearest checkout', () => {
  const topic = (fields: object = {}) => code({ id: 'topic', ref: 'topic', ...fields });

  test('is found through blocks, and is apart in each item and round', async () => {
    await register();
    const run = await host.run([
      code(),
      {
        id: 'all',
        after: 'code',
        each: ['topic', 'main'],
        outputKey: 'all',
        steps: [code({ id: 'mine', ref: '{{item}}' }), look('mine')],
      },
      sh('outer', 'all', 'pwd'),
      {
        id: 'loop',
        after: 'outer',
        repeat: { until: 'round == 2' },
        steps: [topic({ branch: 'b' }), sh('mark', 'topic', 'echo {{round}} >>log')],
      },
      sh('last', ['code', 'loop'], 'cat file.txt log'),
    ]);
    expect(run.error).toBeNull();
    expect(run.state.all.map((item) => item.look)).toEqual(['topic', 'first']);
    expect(run.state).toMatchObject({ outer: run.state.code.path, last: 'topic2' });
  });

  test('is passed over if it was skipped, but not if it failed', async () => {
    await register();
    const runWith = (fields: object) => host.run([code(), topic({ after: 'code', ...fields }), look('topic')]);
    expect((await runWith({ if: 'false', optional: true })).state.look).toBe('first');
    expect((await runWith({ ref: 'nope', continueOnFail: true })).error).toContain('"topic" did not complete');
  });

  test('must be only one, unless the step has a cwd', async () => {
    const text = (more: string) =>
      `id: two\nsteps:\n  - { id: a, checkout: app }\n  - { id: b, checkout: app }\n  - { id: c, after: [a, b], run: ls${more} }`;
    await expect(host.ws.putTemplate(text(''))).rejects.toThrow(/line 5, column 11: .*"a" and "b" are equally near/);
    await host.ws.putTemplate(text(', cwd: "{{a.path}}"'));
  });
});

test('a dry run makes no worktree', async () => {
  const origin = await register();
  const run = await host.run([code(), look()], { dryRun: true });
  expect([run.status, Object.keys(run.state.code), worktreesOf(origin)]).toEqual(['completed', ['path', 'sha'], []]);
});

describe('after a failure', () => {
  test('the worktree stays for seven days', async () => {
    await register();
    const [old, recent] = [await host.run([code(), fail()]), await host.run([code(), fail()])];
    const now = Date.parse(old.finishedAt) + 7 * 86_400_000;
    await host.restart({ clock: { now: () => now, at: () => () => {} } });
    await until(() => !existsSync(dirname(old.state.code.path)));
    await host.restart();
    expect(existsSync(join(recent.state.code.path, 'file.txt'))).toBe(true);
  });

  test('a fork gets a worktree of its own, with the commits, the index, the files and the submodules', async () => {
    for (const [name, value] of Object.entries({ COUNT: '1', KEY_0: 'protocol.file.allow', VALUE_0: 'always' }))
      vi.stubEnv(`GIT_CONFIG_${name}`, value);
    const origin = await register();
    git(origin, 'submodule', 'add', freshRepo(), 'lib');
    git(origin, 'commit', '-m', 'Add lib');
    const edit = `${commitScript('work')}; touch staged new; git add staged; rm file.txt; echo edited >lib/file.txt`;
    const report =
      'git status --short; git log -1 --format=%s; cat {{code.path}}/lib/file.txt; git add --all; git -C lib add --all';
    const run = await host.run([
      code(),
      sh('edit', 'code', edit),
      sh('report', 'edit', report, { if: 'false' }),
      fail('edit'),
    ]);
    const original = run.state.code.path;
    const status = () => [git(original, 'status', '--short'), git(join(original, 'lib'), 'status', '--short')];
    const before = status();
    await host.ws.putTemplate({
      id: run.templateId,
      steps: [code(), sh('edit', 'code', edit), sh('report', 'edit', report)],
    });
    const fork = await host.ws.wait((await host.ws.fork(run.id, { latest: true })).id);
    expect(fork.state.report).toBe(`${before[0]}\nWork\nedited`);
    expect(fork.state.code.path).toContain(fork.id);
    expect(status()).toEqual(before);
  });

  test('a retry or fork that finds it gone starts again at the recorded commit', async () => {
    const origin = await register();
    const count = sh('count', 'code', `echo >>${origin}/.git/count; touch made`);
    const run = await host.run([code(), count, sh('look', 'count', `test -e ${origin}/.git/go; cat file.txt made`)]);
    commit(origin, 'second');
    rmSync(dirname(run.state.code.path), { recursive: true });
    writeFileSync(`${origin}/.git/go`, '');
    await host.ws.retry(run.id);
    expect((await host.ws.wait(run.id)).state.look).toBe('first');
    const fork = await host.ws.fork(run.id, { fromStep: 'look' });
    expect((await host.ws.wait(fork.id)).state.look).toBe('first');
    expect(readFileSync(`${origin}/.git/count`, 'utf8')).toBe('\n\n\n');
    const anew = await host.ws.fork(run.id, { fromStep: 'code' });
    expect((await host.ws.wait(anew.id)).state.look).toBe('second');
  });

  test('starting again is refused if a later step that is not idempotent had begun', async () => {
    await register();
    const run = await host.run([code(), sh('ship', 'code', 'true', { extras: { idempotent: false } }), fail('ship')]);
    rmSync(run.state.code.path, { recursive: true });
    const refusal = { code: 'conflict', message: expect.stringContaining('would repeat "ship"') };
    await expect(host.ws.retry(run.id)).rejects.toMatchObject(refusal);
    await expect(host.ws.fork(run.id)).rejects.toMatchObject(refusal);
  });
});
