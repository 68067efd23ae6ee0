// Starts Temporal, a server and workers as processes. The chaos tool and the benchmark use it too, so it needs no Vitest.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort } from '../sign-in/nginx.ts';
import { until } from '../support/until.ts';

export const main = fileURLToPath(new URL('../../dist/api/cli/main.js', import.meta.url));
export const noTemporal = "temporal is not on the PATH. conda-forge's package is called temporalio-cli.";

export function findTemporal(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, 'temporal')).find(existsSync);
}

export class Program {
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;
  output = '';
  hasExited = false;

  constructor(command: string, args: string[], cwd: string, env: Record<string, string> = {}) {
    mkdirSync(cwd, { recursive: true });
    this.child = spawn(command, args, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.output = (this.output + text).slice(-200_000);
      });
    }
    this.exited = once(this.child, 'close').then(([code]) => {
      this.hasExited = true;
      return code;
    });
  }

  /** Waits for this in the output, and gives its first group. */
  async prints(pattern: RegExp, timeoutMs = 100_000): Promise<string> {
    await until(() => pattern.test(this.output) || this.hasExited, { timeoutMs }).catch(() => {});
    const found = this.output.match(pattern);
    if (!found) throw new Error(`${pattern} is not in:\n${this.output}`);
    return found[1] ?? found[0];
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}

export interface TemporalServer {
  address: string;
  pid(): number;
  start(): Promise<void>;
  kill(): Promise<unknown>;
}

/** Without `isDurable`, Temporal forgets all of its activities when it is killed. */
export async function startTemporal(folder: string, { isDurable = false } = {}): Promise<TemporalServer> {
  const port = await freePort();
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port)];
  // Only the process is killed, so its data need not reach the disk.
  if (isDurable) args.push('--db-filename', join(folder, 'temporal.db'), '--sqlite-pragma', 'synchronous=off');
  let program: Program;
  const start = async (triesLeft = 3) => {
    program = new Program(findTemporal(), args, folder);
    await program.prints(/Server: +\S+:\d+/, 200_000).catch(async (error) => {
      await program.kill();
      // On a busy machine, Temporal gives up on its own services as they start.
      if (triesLeft === 1 || !program.output.includes('deadline exceeded')) throw error;
      await start(triesLeft - 1);
    });
  };
  await start();
  return { address: `127.0.0.1:${port}`, pid: () => program.child.pid, start, kill: () => program.kill() };
}

/** Starts the built command in a folder, with its home inside. */
export function runchart(folder: string, args: string[], env: Record<string, string> = {}): Program {
  return new Program(process.execPath, [main, ...args], folder, env);
}

export type WorkerProcess = Program & { id: string };

export async function startWorker(folder: string, env: Record<string, string>, args: string[]): Promise<WorkerProcess> {
  const program = runchart(folder, ['worker', ...args], env);
  return Object.assign(program, { id: await program.prints(/The worker (\S+) takes steps/) });
}
