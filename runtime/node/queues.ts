import { admitQueued } from '../../db/queue.ts';
import type { Node } from './node.ts';
import { SingleFlight } from './single-flight.ts';

/** Lets queued runs go ahead as their templates' `maxParallelRuns` allows. */
export class Queues {
  readonly #node: Node;
  readonly #admissions = new Map<string, SingleFlight>();

  constructor(node: Node) {
    this.#node = node;
  }

  /** It never rejects: the runs are safely queued, and the poll tries again. */
  async admit(workspace: string, templateId: string): Promise<void> {
    if (this.#node.closing) return;
    const key = `${workspace}\n${templateId}`;
    const admission = this.#admissions.get(key) ?? new SingleFlight(() => this.#admit(workspace, templateId));
    this.#admissions.set(key, admission);
    await admission.request().catch(this.#node.warn);
  }

  async drained(): Promise<void> {
    await Promise.all([...this.#admissions.values()].map((admission) => admission.drained()));
  }

  async #admit(workspace: string, templateId: string): Promise<void> {
    const { database, sweeper, peers } = this.#node;
    const admitted = await database.transaction((orm) => admitQueued(orm, workspace, templateId));
    if (admitted.length === 0) return;
    sweeper.sweep();
    peers.announceWork();
  }
}
