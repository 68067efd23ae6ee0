import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runId, untilFile, useCli } from './cli.ts';

const cli = useCli();
const exists = (name) => existsSync(join(cli.cwd, name));

test('gates, logs and kill reach the steps of each item', async () => {
  await cli.share();
  const file = cli.file('regions', [
    {
      id: 'regions',
      each: ['eu', 'us', 'asia'],
      onItemFailure: 'continue',
      steps: [
        { id: 'plan', run: 'echo plan {{item}}' },
        { id: 'go', after: 'plan', ask: 'Deploy {{item}}?' },
      ],
    },
  ]);
  const { code, value, stderr } = await cli.json('run', file);
  expect([code, stderr.match(/runchart approve/g).length]).toEqual([3, 3]);
  expect(stderr).toContain('✓ plan[1] (item "us")');
  expect((await cli.run('show', value.id)).stdout).toMatch(
    /regions +suspended +0 of 3 items\n {2}plan\[0\] \(item "eu"\) +completed/,
  );
  expect((await cli.run('logs', value.id, '--step', 'regions')).stdout).toContain('plan[2] | plan asia\n');
  expect((await cli.run('logs', value.id, '--step', 'plan[1]')).stdout).toBe('plan us\n');
  expect((await cli.run('logs', value.id, '--step', 'plan[1][0]')).code).toBe(2);

  expect(await cli.run('approve', value.id, 'go')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/go\[0\].*go\[1\].*go\[2\]/),
  });
  expect((await cli.paste(stderr.match(/runchart approve .*go\[1\].*/)[0])).code).toBe(3);
  expect((await cli.run('kill', value.id, 'go[0]')).stderr).toContain('It was killed');
  const done = await cli.json('approve', value.id, 'go');
  expect([done.code, done.value.steps[1].block]).toEqual([0, { type: 'each', total: 3, completed: 2, failed: 1 }]);
});

test('progress tells why a round failed, keeps the names of items, and ends a block after its steps', async () => {
  const run = `test -e mended || { touch mended; echo not yet >&2; exit 1; }; test {{item}} = a || ${untilFile('go')}`;
  const steps = [{ id: 'test', each: ['a', 'b'], concurrency: 1, run }];
  const command = cli.start(['run', cli.file('mend', [{ id: 'mend', repeat: { until: { step: 'test' } }, steps }])]);
  await command.prints(/▸ test\[2]\[1]/);
  cli.touch('go');
  const { stderr } = await command.ended;
  expect(stderr.match(/✗ mend .*/g)).toEqual([expect.stringMatching(/round 1 did not meet .*item "a".*not yet/)]);
  expect(stderr).toMatch(/✓ test\[2]\[1] \(round 2, item "b"\).*\n✓ test .*\n✓ mend /);
});

test('an answer to an earlier round is refused', async () => {
  await cli.share();
  const until = { step: 'sign', route: 'approved' };
  const { value, stderr } = await cli.json(
    'run',
    cli.file('rounds', [{ id: 'sign', repeat: { until }, ask: 'Sign?' }]),
  );
  expect((await cli.run('reject', value.id, 'sign')).code).toBe(3);
  const [, opening] = stderr.match(/--opening (\S+)/);
  expect(await cli.run('approve', value.id, 'sign', '--opening', opening)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has asked again'),
  });
});

test('cancel runs the handlers of a waiting run and its child, and exits with 1 if one fails', async () => {
  const child = cli.file('child', [{ id: 'go', ask: 'Go?' }], { finally: [{ id: 'tidy', run: 'touch tidied' }] });
  const call = { id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId: 'child' } };
  const onFailure = [
    { id: 'undo', run: 'touch undone' },
    { id: 'tell', run: 'false' },
  ];
  const { value } = await cli.json('run', cli.file('parent', [call], { onFailure }), '--with', child);
  const cancelled = await cli.json('cancel', value.id);
  expect([cancelled.code, cancelled.value.status]).toEqual([1, 'cancelled']);
  expect(cancelled.stderr).toContain('Handlers that did not complete: tell');
  expect([exists('undone'), exists('tidied')]).toEqual([true, true]);
});

test('Ctrl-C leaves the handlers of a cancel for later, and a second cancel stops them', async () => {
  const file = cli.file('slow', [{ id: 'go', ask: 'Go?' }], { finally: [{ id: 'tidy', run: untilFile('never') }] });
  const [, id] = (await cli.run('run', file)).stderr.match(runId);
  const first = cli.start(['cancel', id]);
  await first.prints(/▸ tidy/);
  first.child.kill('SIGINT');
  expect(await first.ended).toMatchObject({ code: 130, stderr: expect.stringContaining(`runchart resume ${id}`) });

  const resumed = cli.start(['resume', id]);
  await resumed.prints(/▸ tidy/);
  expect(await cli.run('cancel', id)).toMatchObject({ code: 0, stdout: expect.stringContaining('is cancelled') });
  expect((await resumed.ended).code).toBe(1);
});

test('graph draws blocks and handlers as subgraphs', async () => {
  const steps = [
    { id: 'test', each: ['a', 'b'], run: 'true', if: 'run.id != ""' },
    {
      id: 'work',
      after: 'test',
      repeat: { until: { step: 'x' } },
      steps: [
        { id: 'x', run: 'true' },
        { id: 'y', after: 'x', run: 'true' },
      ],
    },
  ];
  const onFailure = [
    { id: 'undo', undoes: 'work', run: 'true' },
    { id: 'tell', run: 'true' },
  ];
  expect((await cli.run('graph', cli.file('drawn', steps, { onFailure }))).stdout).toBe(`flowchart TD
  s0(["trigger"])
  s1[["test<br>for each item of a, b<br>if run.id #33;#61; #34;#34;"]]
  subgraph s2 ["work, repeat until x completes"]
    s3["x"]
    s4["y"]
    s3 --> s4
  end
  s0 --> s1
  s1 --> s2
  subgraph run_onFailure ["onFailure"]
    s5["undo<br>undoes work"]
    s6["tell"]
    s5 -.-> s6
  end
`);
});
