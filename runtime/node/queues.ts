import { type ConcurrencyKey, findUnsettledKeys } from '../../db/concurrency-keys.ts';
import { type Database, isUniqueViolation } from '../../db/database.ts';
import { admitQueued, findQueues } from '../../db/queue.ts';
import type { RunKey } from '../../machines/commit.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { SingleFlight } from '../single-flight.ts';
import { settleKey } from './settle-key.ts';

interface QueuesParts {
  database: Database;
  lifecycle: Lifecycle;
  /** Called when runs have left a queue, and now need a node. */
  onAdmitted(): void;
  /** Called for a run that has a new signal in its inbox. */
  onSignalled(run: RunKey): void;
}

/**
 * Lets queued runs go ahead. A run first gets its concurrency key, if it has one, and then a place under its template's
 * `maxParallelRuns`. `admit` and `settleKey` never reject: the runs are safely queued, and the poll tries again.
 */
export class Queues {
  readonly #parts: QueuesParts;
  /** A job is here, under the name of its template or key, while it has requests. */
  readonly #jobs = new Map<string, { job: SingleFlight; requests: number }>();
  /** For each key whose holder has just ended on this node, this resolves once its stopped bodies have returned. */
  readonly #exits = new Map<string, Promise<unknown>>();

  constructor(parts: QueuesParts) {
    this.#parts = parts;
  }

  admit(workspace: string, templateId: string): Promise<void> {
    return this.#request(`queue\n${workspace}\n${templateId}`, async () => {
      const { database, onAdmitted } = this.#parts;
      const admitted = await database.transaction((orm) => admitQueued(orm, workspace, templateId));
      if (admitted.length > 0) onAdmitted();
    });
  }

  /** Call this when a run with the key is new or has ended. This node passes the key on only after `exited`. */
  settleKey(key: ConcurrencyKey, exited?: Promise<unknown>): Promise<void> {
    const name = `key\n${key.workspace}\n${key.key}`;
    if (exited) this.#exits.set(name, exited);
    return this.#request(name, async () => {
      const exit = this.#exits.get(name);
      this.#exits.delete(name);
      await exit;
      await this.#settle(key);
    });
  }

  /** Does what a crash between two transactions has left undone. */
  async poll(): Promise<void> {
    const { database } = this.#parts;
    for (const key of await findUnsettledKeys(database)) await this.settleKey(key);
    for (const { workspace, templateId } of await findQueues(database)) await this.admit(workspace, templateId);
  }

  async drained(): Promise<void> {
    await Promise.all([...this.#jobs.values()].map(({ job }) => job.drained()));
  }

  async #settle(key: ConcurrencyKey): Promise<void> {
    const { database, onSignalled } = this.#parts;
    const { workspace } = key;
    try {
      const { newHolder, signalled } = await database.transaction((orm) => settleKey(orm, key));
      for (const id of signalled) onSignalled({ workspace, id });
      if (newHolder) await this.admit(workspace, newHolder.templateId);
    } catch (error) {
      // A retry, a fork or a start under `skip` takes a free key without the lock, and one of them has just done so.
      if (!isUniqueViolation(error)) throw error;
      await this.#settle(key);
    }
  }

  async #request(name: string, work: () => Promise<void>): Promise<void> {
    const { lifecycle } = this.#parts;
    if (lifecycle.closing) return;
    const entry = this.#jobs.get(name) ?? { job: new SingleFlight(work), requests: 0 };
    this.#jobs.set(name, entry);
    entry.requests++;
    await entry.job.request().catch(lifecycle.warn);
    if (--entry.requests === 0) this.#jobs.delete(name);
  }
}
