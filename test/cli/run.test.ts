import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { event, gate, runId, untilFile, useCli } from './cli.ts';

const cli = useCli();
const offered = (text, command) => text.match(new RegExp(`^ +(runchart ${command} .*)$`, 'm'))[1];

test('a file runs with its inputs, and can then be run by id, listed, shown and read', async () => {
  const steps = [{ id: 'greet', script: 'echo "hello {{name}}"; echo aside >&2', outputKey: 'greeting' }];
  writeFileSync(
    join(cli.cwd, 'greet.json'),
    `\ufeff${JSON.stringify({ id: 'greet', steps }, null, 2).replaceAll('\n', '\r\n')}`,
  );
  const first = await cli.run('run', 'greet.json', '-i', 'name=a=b $(x)');
  expect(first).toMatchObject({ code: 0, stdout: 'greeting: hello a=b $(x)\n' });
  expect(first.stderr).toContain('✓ greet');

  await cli.share();
  const { value: run } = await cli.json('run', 'greet', '-i', 'name=again');
  expect(run).toMatchObject({ status: 'completed', templateVersion: 1, state: { greeting: 'hello again' } });
  const { value: list } = await cli.json('runs', '--template', 'greet');
  expect(list.items.map(({ id }) => id)).toEqual([run.id, first.stderr.match(runId)[1]]);
  expect((await cli.json('show', run.id)).value).toEqual(run);
  expect((await cli.run('logs', run.id)).stdout.split('\n').sort()).toEqual([
    '',
    'greet | aside',
    'greet | hello again',
  ]);
});

test('a failed run exits with 1, and its retry keeps what settled', async () => {
  const file = cli.file('flaky', [
    { id: 'first', script: 'echo x >> count; wc -l < count', outputKey: 'count' },
    { id: 'second', after: 'first', script: 'cat ready' },
  ]);
  const failed = await cli.run('run', file);
  expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('No such file') });
  cli.touch('ready');
  await cli.run('run', cli.file('flaky', [{ id: 'other', script: 'true' }]));
  const retried = await cli.paste(offered(failed.stderr, 'retry'));
  expect(retried).toMatchObject({ code: 0, stdout: 'count: 1\n' });
  expect(retried.stderr).toMatch(/keeps version 1 of flaky.*version 2:\n {2}runchart fork \S+ --latest\n/);
  expect((await cli.run('show', failed.stderr.match(runId)[1])).stdout).toMatch(/^Retried +once\. .*runchart logs/m);
});

test("a template's problems are printed as file:line:column, and exit with 2", async () => {
  writeFileSync(join(cli.cwd, 'bad.yaml'), 'id: bad\nsteps:\n  - id: a\n    script: ls\n    after: nowhere\n');
  const { code, stderr, value } = await cli.json('run', 'bad.yaml');
  expect([code, value.code, value.issues.length]).toEqual([2, 'invalid-template', 1]);
  expect(stderr).toMatch(/^bad\.yaml:5:\d+: error: .*nowhere.*\[unknown-step\]$/m);
});

test.each([
  [['rnu'], 'Did you mean run?'],
  [['run', 'a', '-i', 'name'], 'key=value'],
  [['run', 'missing.yaml'], 'neither a file nor'],
  [['run', 'index'], 'Did you mean "index_code"?'],
  [['send', 'a', 'b', '--data', '{'], '--data takes JSON'],
  [['serve', '--port', '70000'], '65535'],
])('the wrong call %j exits with 2', async (args, cause) => {
  expect(await cli.run(...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

test('the printed command answers a gate, whatever its id and workspace', async () => {
  const file = cli.file('odd', [gate(`-it's $(a) \x1b[2J`, { prompt: 'Ship \x1b]0;x\x07\x9b?' })]);
  const waiting = await cli.run('run', file, '--workspace', 'équipe → 5%');
  await cli.share();
  expect(waiting.code).toBe(3);
  expect(waiting.stderr.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  const rejected = await cli.paste(
    offered(waiting.stderr, 'reject').replace('reject', "reject --json --reason 'not yet'"),
  );
  expect(rejected.code).toBe(0);
  expect(JSON.parse(rejected.stdout).state).toEqual({ approval_decision: { decision: 'rejected', reason: 'not yet' } });
});

test('a gate with its own schema takes any JSON that fits', async () => {
  await cli.share();
  const outputSchema = { type: 'object', required: ['id'] };
  const { value, stderr } = await cli.json('run', cli.file('form', [gate('ask', { outputKey: 'form', outputSchema })]));
  expect(offered(stderr, 'answer')).toBe(`runchart answer ${value.id} ask --data '<json>'`);
  expect(await cli.run('approve', value.id, 'ask')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('answer'),
  });
  const answered = await cli.json('answer', value.id, 'ask', '--data', '{"id":9007199254740993}');
  expect([answered.code, answered.value.state]).toEqual([0, { form: { id: '9007199254740993' } }]);
});

test('timers are sat out before it exits with 3, and the printed event fits the match', async () => {
  const file = cli.file('mixed', [
    event('deployed', 'deploy done', { match: { 'target.env': ['prod', 'stage'] } }),
    { id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs: 500 } },
    { id: 'awake', after: 'nap', script: 'echo up', outputKey: 'awake' },
  ]);
  const { code, value, stderr } = await cli.json('run', file);
  expect([code, value.status, value.state.awake]).toEqual([3, 'suspended', 'up']);
  expect((await cli.paste(offered(stderr, 'send'))).code).toBe(0);
});

test("a child's gate is offered once its sibling is done, and answering it finishes the parent", async () => {
  const call = (id, templateId) => ({ id, bodyKey: 'flow.callPipeline', outputKey: id, extras: { templateId } });
  const asks = cli.file('asks', [gate('review')]);
  const naps = cli.file('naps', [{ id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs: 700 } }]);
  const parent = cli.file('parent', [call('one', 'asks'), call('two', 'naps')]);
  const waiting = await cli.json('run', parent, '--with', asks, '--with', naps);
  expect(waiting.code).toBe(3);
  expect(waiting.value.steps.map(({ status }) => status)).toEqual(['completed', 'suspended', 'completed']);
  expect(waiting.stderr).toContain('one › review waits for an answer');

  const done = await cli.paste(`${offered(waiting.stderr, 'approve')} --json`);
  expect([done.code, JSON.parse(done.stdout)]).toMatchObject([0, { id: waiting.value.id, status: 'completed' }]);
});

test('Ctrl-C leaves the run to be resumed, and other commands do not move it', async () => {
  const running = cli.start([
    'run',
    cli.file('slow', [{ id: 'work', script: `${untilFile('go')}; echo ok`, outputKey: 'out' }]),
  ]);
  const id = await running.prints(runId);
  await running.prints(/▸ work/);
  running.child.kill('SIGINT');
  const stopped = await running.ended;
  expect(stopped.code).toBe(130);

  cli.touch('go');
  expect((await cli.run('run', cli.file('other', [{ id: 'a', script: 'true' }]))).code).toBe(0);
  expect((await cli.json('show', id)).value.status).toBe('running');
  expect(await cli.paste(offered(stopped.stderr, 'resume'))).toMatchObject({ code: 0, stdout: 'out: ok\n' });
});
