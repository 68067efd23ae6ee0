import type { Database } from '../../db/database.ts';
import { admitQueued } from '../../db/queue.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { SingleFlight } from '../single-flight.ts';

interface QueuesParts {
  database: Database;
  lifecycle: Lifecycle;
  /** Called when runs have left a queue, and now need a node. */
  onAdmitted(): void;
}

/** Lets queued runs go ahead as their templates' `maxParallelRuns` allows. */
export class Queues {
  readonly #parts: QueuesParts;
  readonly #admissions = new Map<string, SingleFlight>();

  constructor(parts: QueuesParts) {
    this.#parts = parts;
  }

  /** It never rejects: the runs are safely queued, and the poll tries again. */
  async admit(workspace: string, templateId: string): Promise<void> {
    if (this.#parts.lifecycle.closing) return;
    const key = `${workspace}\n${templateId}`;
    const admission = this.#admissions.get(key) ?? new SingleFlight(() => this.#admit(workspace, templateId));
    this.#admissions.set(key, admission);
    await admission.request().catch(this.#parts.lifecycle.warn);
  }

  async drained(): Promise<void> {
    await Promise.all([...this.#admissions.values()].map((admission) => admission.drained()));
  }

  async #admit(workspace: string, templateId: string): Promise<void> {
    const { database, onAdmitted } = this.#parts;
    const admitted = await database.transaction((orm) => admitQueued(orm, workspace, templateId));
    if (admitted.length > 0) onAdmitted();
  }
}
