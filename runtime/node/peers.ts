import { setTimeout as sleep } from 'node:timers/promises';
import { notify } from '../../db/nodes.ts';
import type { Node } from './node.ts';
import { SingleFlight } from './single-flight.ts';

interface Notice {
  from: string;
  /** Runs that have changed. */
  changed: string[];
  /** There may be something for another node to do. */
  work: boolean;
}

const channel = 'runchart';
// A payload has room for 8,000 bytes.
const idsPerNotice = 190;
const pauseMs = 5;

/**
 * Tells the other nodes when to look, through NOTIFY. That is only for speed: the poll finds all the same things.
 * It stays out of the commit statement, because PostgreSQL commits notifying transactions one at a time.
 */
export class Peers {
  /** Whether any other node is alive. */
  present = false;
  readonly #node: Node;
  readonly #changed = new Set<string>();
  readonly #sending = new SingleFlight(() => this.#send());
  #work = false;

  constructor(node: Node) {
    this.#node = node;
  }

  async join(): Promise<void> {
    const { database, sweeper } = this.#node;
    await database.listen(
      channel,
      (payload) => this.#receive(payload),
      () => sweeper.sweep(),
    );
    // Any notice tells the others that they are not alone.
    this.announceWork();
  }

  async leave(): Promise<void> {
    this.announceWork();
    this.present = false;
    await this.#sending.drained();
  }

  announceChange(runId: string): void {
    if (!this.present) return;
    this.#changed.add(runId);
    if (this.#changed.size === 1) this.#sending.request().catch(this.#node.warn);
  }

  announceWork(): void {
    if (!this.present || this.#work) return;
    this.#work = true;
    this.#sending.request().catch(this.#node.warn);
  }

  async #send(): Promise<void> {
    const changed = [...this.#changed];
    const work = this.#work;
    this.#changed.clear();
    this.#work = false;
    do {
      const notice: Notice = { from: this.#node.lease.id, changed: changed.splice(0, idsPerNotice), work };
      await notify(this.#node.database, channel, JSON.stringify(notice));
    } while (changed.length > 0);
    await sleep(pauseMs);
  }

  #receive(payload: string): void {
    const { lease, watchers, sweeper, warn } = this.#node;
    try {
      const notice: Notice = JSON.parse(payload);
      if (notice.from === lease.id) return;
      this.present = true;
      for (const id of notice.changed) watchers.changed(id);
      if (notice.work) sweeper.sweep();
    } catch (error) {
      warn(error);
    }
  }
}
