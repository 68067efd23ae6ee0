import { statSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { stopGroup } from './process-group.ts';
import { watchGroup } from './watchdog.ts';

export interface ProcessRequest {
  program: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string>;
  /**
   * All of stdin, or a function that is given the stream. Either comes once the watchdog knows of the process, and the
   * program need not read it.
   */
  input: string | ((stdin: Writable) => void);
  signal: AbortSignal;
  /** Throwing from here stops the program, as an abort does. */
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
}

/** One of the two is null. */
export interface ProcessEnd {
  exitCode: number | null;
  killedBy: NodeJS.Signals | null;
}

/** How long a filter such as `exec > >(tee log)` gets to pass on the last output of a program that has ended. */
const lingerMs = 500;

let loading: Promise<typeof import('execa')> | undefined;

/**
 * Runs a program in a process group of its own, which is stopped when the program ends, when `signal` aborts and when
 * this process dies. After an abort it rejects with the signal's reason, once the group is gone.
 */
export async function runProcess(request: ProcessRequest): Promise<ProcessEnd> {
  const { program, args, cwd, env, signal } = request;
  loading ??= import('execa');
  const { execa } = await loading;
  signal.throwIfAborted();
  // `cleanup` would install signal handlers, and those belong to the program that embeds the engine.
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const group = child.pid;
  if (group === undefined) throw startFailure(request, await child);

  const release = watchGroup(group, execa);
  let stopping: { reason: unknown; done: Promise<void> } | undefined;
  const stop = (reason: unknown): void => {
    stopping ??= { reason, done: stopGroup(group, { ref: true }).then(release) };
  };
  const onAbort = (): void => stop(signal.reason);
  signal.addEventListener('abort', onAbort);
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      try {
        request.onOutput(text, stream);
      } catch (error) {
        stop(error);
      }
    });
  }
  child.stdin.on('error', () => {});
  if (typeof request.input === 'string') child.stdin.end(request.input);
  else request.input(child.stdin);

  // execa's promise also waits for the streams to end, which a process in the background can put off for ever.
  const end = await new Promise<ProcessEnd>((resolve) => {
    child.once('exit', (exitCode, killedBy) => resolve({ exitCode, killedBy }));
  });
  if (!(await settlesWithin(child, lingerMs))) {
    // A busy event loop reaches the timer before it has read what is waiting in the pipes.
    await nextTurn();
    for (const stream of child.stdio) stream?.destroy();
  }

  signal.removeEventListener('abort', onAbort);
  if (stopping) {
    await stopping.done;
    throw stopping.reason;
  }
  // Whatever the program left behind need not hold up its caller.
  void stopGroup(group, { ref: false }).then(release);
  return end;
}

function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settled = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

function startFailure({ program, cwd }: ProcessRequest, cause: { code?: string; originalMessage?: string }): Error {
  const failure = (reason: string): Error => new Error(`Could not start ${program}: ${reason}`, { cause });
  if (cause.code === 'E2BIG') return failure("its environment or arguments are over the system's limit (128 KiB each)");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return failure(`there is no folder ${cwd}`);
  return failure(cause.code === 'ENOENT' ? 'it is not on the PATH' : String(cause.originalMessage));
}
