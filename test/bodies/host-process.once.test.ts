import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type ProcessRequest, runProcess } from '../../bodies/shell/process/run-process.ts';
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

test('the watchdog also stops other process groups, and descendants in other sessions', async () => {
  const { host, printed } = startHost(`
    trap '' TERM; orphan=$(set -m; sleep 300 >/dev/null & echo $!)
    setsid bash -c 'sleep 300 & echo $0 $$ $!; wait' $orphan; true`);
  const pids: number[] = (await printed).text.split(' ').map(Number);
  expect(pids.map(isAlive)).toEqual([true, true, true]);
  host.kill('SIGKILL');
  await until(() => !pids.some(isAlive), { timeoutMs: 10_000 });
});

test.runIf(process.getuid?.() === 0)('programs still start after the process has dropped root', () => {
  const program = `
    import { runProcess } from ${JSON.stringify(built)};
    const run = () => runProcess({
      program: 'bash', args: ['--norc', '-c', 'id -u >/dev/stdout'], cwd: '/', env: { PATH: process.env.PATH },
      input: '', signal: new AbortController().signal, onOutput: (text) => process.stdout.write(text),
    });
    await run();
    process.setgid(65534);
    process.setuid(65534);
    await run();`;
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program]).toString()).toBe('0\n65534\n');
});

describe('a program, such as an agent', () => {
  const run = (script: string, more: Partial<ProcessRequest>) =>
    runProcess({
      ...{ program: 'bash', args: ['--norc', '-c', script], cwd: '/', env: { PATH: `${process.env.PATH}` } },
      ...{ input: '', signal: new AbortController().signal, onOutput() {}, ...more },
    });

  test('can open its input by name, even after all of it was written', async () => {
    let output = '';
    await run('read -r first; cat >/dev/null; cat /dev/stdin; echo $first', {
      input: 'a\n',
      onOutput: (text) => {
        output += text;
      },
    });
    await run('cat /dev/stdin', {
      input: 'b',
      onOutput: (text) => {
        output += text;
      },
    });
    expect(output).toBe('a\nb');
  });

  test('is reported as stopped only when its last process is gone', async () => {
    const stop = new AbortController();
    let pid = 0;
    const running = run(`set -m; bash -c 'trap "" TERM; echo $$; exec sleep 300 &>/dev/null' & wait`, {
      signal: stop.signal,
      onOutput(text) {
        pid ||= Number(text);
        stop.abort(new Error('enough'));
      },
    });
    await expect(running).rejects.toThrow('enough');
    expect(pid).toBeGreaterThan(0);
    expect(isAlive(pid)).toBe(false);
  });
});
