import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, statSync } from 'node:fs';
import type { Duplex, Readable, Writable } from 'node:stream';
import { messageOf } from '../../../machines/errors.ts';
import { openStdioPipes } from './pipes.ts';

export interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  /** The program's whole environment. Nothing is inherited. */
  env: Record<string, string>;
}

/** Either the program exited or a signal ended it, so one of the two fields is null. */
export interface ProcessEnd {
  exitCode: number | null;
  killedBy: NodeJS.Signals | null;
}

export interface StartedProcess {
  /** This is also the id of its session and of its process group. */
  pid: number;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** These are the program's file descriptors from 3 on. */
  extraStreams: Duplex[];
  exited: Promise<ProcessEnd>;
}

/** Starts a program in a new session, unless `signal` has aborted. */
export async function startProcess(command: Command, signal: AbortSignal, extraCount = 0): Promise<StartedProcess> {
  const { program, args, cwd, env } = command;
  const pipes = await openStdioPipes();
  try {
    signal.throwIfAborted();
    const sockets = (count: number): 'pipe'[] => Array(count).fill('pipe');
    const stdio = [...(pipes?.map(({ childEnd }) => childEnd) ?? sockets(3)), ...sockets(extraCount)];
    const child: ChildProcess = spawn(program, args, { cwd, env, detached: true, stdio });
    const { pid } = child;
    const stdin = pipes?.[0].parentEnd ?? child.stdin;
    const stdout = pipes?.[1].parentEnd ?? child.stdout;
    const stderr = pipes?.[2].parentEnd ?? child.stderr;
    if (pid === undefined || !stdin || !stdout || !stderr)
      throw await new Promise((resolve) => child.once('error', resolve));
    const exited = new Promise<ProcessEnd>((resolve) => {
      child.once('exit', (exitCode, killedBy) => resolve({ exitCode, killedBy }));
    });
    return { pid, stdin, stdout, stderr, extraStreams: child.stdio.slice(3) as Duplex[], exited };
  } catch (cause) {
    for (const { parentEnd } of pipes ?? []) parentEnd.destroy();
    signal.throwIfAborted();
    throw new Error(`Could not start ${program}: ${explainFailure(cause, cwd)}`, { cause });
  } finally {
    for (const { childEnd } of pipes ?? []) closeSync(childEnd);
  }
}

function explainFailure(error: unknown, cwd: string): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'E2BIG') return "its environment or arguments are over the system's limit (128 KiB each)";
  if (code === 'ENOTDIR' || !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    return `there is no folder ${cwd}`;
  return code === 'ENOENT' ? 'it is not on the PATH' : messageOf(error);
}
