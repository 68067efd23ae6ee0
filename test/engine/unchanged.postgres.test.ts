import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freshRepo, git } from '../spaces/repositories.ts';
import { useEngine } from '../support/index.ts';

const host = useEngine();

const rules = [{ step: 'ship', requires: { step: 'tests', unchanged: true } }];
const sh = (id: string, after: string | undefined, run = 'true', fields: object = {}) => ({
  id,
  after,
  run,
  ...fields,
});
const ship = (after: string) => sh('ship', after, 'echo shipped', { outputKey: 'ship' });
const runIn = (cwd: string, steps: object[]) => host.run({ cwd, rules, steps });

test('names the files that differ, and leaves the index alone', async () => {
  const repo = freshRepo();
  git(repo, 'update-index', '--assume-unchanged', 'file.txt');
  const index = readFileSync(join(repo, '.git/index'));
  const run = await runIn(repo, [sh('tests', undefined, 'touch "né w"; echo x >file.txt'), ship('tests')]);
  expect(run.error).toMatch(/"tests" started\. These differ: file\.txt, né w$/);
  expect(run.state.ship).toBeUndefined();
  expect(readFileSync(join(repo, '.git/index'))).toEqual(index);
});

test('ignored files, staging and commits change nothing', async () => {
  const repo = freshRepo();
  writeFileSync(join(repo, '.gitignore'), 'dist\n');
  const build =
    'mkdir dist; touch dist/a; git add --all; git -c user.name=T -c user.email=t@example.com commit -m Work';
  expect((await runIn(repo, [sh('tests', undefined, build), ship('tests')])).state.ship).toBe('shipped');
});

test('an edit inside a repository within the checkout counts', async () => {
  const repo = freshRepo();
  git(repo, 'clone', freshRepo(), 'lib');
  const run = await runIn(repo, [sh('tests', undefined, 'echo x >lib/file.txt'), ship('tests')]);
  expect(run.error).toMatch(/differ: lib\/file\.txt$/);
});

test('a folder that is no checkout fails the required step, even inside a repository that ignores it', async () => {
  const repo = freshRepo();
  writeFileSync(join(repo, '.gitignore'), 'out/\n');
  mkdirSync(join(repo, 'out'));
  for (const cwd of [undefined, join(repo, 'out')]) {
    const run = await host.run({ cwd, rules, steps: [sh('tests', undefined), ship('tests')] });
    expect(run.error).toMatch(/"tests".*is not a git checkout/);
  }
});

test('the record outlasts a restart, a retry and a fork', async () => {
  await host.ws.putRepo({ id: 'app', path: freshRepo() });
  // A fork would ask an `ask` again, and so record the files anew.
  const steps = [{ id: 'code', checkout: 'app' }, { id: 'tests', after: 'code', bodyKey: 'human.gate' }, ship('tests')];
  const { id, state } = await host.runUntilIdle({ rules, steps });
  await host.restart(undefined, () => writeFileSync(join(state.code.path, 'late'), ''));
  await host.ws.submit(id, 'tests', { decision: 'approved' });
  const ended = async (started: Promise<{ id: string }>) => {
    const run = await host.ws.wait((await started).id);
    return run.error?.replace(/.*differ: /, '') ?? run.state.ship;
  };
  expect(await ended(host.ws.getRun(id))).toBe('late');
  expect(await ended(host.ws.retry(id))).toBe('late');
  expect(await ended(host.ws.fork(id))).toBe('late');
  rmSync(join(state.code.path, 'late'));
  expect(await ended(host.ws.fork(id))).toBe('shipped');
  expect(await ended(host.ws.retry(id))).toBe('shipped');
});

test('in a repeat the latest start counts', async () => {
  const steps = [sh('fix', undefined, 'echo {{round}} >file.txt'), sh('tests', 'fix', 'test {{round}} = 2')];
  const run = await runIn(freshRepo(), [{ id: 'loop', repeat: { until: { step: 'tests' } }, steps }, ship('loop')]);
  expect(run.state.ship).toBe('shipped');
});

test('every item of a required each counts', async () => {
  const tests = sh('tests', undefined, 'echo x >file.txt', { each: [1, 2], concurrency: 1 });
  expect((await runIn(freshRepo(), [tests, ship('tests')])).error).toMatch(/differ: file\.txt$/);
});

test("either step may be a block, and the rule's step may be a terminal", async () => {
  const blocks = (edit: string) => [
    { id: 'tests', steps: [sh('unit', undefined, edit)] },
    sh('ship', 'tests', 'touch out{{item}}', { each: [1, 2], concurrency: 1 }),
  ];
  expect((await runIn(freshRepo(), blocks('true'))).status).toBe('completed');
  expect((await runIn(freshRepo(), blocks('rm file.txt'))).error).toMatch(/differ: file\.txt$/);
  const ending = (edit: string) => [sh('tests', undefined, edit), { id: 'ship', after: 'tests', kind: 'terminal' }];
  expect((await runIn(freshRepo(), ending('true'))).status).toBe('completed');
  expect((await runIn(freshRepo(), ending('touch new'))).error).toMatch(/differ: new$/);
});

test('a dry run reads no files', async () => {
  const run = await host.run({ rules, steps: [sh('tests', undefined), ship('tests')] }, { dryRun: true });
  expect(run.status).toBe('completed');
});
