import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/index.ts';
import { event, gate, runId, untilFile, useCli } from './cli.ts';

const cli = useCli();
const modeOf = (name) => statSync(join(cli.home, name)).mode & 0o777;

async function serve(env = {}) {
  const server = cli.start(['serve', '--port', '0'], env);
  const url = await server.prints(/Listening on (\S+)\n/);
  const token = env.RUNCHART_TOKEN ?? readFileSync(join(cli.home, 'admin-token'), 'utf8').trim();
  const call = async (path, body) => {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/v1${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    return response.json();
  };
  return { ...server, url, token, call };
}

test('a server that is killed while a run waits resumes it on an HTTP event', async () => {
  const first = await serve();
  const file = cli.file('deploy', [
    { id: 'build', script: 'echo built >> builds' },
    { ...event('wait', 'deployed'), after: 'build' },
    { id: 'tell', after: 'wait', script: 'echo "$(cat builds) for {{data.env}}"', outputKey: 'told' },
  ]);
  const { code, value: run } = await cli.json('run', file);
  expect([code, modeOf('admin-token'), modeOf('holder.json')]).toEqual([3, 0o600, 0o600]);
  first.child.kill('SIGKILL');
  await first.ended;

  const second = await serve();
  expect(second.token).toBe(first.token);
  await second.call(`/runs/${run.id}/events`, { type: 'deployed', data: { env: 'prod' } });
  await until(async () => (await second.call(`/runs/${run.id}`)).status === 'completed');
  expect((await second.call(`/runs/${run.id}`)).state.told).toBe('built for prod');

  second.child.kill('SIGTERM');
  const closed = await second.ended;
  expect([closed.code, existsSync(join(cli.home, 'holder.json'))]).toEqual([0, false]);
  expect(
    closed.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).msg),
  ).toContain('Listening');
  expect(closed.stdout).toContain(`${second.url}/#token=${first.token}\n`);
  expect(closed.stderr).not.toContain(first.token);
});

test('RUNCHART_URL sends commands to a server, and a second server is refused', async () => {
  const server = await serve({ RUNCHART_TOKEN: 'chosen' });
  expect(await server.prints(/The console is at (\S+)\n/)).toBe(`${server.url}/`);
  const env = { RUNCHART_URL: server.url, RUNCHART_TOKEN: 'chosen', RUNCHART_HOME: join(cli.cwd, 'unused') };
  const remote = (args, more) => cli.start(args, { ...env, ...more }).ended;

  const { id } = JSON.parse((await remote(['run', cli.file('ask', [gate('..')]), '--json'])).stdout);
  expect(await remote(['runs'], { RUNCHART_TOKEN: 'other' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('token'),
  });
  expect((await remote(['approve', id, '..'])).code).toBe(0);
  expect(existsSync(env.RUNCHART_HOME)).toBe(false);
  expect(await cli.run('serve', '--port', '0')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`pid ${server.child.pid}`),
  });
});

test('while a run holds the database, other commands follow its log and cancel it', async () => {
  const running = cli.start([
    'run',
    cli.file('long', [{ id: 'work', script: `printf 'a\\033[1m'; ${untilFile('never')}` }]),
  ]);
  const id = await running.prints(runId);
  const reader = cli.start(['logs', id, '--follow', '--step', 'work']);
  await reader.prints(/1m/);
  expect((await cli.run('cancel', id)).code).toBe(0);
  expect((await running.ended).code).toBe(1);
  expect(await reader.ended).toMatchObject({ code: 0, stdout: 'a\x1b[1m' });
});

test.each(['exits', 'is killed'])('when the holder %s, a command that went through it takes over', async (how) => {
  const holder = cli.start(['run', cli.file('holder', [{ id: 'hold', script: untilFile('release') }])]);
  await holder.prints(runId);
  const steps = [
    { id: 'once', script: 'echo x >> count' },
    { id: 'work', after: 'once', script: `${untilFile('go')}; cat count`, outputKey: 'count' },
  ];
  const guest = cli.start(['run', cli.file('guest', steps)]);
  await guest.prints(/▸ work/);
  if (how === 'exits') cli.touch('release');
  else holder.child.kill('SIGKILL');
  await holder.ended;
  cli.touch('go');
  expect(await guest.ended).toMatchObject({ code: 0, stdout: 'count: x\n' });
});

test('commands that start together all finish, each with one run', async () => {
  const file = cli.file('together', [{ id: 'echo', script: 'echo {{n}}', outputKey: 'out' }]);
  const results = await Promise.all([1, 2, 3].map((n) => cli.run('run', file, '-i', `n=${n}`)));
  expect(results).toMatchObject([1, 2, 3].map((n) => ({ code: 0, stdout: `out: ${n}\n` })));
  expect((await cli.json('runs', '--template', 'together')).value.items).toHaveLength(3);
});
