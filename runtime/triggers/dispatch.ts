import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { driverError, isDeadlock, isOutage } from '../../db/database.ts';
import { type DeliveryRow, type Outcome, type PendingDelivery, settleDelivery } from '../../db/deliveries.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { isObject, type JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import { triggerInput } from '../../machines/trigger-input.ts';
import type { StartParts } from '../start.ts';
import { findByIdempotencyKey, startRun } from '../start.ts';
import { parsePayload, type WebhookBody } from './payload.ts';

/**
 * Starts the run of a delivery that is stored and pending, and records what came of it. Any number of nodes may try,
 * at once or after a crash: the delivery's id is the start's idempotency key. It never rejects. Where this node
 * cannot or may not do it now, the delivery stays pending for the poll.
 */
export async function dispatch(parts: StartParts, delivery: DeliveryRow): Promise<DeliveryRow> {
  if (delivery.status !== 'pending' || parts.settings.moves !== 'all') return delivery;
  try {
    const outcome = await start(parts, delivery);
    await settleDelivery(parts.database.orm, delivery, outcome);
    return { ...delivery, ...outcome };
  } catch (error) {
    parts.lifecycle.warn(error);
    return delivery;
  }
}

/** Fails a delivery without reading its data. If its run did start before the node died, that is recorded instead. */
export async function setAsideDelivery(parts: StartParts, delivery: PendingDelivery, reason: string): Promise<void> {
  const { workspace, id, templateId } = delivery;
  const runId = await findByIdempotencyKey(parts, workspace, templateId, `delivery ${id}`);
  const outcome: Outcome = runId
    ? { status: 'dispatched', reason: null, runId }
    : { status: 'failed', reason: `${reason}. Replay it on a node with more memory`, runId: null };
  await settleDelivery(parts.database.orm, delivery, outcome);
  if (!runId) parts.settings.logger.error({ workspace, deliveryId: id, reason }, 'a delivery was set aside');
}

async function start(parts: StartParts, delivery: DeliveryRow): Promise<Outcome> {
  const { workspace, id, templateId, type, start: plan } = delivery;
  try {
    if (plan?.if !== undefined) await turnToFilter();
    const input = triggerInput(plan ?? {}, inputOf(delivery, parts.settings.limits), parts.settings.limits);
    if (!input) return { status: 'ignored', reason: `The trigger's "if" is false: ${plan?.if}`, runId: null };
    const { run } = await startRun(
      parts,
      workspace,
      templateId ?? '',
      { input, dedupKey: plan?.dedupKey, idempotencyKey: plan?.idempotencyKey ?? `delivery ${id}`, actor: plan?.actor },
      { eventType: type, depth: plan?.depth ?? 0, delivery: id },
    );
    const { id: runId, lineage } = run.identity;
    if (lineage.delivery === id) return { status: 'dispatched', reason: null, runId };
    if (
      plan?.idempotencyKey &&
      runId === (await findByIdempotencyKey(parts, workspace, templateId ?? '', plan.idempotencyKey))
    ) {
      return { status: 'ignored', reason: `A backfill has started this instant's run, ${runId}`, runId: null };
    }
    const keys = [
      plan?.dedupKey !== undefined && `dedup key, ${JSON.stringify(plan.dedupKey)}`,
      (plan?.dedupKey === undefined || run.identity.template.definition.concurrency) && 'concurrency key',
    ];
    const reason = `The run ${runId} has the same ${keys.filter(Boolean).join(', or ')}, and is unfinished`;
    return { status: 'ignored', reason, runId: null };
  } catch (error) {
    const code = error instanceof RunchartError ? error.code : undefined;
    if (parts.lifecycle.closing || isOutage(error) || isDeadlock(error) || code === 'database-too-new') throw error;
    const status = ['template-disabled', 'not-found', 'not-configured'].includes(code ?? '') ? 'ignored' : 'failed';
    return { status, reason: messageOf(driverError(error)), runId: null };
  }
}

let lastTurn: Promise<void> = Promise.resolve();

/** A costly `if` holds the event loop, and one event can reach many. So other work gets its turn between any two. */
function turnToFilter(): Promise<void> {
  lastTurn = lastTurn.then(() => yieldToEventLoop());
  return lastTurn;
}

function inputOf({ type, data, event, triggerId }: DeliveryRow, limits: Limits): JsonObject {
  if (type === 'webhook') {
    const received = data as WebhookBody;
    return { payload: parsePayload(received, limits), raw_body: received.body, event, trigger_id: triggerId };
  }
  // A custom event's data may be any JSON.
  if (isObject(data)) return data;
  return data === null ? {} : { data };
}
