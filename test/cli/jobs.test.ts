import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { sign } from '../triggers/sender.ts';
import { root, useCli } from './cli.ts';

const cli = useCli();
const example = (name) => join(root, 'docs/examples', name);
const write = (name, text) => writeFileSync(join(cli.cwd, name), text);
const git = (...args) =>
  execFileSync('git', args, { cwd: cli.cwd, env: { PATH: process.env.PATH } })
    .toString()
    .trim();

beforeEach(() => {
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  write('answer', '40\n');
  git('add', '.');
  git('commit', '--quiet', '-m', 'Add "$(an answer)"');
});

test('tag-release tags the commit that was approved, and not a later one', async () => {
  const approved = git('rev-parse', 'HEAD');
  const waiting = await cli.json('run', example('tag-release.yaml'), '-i', 'version=1.0', '-i', 'test_command=true');
  expect([waiting.code, git('tag')]).toEqual([3, '']);
  git('commit', '--quiet', '--allow-empty', '-m', 'Later');
  expect((await cli.json('approve', waiting.value.id, 'review')).value.state.tag).toBe('v1.0');
  expect(git('tag', '--format=%(*objectname) %(contents)')).toBe(`${approved} - Add "$(an answer)"`);
});

test('nightly-report has a next night, and writes its report when its webhook is called', async () => {
  write('runchart.yaml', JSON.stringify({ templates: [example('nightly-report.yaml')] }));
  const url = await cli.start(['serve', '--port', '0'], { REPORT_HOOK_SECRET: 's' }).prints(/Listening on (\S+)/);
  const { stdout } = await cli.run('templates', 'triggers', 'nightly-report');
  expect(stdout).toMatch(/schedule +on +30 2 \* \* \*, next at \d/);

  const headers = { 'X-Hub-Signature-256': sign('{}', 's') };
  const response = await fetch(url + stdout.match(/POST (\S+)/)[1], { method: 'POST', headers, body: '{}' });
  const { value } = await cli.json('resume', (await response.json()).runId);
  expect(readFileSync(join(cli.cwd, value.state.report), 'utf8')).toBe(
    '# Since 24 hours ago: 1 lines added, 0 removed\n\n- Add "$(an answer)" (Test)\n',
  );
});

test('fix-tests shows the agent each failure until the tests pass, and commits on a branch', async () => {
  const agent = 'echo $(($(cat answer) + 1)) > answer; echo "Raise it, as it $(grep -o "was 41")"';
  const harness = { type: 'command', command: ['sh', '-c', agent] };
  write(
    'runchart.yaml',
    JSON.stringify({ repos: [{ id: 'app', path: '.' }], agents: [{ id: 'a', roles: ['*'], harness }] }),
  );
  const { code, stderr } = await cli.run(
    ...['run', example('fix-tests.yaml'), '-i', 'repo=app'],
    ...['-i', 'test_command=echo was $(cat answer); grep 42 answer'],
  );
  expect(code, stderr).toBe(0);
  expect([git('show', 'fix-tests:answer'), git('log', '-1', '--format=%s', 'fix-tests')]).toEqual([
    '42',
    'Raise it, as it was 41',
  ]);
  expect(readFileSync(join(cli.cwd, 'answer'), 'utf8')).toBe('40\n');
});

test('agent-change commits what was approved on a branch of its own', async () => {
  const harness = { type: 'command', command: ['sh', '-c', `echo 42 > answer; echo '{"summary": "Raise it"}'`] };
  write(
    'runchart.yaml',
    JSON.stringify({ repos: [{ id: 'app', path: '.' }], agents: [{ id: 'a', roles: ['*'], harness }] }),
  );
  const inputs = ['repo=app', 'goal=Raise it', 'test_command=grep 42 answer'].flatMap((input) => ['-i', input]);
  const { code, value, stderr } = await cli.json('run', example('agent-change.yaml'), ...inputs);
  expect([code, stderr]).toEqual([3, expect.stringContaining('Commit this? Raise it')]);
  expect((await cli.run('approve', value.id, 'approve')).code).toBe(0);
  expect(git('show', `change-${value.id}:answer`)).toBe('42');
});
