// Which of a step's uploads counts: after retries, in loops, in forks, and when the step has failed or did not run.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { fail, freshFolder, pass, step, stepOf, useEngine } from '../support/index.ts';
import { reader, stored } from './files.ts';

const host = useEngine();
const twice = { maxAttempts: 2, initialDelayMs: 0 };

/** A step that writes the files which `filesOf` gives, and fails if `fails` says so. */
function writer(id, filesOf, { fails = (_ctx) => false, ...fields } = {}) {
  const write = (ctx) => {
    for (const [name, content] of Object.entries(filesOf(ctx))) writeFileSync(join(ctx.workDir(), name), `${content}`);
    return fails(ctx) ? StepResult.failed('It broke') : StepResult.ok();
  };
  return step(id, write, { artifacts: [`${id}*`], ...fields });
}

test('only the latest attempt is listed and restored', async () => {
  const build = writer('a', ({ attempt }) => ({ a: attempt }), {
    fails: ({ attempt }) => attempt < 2,
    retryPolicy: twice,
  });
  const run = await host.run([build, reader('use', ['a'], { after: 'a' })]);
  expect([run.state.use, await stored(host.ws, run.id)]).toEqual(['a:2', ['a a=2']]);
});

test('a failed step keeps its own error and its files, which a handler restores', async () => {
  const run = await host.run({
    steps: [
      writer('a', () => ({ a: 'report' }), { fails: () => true, artifacts: ['a', 'absent'] }),
      writer('b', () => ({ b: 1 }), { after: 'a' }),
    ],
    onFailure: [reader('use', ['a', 'b'])],
  });
  expect([run.error, run.state.use]).toEqual(['Step "a" failed: It broke', 'a:report']);
});

test("a block's second attempt does not count what only its first one stored", async () => {
  const mark = join(freshFolder(), 'mark');
  const isFirst = step('first', () => StepResult.ok({ mutatedState: { first: !existsSync(mark) } }));
  const failOnce = step('end', ({ state }) => {
    writeFileSync(mark, '');
    return state.first ? StepResult.failed('no') : StepResult.ok();
  });
  const steps = [
    isFirst,
    writer('a', () => ({ a: 1 }), { after: 'first', if: 'state.first', optional: true }),
    writer('b', ({ state }) => ({ b: state.first }), { after: 'a' }),
    { ...failOnce, after: 'b' },
  ];
  const run = await host.run([
    { id: 'items', each: [1, 2], concurrency: 1, steps: [{ id: 'block', retryPolicy: twice, steps }] },
  ]);
  expect(await stored(host.ws, run.id)).toEqual(['b[0] b=false', 'b[1] b=false']);
});

test("an item restores its own files, and a step after the loop every item's", async () => {
  const own = step('own', (ctx) => StepResult.ok({ mutatedState: { seen: readdirSync(ctx.workDir()) } }));
  const folders = [freshFolder(), freshFolder(), freshFolder()];
  const item = [
    writer('a', ({ read }) => ({ [`a${read('item').name}`]: 1 }), { artifacts: ['a{{item.name}}'] }),
    { ...own, after: 'a', restore: ['a'], cwd: '{{item.folder}}' },
  ];
  const each = ['*', '1', '2'].map((name, index) => ({ name, folder: folders[index] }));
  const run = await host.run([{ id: 'loop', each, steps: item }, reader('all', ['loop'], { after: 'loop' })]);
  expect(folders.map((folder) => readdirSync(folder))).toEqual([['a*'], ['a1'], ['a2']]);
  expect(run.state.all.split('\n').sort()).toEqual(['a*:1', 'a1:1', 'a2:1']);
});

test('items may store the same file, and different files at one path fail the restore', async () => {
  const runWith = (each) =>
    host.run([
      writer('a', ({ read }) => ({ a: read('item') }), { each, concurrency: 1 }),
      reader('use', ['a'], { after: 'a' }),
    ]);
  expect((await runWith(['x', 'x'])).state.use).toBe('a:x');
  expect((await runWith(['x', 'y'])).error).toContain('"a[0]" and "a[1]" stored different files at "a"');
});

test('every round is listed, and the last is restored', async () => {
  const rounds = writer('a', ({ read }) => ({ a: read('round') }), { repeat: { until: 'round == 3' } });
  const run = await host.run([rounds, reader('use', ['a'], { after: 'a' })]);
  expect([run.state.use, await stored(host.ws, run.id)]).toEqual(['a:3', ['a[1] a=1', 'a[2] a=2', 'a[3] a=3']]);
});

test('a step does not run without the files that it asked for, unless one alternative has given some', async () => {
  const skipped = writer('a', () => ({ a: 1 }), { if: 'false', optional: true });
  const broken = fail('a', { artifacts: ['a'], continueOnFail: true });
  const other = writer('b', () => ({ b: 1 }));
  const runWith = (first, restore) => host.run([first, other, reader('use', restore, { after: ['a', 'b'] })]);
  expect((await runWith(skipped, ['a'])).error).toContain('not restored: "a" did not run');
  expect((await runWith(broken, ['a', 'b'])).error).toContain('"a" failed, and stored nothing');
  expect((await runWith(skipped, ['a', 'b'])).state.use).toBe('b:1');
});

test('a step that waits restores once, and stores when it has ended', async () => {
  const cwd = freshFolder();
  const waits = step('b', () => StepResult.suspendUntilEvent('go'), {
    after: 'a',
    cwd,
    restore: ['a'],
    artifacts: ['*'],
  });
  const { id } = await host.runUntilIdle([writer('a', () => ({ a: 'first' })), waits]);
  writeFileSync(join(cwd, 'a'), 'changed');
  await host.restart();
  await host.ws.send(id, { type: 'go' });
  await host.ws.wait(id);
  expect(await stored(host.ws, id)).toEqual(['a a=first', 'b a=changed']);
});

test('a retry and a fork keep the files of kept steps and items, until the last run that has them is deleted', async () => {
  const before = readdirSync(join(host.engine.home, 'artifacts')).length;
  let pass = 1;
  const filesOf = ({ read }) => ({ [`a${read('item')}`]: pass });
  const fails = ({ read }) => read('item') === 3 && pass === 1;
  const loop = writer('a', filesOf, { each: [1, 2, 3], concurrency: 1, fails, artifacts: ['a{{item}}'] });
  const { id } = await host.run([
    loop,
    writer('b', () => ({ b: pass }), { after: 'a' }),
    reader('use', ['a', 'b'], { after: 'b' }),
  ]);
  pass = 2;
  await host.ws.retry(id);
  expect((await host.ws.wait(id)).state.use).toBe('a1:1\na2:1\na3:2\nb:2');

  pass = 3;
  const fork = await host.ws.wait((await host.ws.fork(id, { fromStep: 'b' })).id);
  await host.ws.deleteRun(id);
  const again = await host.ws.wait((await host.ws.fork(fork.id, { fromStep: 'use' })).id);
  await host.ws.deleteRun(fork.id);
  expect(again.state.use).toBe('a1:1\na2:1\na3:2\nb:3');
  expect(await stored(host.ws, again.id)).toEqual(['a[0] a1=1', 'a[1] a2=1', 'a[2] a3=2', 'b b=3']);
  await host.ws.deleteRun(again.id);
  expect(readdirSync(join(host.engine.home, 'artifacts'))).toHaveLength(before);
});

test('a gate offers an artifact, and does not open without it', async () => {
  const runWith = (artifact) =>
    host.runUntilIdle([
      writer('a', () => ({ a: 1 })),
      { id: 'review', after: 'a', ask: 'Good?', show: [{ artifact }] },
    ]);
  const run = await runWith('./a');
  const { items } = await host.ws.listArtifacts(run.id);
  expect(stepOf(run, 'review').waitingFor.show).toEqual([{ type: 'artifact', runId: run.id, ...items[0] }]);
  expect((await runWith('b')).error).toContain('"b", which no earlier step has stored');
});

test('a dry run stores and restores nothing', async () => {
  const steps = [
    pass('a', { bodyKey: 'test.dryScript', artifacts: ['a'] }),
    pass('b', { bodyKey: 'test.dryScript', after: 'a', restore: ['a'] }),
  ];
  const run = await host.run(steps, { dryRun: true });
  expect([run.status, await stored(host.ws, run.id)]).toEqual(['completed', []]);
});

const a = { id: 'a', run: 'true', artifacts: ['a'] };
test.each([
  [[a, pass('b', { restore: ['a'] })], 'may not have ended'],
  [[{ ...a, each: [1], restore: ['a'] }], 'may not have ended'],
  [[{ id: 'block', steps: [a, pass('b', { after: 'a', restore: ['block'] })] }], 'may not have ended'],
  [[a, pass('b', { after: 'a', restore: ['c'] })], 'no step called "c"'],
  [[pass('a'), pass('b', { after: 'a', restore: ['a'] })], 'which has no artifacts'],
  [[{ id: 'block', artifacts: ['a'], steps: [pass('a')] }], 'Move it to one of them'],
  [[{ ...a, artifacts: ['../a'] }], 'leads outside'],
  [[{ ...a, artifacts: ['/a'] }], 'leads outside'],
  [[{ ...a, artifacts: ['!a'] }], 'only leaves files out'],
])('refuses template %#', async (steps, text) => {
  await expect(host.save(steps)).rejects.toThrow(text);
});
