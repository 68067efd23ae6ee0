import type { Database } from '../../db/database.ts';
import type { Suspect } from '../../db/suspects.ts';
import { deliverEndedTasks } from '../../db/tasks.ts';
import { findNextTimer, findOwnedBy, findWork, type Work, workBatchSize } from '../../db/work.ts';
import type { RunKey } from '../../machines/commit.ts';
import type { Lease } from '../actor/lease.ts';
import type { ActorRegistry } from '../actor/registry.ts';
import type { Slots } from '../actor/slots.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Quarantine } from '../quarantine.ts';
import type { Settings } from '../settings.ts';
import { SingleFlight } from '../single-flight.ts';
import type { Queues } from './queues.ts';
import { shareOut } from './share-out.ts';
import type { Watchers } from './watchers.ts';

interface SweeperParts {
  database: Database;
  settings: Settings;
  lifecycle: Lifecycle;
  lease: Lease;
  slots: Slots;
  actors: ActorRegistry;
  queues: Queues;
  watchers: Watchers;
  quarantine: Quarantine;
  /** Fails a run that kills the nodes which load it. */
  setAside(key: RunKey, reason: string): Promise<void>;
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
  /** These workspaces have runs that need a node. */
  #backlogged = new Set<string>();
  /** A slot has just gone from one call to another, although a backlogged workspace has less than its share. */
  #owesShare = false;
  /** These are the ids of the runs that the sweep under way has chosen to take on. */
  #adopting = new Set<string>();
  readonly #startedAt = performance.now();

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

  /** Notes that a run of this workspace has been left without a node. */
  offered(workspace: string): void {
    this.#backlogged.add(workspace);
    this.#sweepWhenSlotIsFree();
  }

  hasBacklog(workspace: string): boolean {
    return this.#backlogged.has(workspace);
  }

  isAdopting(runId: string): boolean {
    return this.#adopting.has(runId);
  }

  /** While one workspace has calls waiting no slot is ever free, so another's runs are taken on as slots change hands. */
  slotReleased(): void {
    const { slots } = this.#parts;
    if (slots.free > 0) {
      if (!this.#awaitsFreeSlot) return;
      this.#awaitsFreeSlot = false;
    } else {
      if (this.#owesShare || this.#backlogged.size === 0) return;
      if (![...this.#backlogged].some((workspace) => slots.unusedShareOf(workspace) > 0)) return;
      this.#owesShare = true;
    }
    this.sweep();
  }

  #sweepWhenSlotIsFree(): void {
    this.#awaitsFreeSlot = true;
    if (this.#parts.slots.free > 0) this.slotReleased();
  }

  async #sweep(): Promise<void> {
    const { database, settings, lease, actors, slots, lifecycle } = this.#parts;
    if (lifecycle.closing) return;
    const now = settings.clock.now();
    const room = slots.free;
    const owesShare = this.#owesShare;
    const backlogged = new Set(this.#backlogged);
    const [work, nextTimer] = await Promise.all([
      findWork(database, {
        node: lease.id,
        now,
        bodies: [...settings.bodies.keys()],
        roots: actors.roots(),
        inGracePeriod: lease.inGracePeriod,
        uptimeMs: performance.now() - this.#startedAt,
        // One more than could be taken on shows whether any are left.
        unownedEach: (owesShare ? settings.concurrency : room) + 1,
      }),
      findNextTimer(database, now),
    ]).finally(() => {
      if (owesShare) this.#owesShare = false;
    });
    if (nextTimer !== undefined) this.wakeBy(nextTimer);
    const withReason = (reason: Work['reason']): Work[] => work.filter((run) => run.reason === reason);
    const [timers, mail] = [withReason('timer'), withReason('mail')];
    const { taken, left } = shareOut(withReason('unowned'), slots, room, owesShare);
    // A workspace that has offered a run since the query began stays backlogged.
    this.#backlogged = new Set([...[...this.#backlogged].filter((each) => !backlogged.has(each)), ...left]);
    this.#adopting = new Set(taken.map(({ id }) => id));
    const progressed = await this.#wake([...timers, ...mail, ...taken]).finally(() => this.#adopting.clear());
    // A run that cannot be loaded is found again and again, so a sweep repeats only if it has handled some run.
    if (room === 0 || (left.size > 0 && progressed)) this.#sweepWhenSlotIsFree();
    if ((timers.length === workBatchSize || mail.length === workBatchSize) && progressed) this.sweep();
  }

  /** Gives whether any of the runs was handled. */
  async #wake(work: readonly Work[]): Promise<boolean> {
    const { actors, quarantine, setAside } = this.#parts;
    const wakeAll = async (runs: readonly Work[]): Promise<boolean> =>
      (await Promise.all(runs.map((run) => actors.wake(run)))).includes(true);
    const leftOver = new Map(work.filter((run) => run.isLeftOver && !actors.has(run)).map((run) => [run.id, run]));
    const suspects = [...leftOver.values()].map((run) => ({ ...run, name: `run ${run.id}`, progress: run.version }));
    const handled = await Promise.all([
      wakeAll(work.filter(({ id }) => !leftOver.has(id))),
      quarantine.perform<Work & Suspect>(suspects, { perform: wakeAll, setAside }),
    ]);
    return handled.includes(true);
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
