import { randomUUID } from 'node:crypto';
import { removeAllNodes, removeNode, renewLease } from '../../db/nodes.ts';
import type { Node } from './node.ts';
import { SingleFlight } from './single-flight.ts';

const century = 100 * 365 * 24 * 3600 * 1000;

/**
 * This node's right to execute the bodies of the runs that it owns.
 *
 * The fence keeps a stale node's writes out, but not its bodies from starting. So a body starts only under a `term`
 * in which its run was committed and the lease never lapsed: no other node can have taken the run in that time.
 */
export class Lease {
  readonly id = randomUUID();
  /** Rises with each lapse. */
  term = 0;
  readonly #node: Node;
  readonly #lengthMs: number;
  readonly #renewal = new SingleFlight(() => this.#renew());
  #validUntil = 0;
  #patientUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(node: Node) {
    this.#node = node;
    // A quarter of `leaseMs` is left for another node to notice.
    this.#lengthMs = node.database.exclusive ? century : node.settings.leaseMs * 0.75;
  }

  async acquire(): Promise<void> {
    const { database, settings, warn } = this.#node;
    // Whoever had the embedded database before is dead, since this process has its lock.
    if (database.exclusive) await removeAllNodes(database.orm);
    await this.#renewal.request();
    if (!database.exclusive) this.#timer = setInterval(() => this.#renewal.request().catch(warn), settings.leaseMs / 5);
  }

  holds(term: number): boolean {
    return term === this.term && performance.now() < this.#validUntil;
  }

  /** If this node's lease has lapsed, the database may have been down. Other nodes then get time to renew theirs. */
  get inGracePeriod(): boolean {
    return performance.now() < this.#patientUntil || !this.holds(this.term);
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewal.drained();
    await removeNode(this.#node.database.orm, this.id).catch(this.#node.warn);
  }

  async #renew(): Promise<void> {
    const { database, peers, actors, settings } = this.#node;
    const sentAt = performance.now();
    peers.present = await renewLease(database, this.id, this.#lengthMs);
    const lapsed = this.#validUntil > 0 && performance.now() >= this.#validUntil;
    this.#validUntil = sentAt + this.#lengthMs;
    if (!lapsed) return;
    settings.logger.warn({ node: this.id }, 'the lease lapsed; confirming which runs this node still owns');
    this.term++;
    this.#patientUntil = performance.now() + settings.leaseMs / 2;
    actors.confirmAll();
  }
}
