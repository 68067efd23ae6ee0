import { addDelivery, findDelivery, findPending, type PendingDelivery, pruneDeliveries } from '../../db/deliveries.ts';
import { findInOutbox, findOutboxEnd, pruneOutbox } from '../../db/outbox.ts';
import { advanceSchedule, findDueSchedules, findTriggerWork, type LiveTrigger } from '../../db/triggers.ts';
import { publishOutbox, setAsideEvent } from '../events/outbox.ts';
import type { Quarantine } from '../quarantine.ts';
import { SingleFlight } from '../single-flight.ts';
import type { StartParts } from '../start.ts';
import { ignored, newDelivery } from './delivery.ts';
import { dispatch, setAsideDelivery } from './dispatch.ts';
import { scheduleOf, tickKey, tickOf } from './schedule.ts';

const batchSize = 50;
const outboxBatch = { events: batchSize, bytes: 4 * 2 ** 20 };
/** A tick that is handled later than this counts as missed even if the node was up, as when its host slept. */
const maxLatenessMs = 60_000;
const pruning = { everyMs: 10 * 60_000, ageMs: 30 * 24 * 3_600_000, maxRows: 1000 };

interface DriverParts extends StartParts {
  quarantine: Quarantine;
}

/** Does the triggers' work that no request waits for: schedules, `RunEnded`, and deliveries that were left pending. */
export class TriggerDriver {
  readonly #parts: DriverParts;
  readonly #rounds = new SingleFlight(() => this.#round());
  readonly #upSince: number;
  readonly #startedAt = performance.now();
  /** The events up to this one were in the outbox when this node first looked. */
  #outboxEnd: number | undefined;
  #prunedAt = Number.NEGATIVE_INFINITY;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: DriverParts) {
    this.#parts = parts;
    this.#upSince = parts.settings.clock.now();
  }

  poll(): void {
    const { settings, lifecycle } = this.#parts;
    if (settings.moves === 'all' && !lifecycle.closing) this.#rounds.request().catch(lifecycle.warn);
  }

  async stop(): Promise<void> {
    await this.#rounds.drained();
    this.#cancelTimer?.();
  }

  /** Each sort of work gets one batch a round, so that a backlog of one does not hold up the others. */
  async #round(): Promise<void> {
    const parts = this.#parts;
    const { database, settings } = parts;
    if (parts.lifecycle.closing) return;
    const { outbox, pending, nextRunAt } = await findTriggerWork(database);
    this.#outboxEnd ??= outbox ? await findOutboxEnd(database) : 0;
    const now = settings.clock.now();
    const due = nextRunAt !== null && nextRunAt <= now;
    this.#cancelTimer?.();
    this.#cancelTimer = nextRunAt === null || due ? undefined : settings.clock.at(nextRunAt, () => this.poll());

    const ticked = due && (await this.#tickAll(now));
    const published = outbox && (await this.#publishOutbox(this.#outboxEnd));
    const dispatched = (pending || ticked || published) && (await this.#dispatchPending());
    // Another round follows only after progress. Work that failed waits for the poll, so that it cannot cause a busy loop.
    if (ticked || published || dispatched) this.poll();

    if (now - this.#prunedAt < pruning.everyMs) return;
    this.#prunedAt = now;
    await pruneDeliveries(database.orm, new Date(now - pruning.ageMs), pruning.maxRows);
    await pruneOutbox(database.orm);
    await parts.quarantine.prune();
  }

  async #tickAll(now: number): Promise<boolean> {
    let ticked = false;
    for (const trigger of await findDueSchedules(this.#parts.database.orm, now)) {
      if (this.#parts.lifecycle.closing) break;
      await this.#tick(trigger, now).then(() => {
        ticked = true;
      }, this.#parts.lifecycle.warn);
    }
    return ticked;
  }

  /** Moving the schedule on and logging its delivery are one transaction, which only one node can make. */
  async #tick(trigger: LiveTrigger, now: number): Promise<void> {
    const { database, settings } = this.#parts;
    const due = trigger.nextRunAt as Date;
    const schedule = scheduleOf(trigger.config);
    const planned = schedule.latest(due.getTime(), now);
    const next = schedule.after(planned);
    const data = tickOf(trigger.id, planned);
    const delivery = newDelivery(settings, trigger, { data });
    if (delivery.start) delivery.start.idempotencyKey = tickKey(data);
    const skips = trigger.config.catchUp === 'skip' && (planned < this.#upSince || now - planned > maxLatenessMs);
    await database.transaction(async (orm) => {
      if (!(await advanceSchedule(orm, trigger, due, next === undefined ? null : new Date(next)))) return;
      // The ticks of a template that is off are not logged, since they would bury the deliveries that matter.
      if (!schedule.includes(planned) || trigger.templateEnabled === false) return;
      await addDelivery(
        orm,
        skips ? ignored(delivery, `${data.planned_at} was missed, and catchUp is "skip"`) : delivery,
      );
    });
  }

  async #publishOutbox(lastLeftOver: number): Promise<boolean> {
    const parts = this.#parts;
    const keys = await findInOutbox(parts.database, outboxBatch);
    const suspects = keys.flatMap((key) =>
      key.id > lastLeftOver ? [] : { ...key, name: `event ${key.id}`, progress: 0 },
    );
    const published = await parts.quarantine.perform(suspects, {
      perform: (events) => publishOutbox(parts, events),
      setAside: (event, reason) => setAsideEvent(parts, event, reason),
    });
    const fresh = keys.filter(({ id }) => id > lastLeftOver);
    return (await publishOutbox(parts, fresh)) || published;
  }

  async #dispatchPending(): Promise<boolean> {
    const parts = this.#parts;
    const pending = await findPending(parts.database, batchSize);
    // The clock may have been corrected since the node started, so that time is counted back from now.
    const startedAt = parts.settings.clock.now() - (performance.now() - this.#startedAt);
    const isLeftOver = ({ receivedAt }: PendingDelivery): boolean => receivedAt < startedAt;
    const suspects = pending.filter(isLeftOver).map((each) => ({ ...each, name: `delivery ${each.id}`, progress: 0 }));
    const settled = await parts.quarantine.perform(suspects, {
      perform: (deliveries) => this.#dispatchEach(deliveries),
      setAside: (delivery, reason) => setAsideDelivery(parts, delivery, reason),
    });
    return (await this.#dispatchEach(pending.filter((each) => !isLeftOver(each)))) || settled;
  }

  /** Deliveries are dispatched one at a time, so that runs start in the order in which they arrived. */
  async #dispatchEach(pending: readonly PendingDelivery[]): Promise<boolean> {
    const parts = this.#parts;
    let settled = false;
    for (const key of pending) {
      const delivery = parts.lifecycle.closing ? undefined : await findDelivery(parts.database.orm, key);
      if (delivery && (await dispatch(parts, delivery)).status !== 'pending') settled = true;
    }
    return settled;
  }
}
