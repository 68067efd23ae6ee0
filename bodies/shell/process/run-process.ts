import type { Duplex, Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ProcessTree } from './process-tree.ts';
import { type Command, type ProcessEnd, startProcess } from './start-process.ts';

export type { ProcessEnd };

export interface ProcessRequest extends Command {
  /**
   * The whole of stdin, or a function that is given the stream. Nothing is written until the watchdog has been told of
   * the process. The program does not have to read its input.
   */
  input: string | ((stdin: Writable) => void);
  /** Each function is given a further file descriptor of the program, from 3 on. Our side ends when the program does. */
  extraStreams?: readonly ((stream: Duplex) => void)[];
  signal: AbortSignal;
  /** An error that is thrown from here stops the program, as an abort does. */
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
}

/** How long a filter such as `exec > >(tee log)` gets to pass on the last output of a program that has ended. */
const outputGraceMs = 500;

/**
 * Runs a program in a session of its own. Its processes are stopped when the program ends, when `signal` aborts and
 * when this process dies. The promise settles only once they are gone. After an abort it rejects with the signal's reason.
 */
export async function runProcess(request: ProcessRequest): Promise<ProcessEnd> {
  const { input, signal } = request;
  const child = await startProcess(request, signal, request.extraStreams?.length);
  const tree = new ProcessTree(child.pid);
  let stopping: { reason: unknown; done: Promise<void> } | undefined;
  const stop = (reason: unknown): void => {
    if (stopping) return;
    stopping = { reason, done: tree.stopAll() };
    // A failure to stop is reported below, once the program has ended.
    stopping.done.catch(() => {});
  };
  const onAbort = (): void => stop(signal.reason);
  signal.addEventListener('abort', onAbort);
  if (signal.aborted) onAbort();

  const outputs = (['stdout', 'stderr'] as const).map((name) => {
    const stream = child[name].setEncoding('utf8').on('error', stop);
    return stream.on('data', (text: string) => {
      try {
        request.onOutput(text, name);
      } catch (error) {
        stop(error);
      }
    });
  });
  for (const [index, stream] of child.extraStreams.entries()) {
    request.extraStreams?.[index]?.(stream.on('error', () => {}).resume());
  }
  child.stdin.on('error', () => {});
  if (typeof input === 'string') child.stdin.end(input);
  else input(child.stdin);

  const end = await child.exited;
  child.stdin.destroy();
  for (const stream of child.extraStreams) stream.end();
  await drain([...outputs, ...child.extraStreams]);
  signal.removeEventListener('abort', onAbort);
  await (stopping?.done ?? tree.stopLeftovers());
  tree.release();
  if (stopping) throw stopping.reason;
  return end;
}

/** Reads the streams to their end, but not for long: a process in the background can hold them open for ever. */
async function drain(streams: Readable[]): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([
    Promise.allSettled(streams.map((stream) => finished(stream, { writable: false }))),
    // A busy event loop reaches the timer before it has read what is waiting in the pipes, so it gets one more turn.
    new Promise((resolve) => {
      timer = setTimeout(resolve, outputGraceMs);
    }).then(() => nextTurn()),
  ]);
  clearTimeout(timer);
  for (const stream of streams) stream.destroy();
}
