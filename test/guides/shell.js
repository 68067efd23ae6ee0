import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** One bash serves a whole guide, so its variables, folder and background jobs last as they do in a terminal. */
export function openShell({ cwd, env, scratch }) {
  const bash = spawn('bash', ['--norc', '-o', 'pipefail'], {
    cwd,
    env,
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const replies = createInterface({ input: bash.stdout })[Symbol.asyncIterator]();
  let count = 0;

  /** The output is read on demand, because a background job goes on writing it. */
  async function run(command) {
    const file = join(scratch, `output-${count++}`);
    const quoted = `'${command.replaceAll("'", "'\\''")}'`;
    bash.stdin.write(`eval ${quoted} </dev/null >'${file}' 2>&1; echo "$? $PWD"\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`The shell ended during: ${command}`);
    const [, exitCode, folder] = value.match(/^(\d+) (.*)/);
    return { exitCode: Number(exitCode), folder, output: () => readFileSync(file, 'utf8') };
  }

  /** Stops the shell's process group, which holds its background jobs, and waits until they are gone. */
  async function close() {
    if (bash.exitCode !== null) return;
    bash.stdin.end("trap '' TERM; kill 0; wait\n");
    const timer = setTimeout(() => process.kill(-bash.pid, 'SIGKILL'), 15_000);
    await new Promise((resolve) => bash.once('exit', resolve));
    clearTimeout(timer);
  }

  return { run, close };
}
