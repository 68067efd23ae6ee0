import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { ask, freshFolder, useEngine } from '../support/index.ts';
import { freshRepo, git, pushToPull, space, worktreesOf } from './repositories.ts';

const host = useEngine();
const cleanup = { id: 'clean', bodyKey: 'repos.cleanup', outputKey: 'summary' };
const spacesFolder = () => join(host.store.home, 'spaces');
let repo: string;

beforeEach(async () => {
  await host.ws.deleteTemplate('pr_merged_cleanup');
  repo = freshRepo();
  await host.ws.putRepo({ id: 'app', path: repo, fullName: 'acme/app' });
});

async function clean(input = {}, dryRun = false) {
  const run = await host.run([cleanup], { input, dryRun });
  return run.error ?? run.state.summary;
}

async function open(input = {}, steps: object[] = [space(['app'])]) {
  const { id, state } = await host.runUntilIdle(steps, { input });
  return { runId: id, id: state.pipeline_space_id as string, path: state.repo_local_path as string };
}

function precious(...names: string[]): string {
  const folder = freshFolder();
  for (const name of names) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, 'precious'), '');
  return folder;
}

test("a ticket comes before a space, and its branch and the user's own worktrees stay", async () => {
  const mine = join(freshFolder(), 'unplugged');
  git(repo, 'worktree', 'add', '--detach', mine);
  rmSync(mine, { recursive: true });
  await open({ ticket_id: 12 }, [space(['app@work'])]);
  const other = await open({ ticket_id: 13 });
  expect(await clean({ ticket_id: '12', space_id: other.id })).toBe('Removed 1 worktree and 0 folders');
  expect(worktreesOf(repo).sort()).toEqual([other.path, mine].sort());
  expect(git(repo, 'branch', '--list', 'work')).toBe('work');
});

test("a pull request's space and messages stay, and it can be opened again", async () => {
  pushToPull(repo, 7, 'proposed');
  const pull = { repo_full_name: 'acme/app', pr_number: 7 };
  const first = await open(pull, [space([], { pr: true })]);
  await host.ws.postMessage(first.id, { sender: 'me', content: 'Hello' });
  await clean(pull);
  expect(worktreesOf(repo)).toEqual([]);
  expect((await host.ws.listMessages(first.id)).items).toHaveLength(1);
  expect((await open(pull, [space([], { pr: true })])).path).toBe(first.path);
  expect(worktreesOf(repo)).toEqual([first.path]);
});

test('a dry run reports, and a run can clear the space in its own state', async () => {
  const { id, path } = await open();
  expect(await clean({ space_id: id }, true)).toBe('Would remove 1 worktree and 1 folder');
  expect(existsSync(path)).toBe(true);
  const own = await open({}, [space(['app'], {}, { outputKey: 'space_id' }), { ...cleanup, after: 'space' }]);
  expect(existsSync(dirname(own.path))).toBe(false);
});

test('a space in use is left, and goes with the first reconciling after its run', async () => {
  const { runId, id, path } = await open({}, [space(['app']), ask('gate', { after: 'space' })]);
  expect(await clean({ space_id: id })).toContain('left 1 space in use');
  await clean();
  await expect(host.ws.deleteSpace(id)).rejects.toMatchObject({ code: 'conflict' });
  expect(existsSync(path)).toBe(true);
  await host.ws.cancel(runId);
  await clean();
  expect(worktreesOf(repo)).toEqual([]);
});

test('reconciles records and disk', async () => {
  const [kept, lost, deleted] = [await open(), await open(), await open()];
  rmSync(lost.path, { recursive: true });
  await host.ws.deleteSpace(deleted.id);
  mkdirSync(join(spacesFolder(), 'stray'));
  const { localPath } = await host.ws.putRepo({ id: 'gone', url: repo });
  const clone = await host.ws.putRepo({ id: 'kept', url: repo });
  await host.ws.deleteRepo('gone');

  expect(await clean({}, true)).toBe('Would remove 2 worktrees and 3 folders');
  expect(await clean()).toBe('Removed 2 worktrees and 3 folders');
  expect(worktreesOf(repo)).toEqual([kept.path]);
  expect([dirname(deleted.path), join(spacesFolder(), 'stray'), localPath].filter(existsSync)).toEqual([]);
  expect(existsSync(clone.localPath)).toBe(true);
  expect((await host.ws.getSpace(lost.id)).worktrees).toEqual([]);
  expect(await clean()).toBe('Removed 0 worktrees and 0 folders');
});

test("leaves another workspace's space", async () => {
  const { id, path } = await open();
  const other = host.engine.workspace('other');
  await other.putTemplate({ id: 'clean', steps: [cleanup] });
  for (const input of [{}, { space_id: id }]) await other.wait((await other.start('clean', { input })).id);
  expect(existsSync(path)).toBe(true);
});

test('never leaves home, by a path or by a link', async () => {
  const outside = precious('app');
  const [holder, checkout, whole] = [await open(), await open(), await open()];
  symlinkSync(outside, join(holder.path, 'link'));
  symlinkSync(outside, join(spacesFolder(), 'stray'));
  for (const path of [checkout.path, dirname(whole.path)]) {
    rmSync(path, { recursive: true });
    symlinkSync(outside, path);
  }
  for (const space_id of [outside, '..', '../db']) expect(await clean({ space_id })).toMatch(/^Removed 0.* 0/);
  for (const { id } of [holder, checkout, whole]) expect(await clean({ space_id: id })).toMatch(/^Removed 1 worktree/);
  expect(await clean()).toBe('Removed 0 worktrees and 1 folder');
  expect(readdirSync(outside)).toEqual(['app', 'precious']);
  expect(worktreesOf(repo)).toEqual([]);
});

test('removes nothing where the folder of spaces is itself a link', async () => {
  const { id, path } = await open();
  const moved = join(precious(), 'moved');
  renameSync(spacesFolder(), moved);
  symlinkSync(moved, spacesFolder());
  mkdirSync(join(moved, 'stray'));
  for (const input of [{}, { space_id: id }]) expect(await clean(input)).toBe('Removed 0 worktrees and 0 folders');
  expect([path, join(moved, 'stray')].every(existsSync)).toBe(true);
  rmSync(spacesFolder());
});
