import type { Database } from '../../db/database.ts';
import { deliverEndedTasks } from '../../db/tasks.ts';
import { findNextTimer, findOwnedBy, findWork, type Work } from '../../db/work.ts';
import type { Lease } from '../actor/lease.ts';
import type { ActorRegistry } from '../actor/registry.ts';
import type { Slots } from '../actor/slots.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';
import type { Queues } from './queues.ts';
import type { Watchers } from './watchers.ts';

const batchSize = 100;

interface SweeperParts {
  database: Database;
  settings: Settings;
  lifecycle: Lifecycle;
  lease: Lease;
  slots: Slots;
  actors: ActorRegistry;
  queues: Queues;
  watchers: Watchers;
  /** Called at each poll, for the other background work that shares its interval. */
  onPoll(): void;
}

/** Finds the runs that are not in memory and now need attention: a timer is due, there is mail, or they have no node. */
export class Sweeper {
  readonly #parts: SweeperParts;
  readonly #sweeps = new SingleFlight(() => this.#sweep());
  readonly #polls = new SingleFlight(() => this.#poll());
  #poller: NodeJS.Timeout | undefined;
  #timer: { time: number; cancel(): void } | undefined;
  /** This is true if runs that need a node may have been left alone because no worker slot was free. */
  #awaitsFreeSlot = false;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  start(): void {
    const { settings, onPoll, lifecycle } = this.#parts;
    const poll = (): void => {
      this.#polls.request().catch(lifecycle.warn);
      onPoll();
    };
    // It is the poll that notices a dead node, within the quarter of `leaseMs` that a lease leaves for that.
    this.#poller = setInterval(poll, Math.min(2000, settings.leaseMs / 5));
    poll();
  }

  async stop(): Promise<void> {
    clearInterval(this.#poller);
    this.#timer?.cancel();
    await Promise.all([this.#polls.drained(), this.#sweeps.drained()]);
  }

  sweep(): void {
    if (this.#poller) this.#sweeps.request().catch(this.#parts.lifecycle.warn);
  }

  /** Sweeps no later than `time`. One timer serves all the runs that are not in memory. */
  wakeBy(time: number): void {
    if (this.#parts.lifecycle.closing || (this.#timer && this.#timer.time <= time)) return;
    this.#timer?.cancel();
    const fire = (): void => {
      this.#timer = undefined;
      this.sweep();
    };
    this.#timer = { time, cancel: this.#parts.settings.clock.at(time, fire) };
  }

  sweepWhenSlotIsFree(): void {
    this.#awaitsFreeSlot = true;
    if (this.#parts.slots.free > 0) this.slotFreed();
  }

  slotFreed(): void {
    if (!this.#awaitsFreeSlot) return;
    this.#awaitsFreeSlot = false;
    this.sweep();
  }

  async #sweep(): Promise<void> {
    const { database, settings, lease, actors, slots, lifecycle } = this.#parts;
    if (lifecycle.closing) return;
    const now = settings.clock.now();
    const room = slots.free;
    const bodies = [...settings.bodies.keys()];
    const [work, nextTimer] = await Promise.all([
      findWork(database, {
        node: lease.id,
        now,
        bodies,
        roots: actors.roots(),
        inGracePeriod: lease.inGracePeriod,
        room,
        batch: batchSize,
      }),
      findNextTimer(database, now),
    ]);
    if (nextTimer !== undefined) this.wakeBy(nextTimer);
    const handled = await Promise.all(work.map((run) => actors.wake(run)));
    const count = (reason: Work['reason']): number => work.filter((run) => run.reason === reason).length;
    // A run that cannot be loaded is found again and again, so a sweep repeats only if it has handled some run.
    if (room === 0 || (count('unowned') === room && handled.includes(true))) this.sweepWhenSlotIsFree();
    if ((count('timer') === batchSize || count('mail') === batchSize) && handled.includes(true)) this.sweep();
  }

  /** Finds the work that was left undone by a lost notice, or by a crash between two statements. */
  async #poll(): Promise<void> {
    const { database, lease, actors, queues, watchers, lifecycle } = this.#parts;
    if (lifecycle.closing) return;
    this.sweep();
    for (const run of await deliverEndedTasks(database)) void actors.wake(run);
    await queues.poll();
    // A commit whose connection broke can still be stored, after its actor has concluded that it was not.
    for (const run of await findOwnedBy(database, lease.id)) if (!actors.has(run)) void actors.wake(run);
    if (!database.exclusive) await watchers.poll();
  }
}
