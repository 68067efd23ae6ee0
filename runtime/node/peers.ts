import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../db/database.ts';
import { notify } from '../../db/nodes.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { SingleFlight } from '../single-flight.ts';

interface Notice {
  from: string;
  /** These are the ids of runs that have changed. */
  changed: string[];
  /** There may be something for another node to do. */
  work: boolean;
}

const channel = 'runchart';
// The payload of a NOTIFY holds at most 8,000 bytes.
const maxIdsPerNotice = 190;
const pauseMs = 5;

interface PeersParts {
  database: Database;
  lifecycle: Lifecycle;
  nodeId: string;
  /** Called when another node has changed a run. */
  onChange(runId: string): void;
  /** Called when there may be work for this node, or when notices may have been missed. */
  onWork(): void;
}

/**
 * Tells the other nodes of changes and work, through NOTIFY. That is only for speed, since the poll finds them too.
 * NOTIFY stays out of the commit statement, because PostgreSQL commits notifying transactions one at a time.
 */
export class Peers {
  /** Whether any other node is alive. */
  present = false;
  readonly #parts: PeersParts;
  readonly #changed = new Set<string>();
  readonly #sending = new SingleFlight(() => this.#send());
  #work = false;

  constructor(parts: PeersParts) {
    this.#parts = parts;
  }

  async join(): Promise<void> {
    const { database, onWork } = this.#parts;
    await database.listen(channel, (payload) => this.#receive(payload), onWork);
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
    if (this.#changed.size === 1) this.#sending.request().catch(this.#parts.lifecycle.warn);
  }

  announceWork(): void {
    if (!this.present || this.#work) return;
    this.#work = true;
    this.#sending.request().catch(this.#parts.lifecycle.warn);
  }

  async #send(): Promise<void> {
    const changed = [...this.#changed];
    const work = this.#work;
    this.#changed.clear();
    this.#work = false;
    do {
      const notice: Notice = { from: this.#parts.nodeId, changed: changed.splice(0, maxIdsPerNotice), work };
      await notify(this.#parts.database, channel, JSON.stringify(notice));
    } while (changed.length > 0);
    await sleep(pauseMs);
  }

  #receive(payload: string): void {
    const { nodeId, onChange, onWork, lifecycle } = this.#parts;
    try {
      const notice: Notice = JSON.parse(payload);
      if (notice.from === nodeId) return;
      this.present = true;
      for (const id of notice.changed) onChange(id);
      if (notice.work) onWork();
    } catch (error) {
      lifecycle.warn(error);
    }
  }
}
