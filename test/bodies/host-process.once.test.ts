import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/until.ts';
import { isAlive } from './processes.ts';

const built = new URL('../../dist/bodies/shell/process/run-process.js', import.meta.url);

/** A Node program that runs this script and passes its output on, with a count of its own signal handlers. */
function startHost(script: string) {
  const program = `
    import { runProcess } from ${JSON.stringify(built)};
    const handlers = () => process.eventNames().filter((name) => /^SIG/.test(name)).length;
    await runProcess({
      program: 'bash', args: ['--norc', '-c', ${JSON.stringify(script)}], cwd: '/', env: { PATH: process.env.PATH },
      input: 'x'.repeat(2 ** 20), signal: new AbortController().signal,
      onOutput: (text) => console.log(JSON.stringify({ text, handlers: handlers() })),
    });`;
  const host = spawn(process.execPath, ['--input-type=module', '-e', program], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void host.kill('SIGKILL'));
  return { host, printed: once(host.stdout, 'data').then(([line]) => JSON.parse(line)) };
}

test('no process of a step survives kill -9 of the engine', async () => {
  const { host, printed } = startHost("trap '' TERM; sleep 300 & echo $$ $!; wait");
  const pids: number[] = (await printed).text.split(' ').map(Number);
  expect(pids.map(isAlive)).toEqual([true, true]);
  host.kill('SIGKILL');
  await until(() => !pids.some(isAlive), { timeoutMs: 10_000 });
});

test('running a program that ignores stdin installs no signal handler, and leaves Node free to exit', async () => {
  const { host, printed } = startHost('sleep 300 & echo hi');
  const closed = once(host, 'close');
  expect(await printed).toEqual({ text: 'hi\n', handlers: 0 });
  expect(await closed).toEqual([0, null]);
});
