// Searches templates for mistakes and proves their rules, without holding the event loop.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Finding } from '../../machines/check/finding.ts';
import { findingsOf, type SearchTask, unfinishedSearch } from '../../machines/check/findings.ts';
import { RunchartError } from '../../machines/errors.ts';
import { searchLimits } from '../../machines/limits.ts';
import { FairQueue } from '../fair-queue.ts';

/** Starting a thread takes longer than most searches, so a template with this many characters of JSON is first tried here. */
const maxInlineLength = 64 * 1024;
/** A search moves to a thread after this much work, which takes about a tenth of a second. */
const maxInlineWork = 100_000;

class TooMuchWork extends Error {}

/** A long search gets a thread. One thread runs at a time, and workspaces take turns. */
export class Searcher {
  readonly #waiting = new FairQueue<() => void>();
  /** This counts the requests of each workspace that have the thread or wait for it. */
  readonly #requests = new Map<string, number>();
  readonly #closing = new AbortController();
  #isSearching = false;

  /** A search that a caller has asked for is refused when too many wait, since each holds its template in memory. */
  async request(workspace: string, task: SearchTask): Promise<Finding[]> {
    const findings = searchInline(task);
    if (findings) return findings;
    const { requestsPerWorkspace, requests } = searchLimits;
    const own = this.#requests.get(workspace) ?? 0;
    if (own >= requestsPerWorkspace || this.#waiting.size >= requests) {
      const limit = `${requestsPerWorkspace} for a workspace, and ${requests} in all`;
      throw new RunchartError('busy', `Too many large templates wait to be checked. The limit is ${limit}`);
    }
    this.#requests.set(workspace, own + 1);
    try {
      return await this.#searchInTurn(workspace, task);
    } finally {
      const left = (this.#requests.get(workspace) ?? 1) - 1;
      if (left > 0) this.#requests.set(workspace, left);
      else this.#requests.delete(workspace);
    }
  }

  /** A search that the engine needs for its own work always waits for its turn. */
  async search(workspace: string, task: SearchTask): Promise<Finding[]> {
    return searchInline(task) ?? this.#searchInTurn(workspace, task);
  }

  close(): void {
    this.#closing.abort(new RunchartError('engine-closed', 'The engine was closed while it checked the template'));
  }

  async #searchInTurn(workspace: string, task: SearchTask): Promise<Finding[]> {
    if (this.#isSearching) await new Promise<void>((resolve) => this.#waiting.add(workspace, resolve));
    this.#isSearching = true;
    try {
      return await searchOnThread(task, this.#closing.signal);
    } finally {
      const next = this.#waiting.take();
      if (next) next();
      else this.#isSearching = false;
    }
  }
}

/** Returns undefined if the search is too long for this thread. */
function searchInline(task: SearchTask): Finding[] | undefined {
  if (JSON.stringify(task.definition).length > maxInlineLength) return undefined;
  let spent = 0;
  try {
    return findingsOf(task, (work) => {
      spent += work;
      if (spent > maxInlineWork) throw new TooMuchWork();
    });
  } catch (error) {
    if (error instanceof TooMuchWork) return undefined;
    throw error;
  }
}

async function searchOnThread(task: SearchTask, closing: AbortSignal): Promise<Finding[]> {
  closing.throwIfAborted();
  const thread = startThread(task);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const timer = setTimeout(abort, searchLimits.seconds * 1000);
  closing.addEventListener('abort', abort);
  try {
    return (await once(thread, 'message', { signal: stop.signal }))[0] as Finding[];
  } catch (error) {
    closing.throwIfAborted();
    const isOutOfMemory = (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
    if (!isOutOfMemory && !stop.signal.aborted) throw error;
    const limit = isOutOfMemory ? 'the memory that it may use' : `${searchLimits.seconds} seconds`;
    const remedy = 'Bring branches together with joins sooner, or move some steps into a template that this one calls.';
    return [unfinishedSearch(`The search was stopped at the limit of ${limit}, so nothing is proved. ${remedy}`)];
  } finally {
    clearTimeout(timer);
    closing.removeEventListener('abort', abort);
    await thread.on('error', () => {}).terminate();
  }
}

function startThread(workerData: SearchTask): Worker {
  // The flags of a program that embeds the engine, such as `--input-type`, may not suit a thread.
  const options = { workerData, execArgv: [], resourceLimits: { maxOldGenerationSizeMb: searchLimits.heapMb } };
  if (!import.meta.url.endsWith('.ts')) return new Worker(new URL('search-thread.js', import.meta.url), options);
  // Run from its sources, as in tests, a thread needs a TypeScript loader of its own.
  const source = JSON.stringify(new URL('search-thread.ts', import.meta.url));
  const tsx = JSON.stringify(import.meta.resolve('tsx/esm/api'));
  return new Worker(`import(${tsx}).then(({ tsImport }) => tsImport(${source}, ${source}))`, {
    ...options,
    eval: true,
  });
}
