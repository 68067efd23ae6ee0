import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Job, Reply } from './worker.ts';

/** Starting a thread and compiling its queries costs more than a run with few changes, so an idle one is kept a while. */
const idleMs = 5 * 60_000;

/** Manages one engine's parsing threads, which start when they are first needed. */
export class Parsers {
  readonly size = Math.min(availableParallelism(), 4);
  readonly #idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  readonly #waiting: (() => void)[] = [];
  #busy = 0;

  async parse(job: Job, signal: AbortSignal): Promise<Reply> {
    if (this.#busy < this.size) this.#busy++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      signal.throwIfAborted();
      return await this.#ask(job, signal);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#busy--;
    }
  }

  async close(): Promise<void> {
    while (this.#idle.length > 0) await this.#takeIdle()?.terminate();
  }

  async #ask(job: Job, signal: AbortSignal): Promise<Reply> {
    const worker = this.#takeIdle() ?? startWorker();
    let reply: Reply | undefined;
    try {
      worker.ref();
      worker.postMessage(job);
      [reply] = (await once(worker, 'message', { signal })) as [Reply];
      return reply;
    } finally {
      // After a failure, the thread's WebAssembly memory cannot be trusted.
      if (reply && 'parsed' in reply) this.#keep(worker);
      else await worker.terminate();
    }
  }

  #keep(worker: Worker): void {
    worker.unref();
    // Threads are taken from the end, so the one whose time is up is the first.
    const timer = setTimeout(() => this.#idle.shift()?.worker.terminate(), idleMs).unref();
    this.#idle.push({ worker, timer });
  }

  #takeIdle(): Worker | undefined {
    const idle = this.#idle.pop();
    clearTimeout(idle?.timer);
    return idle?.worker;
  }
}

function startWorker(): Worker {
  // The flags of a program that embeds the engine, such as `--input-type`, may not suit a thread.
  const execArgv: string[] = [];
  if (!import.meta.url.endsWith('.ts')) return new Worker(new URL('worker.js', import.meta.url), { execArgv });
  // Run from its sources, as in tests, a thread needs a TypeScript loader of its own.
  const source = JSON.stringify(new URL('worker.ts', import.meta.url));
  const tsx = JSON.stringify(import.meta.resolve('tsx/esm/api'));
  const loader = `import(${tsx}).then(({ tsImport }) => tsImport(${source}, ${source}))`;
  return new Worker(loader, { eval: true, execArgv });
}
