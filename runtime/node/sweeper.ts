import type { Database } from '../../db/database.ts';
import { findQueues } from '../../db/queue.ts';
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

const batch = 100;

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

/** Finds the runs that are only rows and now need attention: a timer is due, there is mail, or they have no node. */
export class Sweeper {
  readonly #parts: SweeperParts;
  readonly #sweeps = new SingleFlight(() => this.#sweep());
  readonly #polls = new SingleFlight(() => this.#poll());
  #poller: NodeJS.Timeout | undefined;
  #alarm: { time: number; cancel(): void } | undefined;
  /** Runs that need a node were, or may have been, left for want of worker slots. */
  #wantsRoom = false;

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
    this.#alarm?.cancel();
    await Promise.all([this.#polls.drained(), this.#sweeps.drained()]);
  }

  sweep(): void {
    if (this.#poller) this.#sweeps.request().catch(this.#parts.lifecycle.warn);
  }

  /** One timer stands for all the runs that are not in memory. */
  wakeBy(time: number): void {
    if (this.#parts.lifecycle.closing || (this.#alarm && this.#alarm.time <= time)) return;
    this.#alarm?.cancel();
    const ring = (): void => {
      this.#alarm = undefined;
      this.sweep();
    };
    this.#alarm = { time, cancel: this.#parts.settings.clock.at(time, ring) };
  }

  awaitRoom(): void {
    this.#wantsRoom = true;
    if (this.#parts.slots.free > 0) this.roomFreed();
  }

  roomFreed(): void {
    if (!this.#wantsRoom) return;
    this.#wantsRoom = false;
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
        batch,
      }),
      findNextTimer(database, now),
    ]);
    if (nextTimer !== undefined) this.wakeBy(nextTimer);
    const handled = await Promise.all(work.map((run) => actors.wake(run)));
    const count = (reason: Work['reason']): number => work.filter((run) => run.reason === reason).length;
    // A run that cannot be loaded is found again and again, and must not keep this going.
    if (room === 0 || (count('unowned') === room && handled.includes(true))) this.awaitRoom();
    if ((count('timer') === batch || count('mail') === batch) && handled.includes(true)) this.sweep();
  }

  /** Finds what a lost notice or a crash between two statements has left. */
  async #poll(): Promise<void> {
    const { database, lease, actors, queues, watchers, lifecycle } = this.#parts;
    if (lifecycle.closing) return;
    this.sweep();
    for (const run of await deliverEndedTasks(database)) void actors.wake(run);
    for (const { workspace, templateId } of await findQueues(database)) await queues.admit(workspace, templateId);
    if (database.exclusive) return;
    // A commit whose connection broke can still land, after its actor has concluded that it did not.
    for (const run of await findOwnedBy(database, lease.id)) if (!actors.has(run)) void actors.wake(run);
    await watchers.poll();
  }
}
