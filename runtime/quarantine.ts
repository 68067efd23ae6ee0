import type { Database } from '../db/database.ts';
import { clearSuspects, deleteOldSuspects, markSuspects, type Suspect } from '../db/suspects.ts';
import type { Lifecycle } from './lifecycle.ts';

/** Work is given up once this many nodes have died while it was marked. */
const maxDeaths = 3;

interface QuarantineParts {
  database: Database;
  lifecycle: Lifecycle;
  nodeId: string;
}

export interface StoredWork<Item> {
  /** Does the work of these items, and gives whether any of it got done. */
  perform(items: Item[]): Promise<boolean>;
  setAside(item: Item, reason: string): Promise<void>;
}

interface WatchedCall {
  suspect: Suspect;
  watchMs: number;
  /** This is aborted when the call's result is committed, or the call was stopped. */
  over: AbortSignal;
  admit(mayRun: boolean): void;
}

/**
 * Finds the work that kills nodes, without blaming what only ran beside it. A node marks suspect work in the database
 * before it begins, and clears the mark afterwards, so a mark that a dead node has left counts against its work. Only
 * what an earlier node has left undone is suspect, so other work pays for no mark.
 */
export class Quarantine {
  readonly #parts: QuarantineParts;
  /** Stored work is done one batch at a time, in this chain. */
  #batches: Promise<unknown> = Promise.resolve();
  readonly #calls: WatchedCall[] = [];
  #watching: Promise<void> | undefined;
  #watch: { cutShort: AbortController; ended: Promise<void> } | undefined;

  constructor(parts: QuarantineParts) {
    this.#parts = parts;
  }

  /** Forgets the marks of work that was finished without them, long ago. */
  async prune(): Promise<void> {
    await deleteOldSuspects(this.#parts.database);
  }

  /**
   * Performs work that was stored before this node started, or that a dead node held. Items that no node has died on
   * go together, and the others one at a time. An item that a living node has marked is left to that node.
   */
  perform<Item extends Suspect>(items: readonly Item[], work: StoredWork<Item>): Promise<boolean> {
    if (items.length === 0) return Promise.resolve(false);
    const done = this.#batches.then(async () => {
      // Timers and mail must not wait for a watched call, so its watch ends early and without a verdict.
      this.#watch?.cutShort.abort();
      await this.#watch?.ended;
      return this.#performBatch(items, work);
    });
    this.#batches = done.catch(() => {});
    return done;
  }

  /**
   * Resolves when a call that has been interrupted repeatedly may begin, or with false if it is what kills the nodes.
   * For `watchMs`, or until `over` is aborted, no other such call begins, and the node's death counts against this one.
   */
  async admitCall(suspect: Suspect, watchMs: number, over: AbortSignal): Promise<boolean> {
    const deaths = await this.#mark([suspect], 0).catch(this.#parts.lifecycle.warn);
    return new Promise((admit) => {
      // A call that a node has died on goes first, so that the others are not run and interrupted before it.
      if (deaths?.get(suspect)) this.#calls.unshift({ suspect, watchMs, over, admit });
      else this.#calls.push({ suspect, watchMs, over, admit });
      this.#watching ??= this.#watchCalls();
    });
  }

  async drained(): Promise<void> {
    await Promise.all([this.#batches, this.#watching]);
  }

  async #performBatch<Item extends Suspect>(items: readonly Item[], work: StoredWork<Item>): Promise<boolean> {
    const deaths = await this.#mark(items, 1);
    const unblamed = items.filter((item) => deaths.get(item) === 0);
    let progressed = unblamed.length > 0 && (await this.#clearAfter(unblamed, work.perform(unblamed)));
    for (const item of items.filter((each) => deaths.get(each))) {
      if (this.#parts.lifecycle.closing) break;
      if ((deaths.get(item) ?? 0) >= maxDeaths) {
        await work.setAside(item, `It was set aside, because ${maxDeaths} nodes in a row died while they handled it`);
        await clearSuspects(this.#parts.database, [item]);
        progressed = true;
      } else if ((await this.#mark([item], maxDeaths)).has(item)) {
        progressed = (await this.#clearAfter([item], work.perform([item]))) || progressed;
      }
    }
    return progressed;
  }

  async #watchCalls(): Promise<void> {
    do {
      for (let batches: unknown; batches !== this.#batches; await batches) batches = this.#batches;
      const call = this.#calls.shift() as WatchedCall;
      const cutShort = new AbortController();
      this.#watch = { cutShort, ended: this.#watchCall(call, cutShort).catch(this.#parts.lifecycle.warn) };
      await this.#watch.ended;
      // If the mark could not be written, the call goes ahead without one.
      call.admit(true);
    } while (this.#calls.length > 0);
    this.#watch = undefined;
    this.#watching = undefined;
  }

  async #watchCall({ suspect, watchMs, over, admit }: WatchedCall, cutShort: AbortController): Promise<void> {
    if (over.aborted) return clearSuspects(this.#parts.database, [suspect]);
    const ended = new Promise((resolve) => cutShort.signal.addEventListener('abort', resolve));
    over.addEventListener('abort', () => cutShort.abort());
    const deaths = (await this.#mark([suspect], maxDeaths)).get(suspect) ?? 0;
    admit(deaths < maxDeaths);
    let hasLasted = false;
    const timer = setTimeout(() => {
      hasLasted = true;
      cutShort.abort();
    }, watchMs);
    await ended;
    clearTimeout(timer);
    // A watch that was cut short has proved nothing, so it removes the mark and keeps the count of deaths.
    if (hasLasted || over.aborted) await clearSuspects(this.#parts.database, [suspect]);
    else await this.#mark([suspect], 0);
  }

  #mark<Item extends Suspect>(items: readonly Item[], belowDeaths: number): Promise<Map<Item, number>> {
    return markSuspects(this.#parts.database, items, this.#parts.nodeId, belowDeaths);
  }

  #clearAfter<Result>(items: readonly Suspect[], work: Promise<Result>): Promise<Result> {
    return work.finally(() => clearSuspects(this.#parts.database, items));
  }
}
