import { randomUUID } from 'node:crypto';
import type { Database } from '../../db/database.ts';
import { type Renewal, removeAllNodes, removeNode, renewLease } from '../../db/nodes.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';

const centuryMs = 100 * 365 * 24 * 3600 * 1000;
const minRenewalTimeoutMs = 1000;

interface LeaseParts {
  database: Database;
  settings: Pick<Settings, 'leaseMs' | 'logger'>;
  lifecycle: Lifecycle;
  /** `sentAt` is when the renewal was sent, on the monotonic clock. */
  onRenewed(renewal: Renewal, sentAt: number): void;
  /** Called when a renewal has come too late, so that other nodes may have taken this one's runs. */
  onLapsed(): void;
}

/**
 * This node's right to execute the bodies of the runs that it owns.
 *
 * The check of a run's version keeps out a stale node's writes, but cannot stop its bodies from starting.
 * So a body starts only in the `term` in which its run was last committed. The lease has not lapsed within a term, so
 * no other node can have taken the run.
 */
export class Lease {
  readonly id = randomUUID();
  /** The term rises each time that the lease lapses. */
  term = 0;
  readonly #parts: LeaseParts;
  readonly #lengthMs: number;
  readonly #renewal = new SingleFlight(() => this.#renew());
  #validUntil = 0;
  #graceUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: LeaseParts) {
    this.#parts = parts;
    // A quarter of `leaseMs` is left for another node to notice.
    this.#lengthMs = parts.database.exclusive ? centuryMs : parts.settings.leaseMs * 0.75;
  }

  async acquire(): Promise<void> {
    const { database, settings, lifecycle } = this.#parts;
    // Any earlier node of the embedded database is dead, since this process has its lock.
    if (database.exclusive) await removeAllNodes(database.orm);
    await this.#renewal.request();
    if (!database.exclusive)
      this.#timer = setInterval(() => this.#renewal.request().catch(lifecycle.warn), settings.leaseMs / 5);
  }

  holds(term: number): boolean {
    return term === this.term && performance.now() < this.#validUntil;
  }

  /** If this node's lease has lapsed, the database may have been down. Other nodes then get time to renew theirs. */
  get inGracePeriod(): boolean {
    return performance.now() < this.#graceUntil || !this.holds(this.term);
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewal.drained();
    await removeNode(this.#parts.database.orm, this.id).catch(this.#parts.lifecycle.warn);
  }

  async #renew(): Promise<void> {
    const { database, settings, onRenewed, onLapsed } = this.#parts;
    const sentAt = performance.now();
    // A renewal whose connection hangs is given up while there is still time for another to keep the lease.
    const timeoutMs = Math.max(Math.ceil(settings.leaseMs * 0.4), minRenewalTimeoutMs);
    onRenewed(await renewLease(database, this.id, this.#lengthMs, timeoutMs), sentAt);
    const lapsed = this.#validUntil > 0 && performance.now() >= this.#validUntil;
    this.#validUntil = sentAt + this.#lengthMs;
    if (!lapsed) return;
    settings.logger.warn({ node: this.id }, 'the lease lapsed; confirming which runs this node still owns');
    this.term++;
    this.#graceUntil = performance.now() + settings.leaseMs / 2;
    onLapsed();
  }
}
