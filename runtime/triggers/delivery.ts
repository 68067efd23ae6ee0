import { v7 as timeOrderedId } from 'uuid';
import type { Orm } from '../../db/database.ts';
import { addDelivery, type DeliveryRow, findAccepted } from '../../db/deliveries.ts';
import type { LiveTrigger } from '../../db/triggers.ts';
import { asText, type Json } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { type Match, matches, valueAt } from '../../machines/lookup.ts';
import type { Settings } from '../settings.ts';

/** An arrival is an event, a tick or a request that has reached a trigger. */
export type Arrival = Partial<Pick<DeliveryRow, 'event' | 'key' | 'data' | 'replayOf'>> & { actor?: string };

/** Makes a delivery, without storing it. It is pending, or ignored if its template is disabled. */
export function newDelivery({ clock }: Settings, trigger: LiveTrigger, arrival: Arrival): DeliveryRow {
  const { workspace, id: triggerId, templateId, type, config } = trigger;
  const { event = null, key = null, data = null, replayOf = null, actor } = arrival;
  const delivery: DeliveryRow = {
    workspace,
    id: timeOrderedId(),
    triggerId,
    templateId,
    type,
    receivedAt: new Date(clock.now()),
    event,
    key,
    data,
    replayOf,
    status: 'pending',
    reason: null,
    runId: null,
    start: { input: config.input, if: config.if, with: config.with, depth: 0, actor },
  };
  return trigger.templateEnabled === false ? ignored(delivery, `The template "${templateId}" is disabled`) : delivery;
}

export function ignored(delivery: DeliveryRow, reason: string): DeliveryRow {
  return { ...delivery, status: 'ignored', reason, start: null };
}

/** Stores a delivery. If its key has been accepted before, it is stored as ignored, and a replay gives the earlier one. */
export async function addOnce(orm: Orm, delivery: DeliveryRow): Promise<DeliveryRow> {
  if (await addDelivery(orm, delivery)) return delivery;
  const earlier = delivery.replayOf === null ? undefined : await findAccepted(orm, delivery);
  if (earlier) return earlier;
  const duplicate = ignored(delivery, `A delivery with the key "${delivery.key}" was already accepted`);
  await addDelivery(orm, duplicate);
  return duplicate;
}

/** Makes the delivery of an event. `depth` is the depth that its run would have in a chain of runs. */
export function eventDelivery(
  settings: Settings,
  trigger: LiveTrigger,
  { key: replayKey, data = null, replayOf = null, actor }: Arrival,
  depth: number,
): DeliveryRow {
  const { limits, plugins } = settings;
  const { type, config } = trigger;
  const delivery = newDelivery(settings, trigger, { event: type, key: replayKey, data, replayOf, actor });
  if (!delivery.start) return delivery;
  const reason =
    mismatch(config.match, data) ??
    (depth > limits.callDepth && overLimit('The chain of runs that start each other', 'callDepth', limits));
  if (reason) return ignored(delivery, reason);
  const key = plugins.events.get(type)?.dedupKey?.(data);
  // The key includes the event's name and the entry's id, so that other events and entries are not taken for duplicates.
  const scope = config.entryId === undefined ? type : `${type}\n${config.entryId}`;
  return { ...delivery, start: { ...delivery.start, depth, dedupKey: key && `${scope} ${key}` } };
}

/** Says which part of a `match` does not hold, if any. */
export function mismatch(match: Match | undefined, data: Json): string | undefined {
  const failed = Object.entries(match ?? {}).find(([path, wanted]) => !matches({ [path]: wanted }, data));
  if (!failed) return undefined;
  const [path, wanted] = failed;
  const value = valueAt(data, path) ?? undefined;
  const found = value === undefined ? 'absent' : JSON.stringify(asText(value).slice(0, 200));
  return `The filter does not match: "${path}" is ${found}, and the trigger wants ${JSON.stringify(wanted)}`;
}
