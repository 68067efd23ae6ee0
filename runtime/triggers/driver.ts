import { addDelivery, findDelivery, findPending, pruneDeliveries } from '../../db/deliveries.ts';
import { advanceSchedule, findDueSchedules, findTriggerWork, type LiveTrigger } from '../../db/triggers.ts';
import { publishOutbox } from '../events/publish.ts';
import { SingleFlight } from '../single-flight.ts';
import type { StartParts } from '../start.ts';
import { ignored, newDelivery } from './delivery.ts';
import { dispatch } from './dispatch.ts';
import { scheduleOf, tickKey, tickOf } from './schedule.ts';

const batchSize = 50;
/** A tick that is handled later than this counts as missed even if the node was up, as when its host slept. */
const maxLatenessMs = 60_000;
const pruning = { everyMs: 10 * 60_000, ageMs: 30 * 24 * 3_600_000, maxRows: 1000 };

/** Does the triggers' work that no request waits for: schedules, `RunEnded`, and deliveries that were left pending. */
export class TriggerDriver {
  readonly #parts: StartParts;
  readonly #rounds = new SingleFlight(() => this.#round());
  readonly #upSince: number;
  #prunedAt = Number.NEGATIVE_INFINITY;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: StartParts) {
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
    const now = settings.clock.now();
    const due = nextRunAt !== null && nextRunAt <= now;
    this.#cancelTimer?.();
    this.#cancelTimer = nextRunAt === null || due ? undefined : settings.clock.at(nextRunAt, () => this.poll());

    const ticked = due && (await this.#tickAll(now));
    const published = outbox && (await publishOutbox(parts, batchSize));
    const dispatched = (pending || ticked || published) && (await this.#dispatchPending());
    // Another round follows only after progress. Work that failed waits for the poll, so that it cannot cause a busy loop.
    if (ticked || published || dispatched) this.poll();

    if (now - this.#prunedAt < pruning.everyMs) return;
    this.#prunedAt = now;
    await pruneDeliveries(database.orm, new Date(now - pruning.ageMs), pruning.maxRows);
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

  /** Deliveries are dispatched one at a time, so that runs start in the order in which they arrived. */
  async #dispatchPending(): Promise<boolean> {
    const parts = this.#parts;
    let settled = false;
    for (const key of await findPending(parts.database.orm, batchSize)) {
      const delivery = parts.lifecycle.closing ? undefined : await findDelivery(parts.database.orm, key);
      if (delivery && (await dispatch(parts, delivery)).status !== 'pending') settled = true;
    }
    return settled;
  }
}
