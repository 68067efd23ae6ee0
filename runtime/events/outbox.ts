// Publishes the events that runs have left in the outbox, and sets aside those that cannot be published.
import { NIL, v7 as timeOrderedId } from 'uuid';
import { driverError, isDeadlock, isOutage } from '../../db/database.ts';
import { addDelivery, type DeliveryRow } from '../../db/deliveries.ts';
import { type OutboxKey, returnToOutbox, setAsideInOutbox, takeFromOutbox } from '../../db/outbox.ts';
import { findListeners } from '../../db/triggers.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { StartParts } from '../start.ts';
import { publicationOf, store } from './publish.ts';

/** Publishes these events, and leaves their deliveries pending. Gives whether any has left the outbox. */
export async function publishOutbox(parts: StartParts, keys: readonly OutboxKey[]): Promise<boolean> {
  const [first] = keys;
  if (!first) return false;
  try {
    return await publishTogether(parts, keys);
  } catch (error) {
    if (parts.lifecycle.closing || isOutage(error) || isDeadlock(error)) throw error;
    // An event that cannot be published must not hold up the others.
    if (keys.length > 1) for (const key of keys) await publishOutbox(parts, [key]);
    else await setAsideEvent(parts, first, `It was set aside, because of this error: ${messageOf(driverError(error))}`);
    return true;
  }
}

async function publishTogether(parts: StartParts, keys: readonly OutboxKey[]): Promise<boolean> {
  const published = await parts.database.transaction(async (orm) => {
    const woken = [];
    for (const { workspace, type, templateId, depth, data, waiters } of await takeFromOutbox(orm, keys)) {
      const audience = {
        waiters: (waiters ?? []).map((waiter) => ({ ...waiter, match: JSON.parse(waiter.match ?? 'null') })),
        triggers: (await findListeners(orm, workspace, type)).filter((each) => each.templateId !== templateId),
      };
      const publication = publicationOf(parts, { type, data }, audience, depth + 1);
      await store(orm, workspace, publication);
      woken.push({ workspace, runIds: publication.waiters.map(({ runId }) => runId) });
    }
    return woken;
  });
  for (const { workspace, runIds } of published) void parts.actors.catchUp(workspace, runIds);
  return published.length > 0;
}

/** The event stays in the outbox, and a failed delivery that belongs to no trigger stands for it. */
export async function setAsideEvent({ database, settings }: StartParts, key: OutboxKey, reason: string): Promise<void> {
  const id = timeOrderedId();
  await database.transaction(async (orm) => {
    const event = await setAsideInOutbox(orm, key, id);
    if (!event) return;
    await addDelivery(orm, {
      ...event,
      id,
      triggerId: NIL,
      event: event.type,
      status: 'failed',
      reason: `This template's ${event.type} event has not been published. ${reason}`,
      receivedAt: new Date(settings.clock.now()),
      ...{ key: null, data: null, start: null, runId: null, replayOf: null },
    });
  });
  settings.logger.error({ workspace: key.workspace, deliveryId: id, reason }, 'an event was set aside');
}

export function standsForEvent({ triggerId }: DeliveryRow): boolean {
  return triggerId === NIL;
}

/** Has an event that was set aside published after all, to the steps that waited for it when it happened. */
export function replayEvent(parts: StartParts, original: DeliveryRow, key: string | null): Promise<DeliveryRow> {
  const delivery: DeliveryRow = {
    ...original,
    id: timeOrderedId(),
    key,
    status: 'dispatched',
    reason: `Published ${original.type}`,
    replayOf: original.id,
    receivedAt: new Date(parts.settings.clock.now()),
  };
  return parts.database.transaction(async (orm) => {
    if (!(await returnToOutbox(orm, original)))
      throw new RunchartError('conflict', 'It cannot be replayed: its event has been published');
    await addDelivery(orm, delivery);
    return delivery;
  });
}
