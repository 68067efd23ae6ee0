// Which commit a space checks out while its remote changes, and what becomes of the commits that runs make.
import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { freshFolder, logText, useEngine } from '../support/index.ts';
import { build, commit, commitScript, freshRepo, git, publish, savedIn, space } from './repositories.ts';

const host = useEngine();
const text = async (entry: string, script?: string) => (await build(host, entry, script)).out;

async function cloned(origin = freshRepo()) {
  await host.ws.setTemplateEnabled('index_code', false);
  await host.ws.putRepo({ id: 'app', url: `file://${origin}` });
  return origin;
}

test('a branch follows a force-push, a rewind and its deletion', async () => {
  const origin = await cloned();
  const draft = publish(origin, 'refs/heads/topic', 'draft');
  await text('app@topic', `${commitScript('pushed')} && git push -q origin topic`);
  git(origin, 'update-ref', 'refs/heads/topic', draft);
  expect(await build(host, 'app@topic')).toMatchObject({ out: 'draft', warnings: [] });
  publish(origin, 'refs/heads/topic', 'rewritten');
  expect(await build(host, 'app@refs/heads/topic')).toMatchObject({ out: 'rewritten', warnings: [] });
  git(origin, 'branch', '-D', 'topic');
  const gone = await build(host, 'app@topic');
  expect(gone).toMatchObject({ out: 'first', warnings: [] });
  expect(await logText(host.ws, gone.id)).toContain('app has no branch, tag or commit topic');
});

test('unpushed commits stay on their branch, and are saved once the remote leaves them behind', async () => {
  const origin = await cloned();
  publish(origin, 'refs/heads/fix', 'draft');
  await text('app@fix', commitScript('mine'));
  expect(await build(host, 'app@fix')).toMatchObject({ out: 'mine', warnings: [expect.stringContaining('is ahead')] });
  publish(origin, 'refs/heads/fix', 'rewritten');
  const moved = await build(host, 'app@fix', `cat file.txt && ${commitScript('mine too')}`);
  expect([moved.out, ...savedIn(moved)]).toEqual(['rewritten', 'mine']);
  git(origin, 'branch', '-D', 'fix');
  publish(origin, 'refs/heads/fix/two', 'two');
  const replaced = await build(host, 'app@fix/two', 'git branch --show-current');
  expect([replaced.out, ...savedIn(replaced)]).toEqual(['fix/two', 'mine too']);
});

test('a branch that another space holds gives the new commit, and cleanup saves work on no branch', async () => {
  const origin = await cloned();
  publish(origin, 'refs/heads/topic', 'draft');
  const held = (await host.run([space(['app@topic'])])).state.repo_local_path as string;
  publish(origin, 'refs/heads/topic', 'rewritten');
  const run = await build(host, 'app@topic', `cat file.txt && ${commitScript('detached')}`);
  expect([run.out, ...savedIn(run)]).toEqual(['rewritten', 'detached']);
  expect(git(held, 'status', '--short', '--branch')).toBe('## topic');
});

test('tags are as the remote has them, and a tag that a run made stays', async () => {
  const origin = freshRepo();
  git(origin, 'tag', 'old');
  git(origin, 'tag', '-m', 'Annotated', 'v1', publish(origin, 'refs/heads/both', 'branch'));
  await cloned(origin);
  git(origin, 'tag', '--delete', 'old');
  publish(origin, 'refs/tags/both', 'tag');
  expect(await text('app@v1', 'git tag mine && git branch --show-current && cat file.txt')).toBe('branch');
  git(origin, 'tag', '--force', '-m', 'Moved', 'v1', publish(origin, 'refs/other/x', 'moved'));
  expect(await text('app@v1', 'git describe && git tag && cat file.txt')).toBe('v1\nboth\nmine\nv1\nmoved');
  const both = await build(host, 'app@both');
  expect(both).toMatchObject({ out: 'branch', warnings: [expect.stringContaining('both a branch and a tag')] });
  expect(await text('app@refs/tags/both')).toBe('tag');
});

test('commits and full refs are checked out, on a branch or not, and unknown ones fail', async () => {
  const origin = await cloned();
  const first = git(origin, 'rev-parse', 'HEAD');
  commit(origin, 'second');
  const pull = publish(origin, 'refs/pull/7/head', 'proposed');
  const loose = publish(origin, 'refs/other/x', 'loose');
  git(origin, 'update-ref', '-d', 'refs/other/x');
  expect(await text(`app@${first.slice(0, 7)}`)).toBe('first');
  expect(await text(`app@v1-3-g${first.slice(0, 7)}`)).toBe('first');
  expect(await text('app@v1-3-g1111111')).toContain('does not have');
  expect(await build(host, `app@${pull.slice(0, 8)}`)).toMatchObject({ out: 'proposed', warnings: [] });
  expect(await text('app@refs/pull/7/head')).toBe('proposed');
  expect(await text(`app@${loose}`)).toBe('loose');
  expect(await text(`app@${'1'.repeat(40)}`)).toContain('could not be fetched');
  expect(await text('app@refs/tags/none')).toContain('has no ref refs/tags/none');
});

test('the default branch is the current one, and a failed fetch fails the step', async () => {
  const origin = await cloned();
  await text('app', `git remote set-url origin ${freshRepo()}`);
  publish(origin, 'refs/heads/next', 'on next');
  git(origin, 'symbolic-ref', 'HEAD', 'refs/heads/next');
  expect(await text('app', 'git rev-parse --abbrev-ref origin/HEAD && cat file.txt')).toBe('origin/next\non next');
  renameSync(`${origin}/.git`, `${origin}/gone`);
  expect(await text('app@next')).toContain('git ls-remote failed');
});

test('a remote that was empty, and then shallow', async () => {
  const [origin, source] = [freshFolder(), freshRepo()];
  git(origin, 'init', '--bare', '--initial-branch=main');
  await cloned(origin);
  expect(await text('app@main')).toContain('"app" has no commit');
  commit(source, 'second');
  git(origin, 'fetch', '--depth=1', `file://${source}`, 'main:main');
  expect(await text('app@main', 'git branch --show-current && cat file.txt')).toBe('main\nsecond');
});

test("in a user's repository, only an untouched copy of origin's branch follows it", async () => {
  const [origin, own] = [freshRepo(), freshFolder()];
  publish(origin, 'refs/heads/topic', 'draft');
  publish(origin, 'refs/tags/v1', 'tagged');
  git(own, 'clone', '--sparse', `file://${origin}`, '.');
  git(own, 'sparse-checkout', 'set', '--no-cone', 'nothing');
  await host.ws.putRepo({ id: 'app', path: own });
  publish(origin, 'refs/pull/7/head', 'proposed');
  expect(await text('app@refs/pull/7/head')).toBe('proposed');
  expect(await text('app@v1')).toBe('tagged');
  expect(await text('app@topic')).toBe('draft');
  publish(origin, 'refs/heads/topic', 'rewritten');
  git(own, 'fetch');
  expect(await text('app@topic', `cat file.txt && ${commitScript('mine')}`)).toBe('rewritten');
  publish(origin, 'refs/heads/topic', 'again');
  git(own, 'fetch');
  expect(await build(host, 'app@topic')).toMatchObject({ out: 'mine', warnings: [expect.stringContaining('lacks')] });
});
