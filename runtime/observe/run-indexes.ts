import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { streamJournal } from '../../db/history.ts';
import type { RunKey } from '../../machines/commit.ts';
import { type RunStore, requireRun } from '../run.ts';
import { RunIndex } from './run-index.ts';

const maxKept = 16;
const keptMs = 60_000;
/** Other work gets its turn after this many entries. */
const entriesPerTurn = 200;

/** Keeps the indexes of the runs that are being looked at, so that following a long run replays each entry once. */
export class RunIndexes {
  readonly #store: RunStore;
  /** The one that was asked for last is last. */
  readonly #kept = new Map<string, { index: Promise<RunIndex | undefined>; expiry: NodeJS.Timeout }>();

  constructor(store: RunStore) {
    this.#store = store;
  }

  /** Gives the index as of the run's latest commit. The caller must check that the run has not been deleted. */
  async of(key: RunKey): Promise<Pick<RunIndex, 'attempts' | 'items'>> {
    const name = `${key.id} ${key.workspace}`;
    const index = Promise.resolve(this.#kept.get(name)?.index).then((each) => this.#catchUp(key, each));
    this.#drop(name);
    this.#kept.set(name, { index, expiry: setTimeout(() => this.#drop(name), keptMs).unref() });
    for (const oldest of [...this.#kept.keys()].slice(0, -maxKept)) this.#drop(oldest);
    index.catch(() => this.#drop(name));
    return (await index) ?? { attempts: [], items: new Map() };
  }

  /** A run that was set aside has no index, because replaying its journal could kill this node too. */
  async #create(key: RunKey): Promise<RunIndex | undefined> {
    const { identity, snapshot, isUnread } = await requireRun(this.#store, key);
    return isUnread ? undefined : new RunIndex(identity.template.chart, snapshot.context.input);
  }

  async #catchUp(key: RunKey, kept: RunIndex | undefined): Promise<RunIndex | undefined> {
    const index = kept ?? (await this.#create(key));
    if (!index) return undefined;
    for await (const entry of streamJournal(this.#store.database.orm, key, { after: index.seq })) {
      index.add(entry);
      if (entry.seq % entriesPerTurn === 0) await yieldToEventLoop();
    }
    return index;
  }

  #drop(name: string): void {
    clearTimeout(this.#kept.get(name)?.expiry);
    this.#kept.delete(name);
  }
}
