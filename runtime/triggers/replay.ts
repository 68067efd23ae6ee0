import { type DeliveryRow, findAccepted } from '../../db/deliveries.ts';
import { findTrigger } from '../../db/triggers.ts';
import { RunchartError } from '../../machines/errors.ts';
import { replayEvent, standsForEvent } from '../events/outbox.ts';
import { requestKeyOf } from '../request-key.ts';
import type { StartParts } from '../start.ts';
import { addOnce, eventDelivery, newDelivery } from './delivery.ts';
import { dispatch } from './dispatch.ts';
import { deliverWebhook } from './webhook.ts';

/**
 * Sends a delivery again, to its trigger's current settings. The new delivery does not have the original's key, so it
 * is never a duplicate of that. With an idempotency key that has been accepted, this gives the earlier replay.
 */
export async function replay(
  parts: StartParts,
  original: DeliveryRow,
  { actor, idempotencyKey }: { actor?: string; idempotencyKey?: string | null },
): Promise<DeliveryRow> {
  const { database, settings } = parts;
  const { workspace, id, triggerId, status, event, data } = original;
  const key = requestKeyOf(idempotencyKey, 'replay', id) ?? null;
  const earlier = await findAccepted(database.orm, { workspace, triggerId, key });
  if (earlier) return dispatch(parts, earlier);

  if (standsForEvent(original)) return replayEvent(parts, original, key);

  const refusal = (why: string): RunchartError => new RunchartError('conflict', `It cannot be replayed: ${why}`);
  if (status === 'rejected') throw refusal('the delivery was rejected, so its body was not kept');
  if (status === 'pending') throw refusal('the delivery has yet to start its run');
  const trigger = await findTrigger(database.orm, { workspace, id: triggerId });
  if (!trigger) throw refusal('its trigger has been removed');
  if (!trigger.enabled) throw refusal('its trigger is switched off');

  const arrival = { event, key, data, replayOf: id, actor };
  if (trigger.token !== null) return deliverWebhook(parts, trigger, arrival);
  const delivery =
    trigger.type === 'schedule'
      ? newDelivery(settings, trigger, arrival)
      : eventDelivery(settings, trigger, arrival, 0);
  return dispatch(parts, await addOnce(database.orm, delivery));
}
