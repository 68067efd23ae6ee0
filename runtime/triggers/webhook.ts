import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { addDelivery, type DeliveryRow } from '../../db/deliveries.ts';
import { findWebhook, type LiveTrigger } from '../../db/triggers.ts';
import { hasCode, messageOf, RunchartError } from '../../machines/errors.ts';
import { type Json, toJson } from '../../machines/json.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import type { AuditLog } from '../audit-log.ts';
import type { Change } from '../contract/plugin.ts';
import { changeAndPublish } from '../events/publish.ts';
import { isName } from '../names.ts';
import { RequestBody, smallBodyBytes } from '../request-body.ts';
import type { StartParts } from '../start.ts';
import { decompress } from './decompress.ts';
import { type Arrival, addOnce, ignored, mismatch, newDelivery } from './delivery.ts';
import { dispatch } from './dispatch.ts';
import { decodeBody, parsePayload, type WebhookBody } from './payload.ts';

/** Resolves once the delivery is committed. A refused request is logged too, without its body, and its error is thrown. */
export async function receiveWebhook(
  parts: StartParts & { audit: AuditLog },
  token: string,
  request: Request,
): Promise<DeliveryRow> {
  const trigger = isName(token) ? await findWebhook(parts.database.orm, token) : undefined;
  const notFound = (): RunchartError =>
    new RunchartError('not-found', 'There is no such webhook, or it is switched off');
  if (!trigger) throw notFound();
  if (trigger.enabled) return receive(parts, trigger, request);
  // The request is logged, so that it can be found and replayed. Its sender is not told that the webhook exists.
  await receive(parts, trigger, request).catch((error) => {
    if (!(error instanceof RunchartError)) throw error;
  });
  throw notFound();
}

async function receive(
  parts: StartParts & { audit: AuditLog },
  trigger: LiveTrigger,
  request: Request,
): Promise<DeliveryRow> {
  const { database, settings } = parts;
  const header = (...names: string[]): string | undefined =>
    names.map((name) => request.headers.get(name)).find(Boolean) ?? undefined;
  const key = header('X-GitHub-Delivery', 'Idempotency-Key', 'X-Idempotency-Key');
  const arrival: Arrival = {
    event: header('X-GitHub-Event', 'X-Event-Type')?.slice(0, 200) ?? null,
    key: key === undefined ? null : storableKey(key),
  };
  try {
    return await RequestBody.use(request, async (body) => {
      const data = await readSigned(parts, trigger, request, body);
      const { workspace, id: target } = trigger;
      return parts.audit.record(
        { workspace, actor: null, operation: 'receiveWebhook', target, details: {} },
        () => deliverWebhook(parts, trigger, { ...arrival, data }),
        ({ id }) => ({ target, details: { resultId: id } }),
      );
    });
  } catch (error) {
    if (error instanceof RunchartError) {
      const refused = newDelivery(settings, trigger, arrival);
      await addDelivery(database.orm, { ...refused, status: 'rejected', reason: error.message, start: null });
    }
    throw error;
  }
}

/** Stores and dispatches a request whose signature has been checked. */
export async function deliverWebhook(parts: StartParts, trigger: LiveTrigger, arrival: Arrival): Promise<DeliveryRow> {
  const { database, settings } = parts;
  const payload = toJson(parsePayload(arrival.data as WebhookBody, settings.limits), 'payload', settings.limits);
  const delivery = newDelivery(settings, trigger, arrival);
  if (!trigger.enabled) return addOnce(database.orm, ignored(delivery, 'The trigger is switched off'));
  if (trigger.templateId === null) return publishFrom(parts, delivery, payload, arrival.actor);

  const { events, match } = trigger.config;
  const reason = delivery.reason ?? unwantedEvent(events, delivery.event) ?? mismatch(match, payload);
  return dispatch(parts, await addOnce(database.orm, reason ? ignored(delivery, reason) : delivery));
}

/** A workspace's own webhook starts no run itself. Its delivery is committed with the events that it stands for. */
function publishFrom(parts: StartParts, delivery: DeliveryRow, payload: Json, actor?: string): Promise<DeliveryRow> {
  const events = parts.settings.plugins.webhooks.get(delivery.type)?.({ event: delivery.event, payload }) ?? [];
  const outcome: DeliveryRow =
    events.length > 0
      ? { ...delivery, status: 'dispatched', reason: `Published ${events.map(({ type }) => type).join(', ')}` }
      : ignored(delivery, 'It stands for none of the events that this webhook publishes');
  const work = async ({ orm, publish }: Pick<Change, 'orm' | 'publish'>): Promise<DeliveryRow> => {
    const added = await addOnce(orm, { ...outcome, start: null });
    if (added.id === delivery.id && added.status === 'dispatched') for (const event of events) await publish(event);
    return added;
  };
  return changeAndPublish(parts, delivery.workspace, work, actor);
}

function unwantedEvent(wanted: string[] | undefined, event: string | null): string | undefined {
  if (!wanted || (event !== null && wanted.includes(event))) return undefined;
  const found = event === null ? 'It names no event in X-GitHub-Event or X-Event-Type' : `Its event is "${event}"`;
  return `${found}, and the trigger wants ${JSON.stringify(wanted)}`;
}

async function readSigned(
  { settings }: StartParts,
  trigger: LiveTrigger,
  request: Request,
  body: RequestBody,
): Promise<WebhookBody> {
  const { limits } = settings;
  const unreadable = (error: unknown): never => {
    if (hasCode(error, 'busy')) throw error;
    throw new RunchartError('invalid-input', `The webhook's body cannot be read: ${messageOf(error)}`);
  };
  const sent = await body.read(limits.webhookBytes).catch(unreadable);
  if (!sent) throw new RunchartError('limit', overLimit("The webhook's body", 'webhookBytes', limits));
  const isSigned = signatureCheck(settings, trigger, request.headers.get('X-Hub-Signature-256'));
  const bytes = await decompressInTurn(body, sent, request.headers.get('Content-Encoding'), limits);
  // Some senders sign the body before they compress it, and others after.
  if (!isSigned(sent) && (bytes === sent || !isSigned(bytes))) {
    throw new RunchartError('bad-signature', "The signature does not fit the body and the webhook's secret");
  }
  return decodeBody(bytes, request.headers.get('Content-Type'));
}

/** The size of a decompressed body is not known beforehand, so one that proves large waits for the turn of the largest. */
async function decompressInTurn(
  body: RequestBody,
  sent: Buffer,
  encoding: string | null,
  limits: Limits,
): Promise<Buffer> {
  try {
    const bytes = await decompress(sent, encoding, {
      ...limits,
      webhookBytes: Math.min(limits.webhookBytes, smallBodyBytes),
    });
    if (bytes !== sent) await body.takeTurn(bytes.length);
    return bytes;
  } catch (error) {
    if (!hasCode(error, 'limit')) throw error;
    await body.takeTurn(limits.webhookBytes);
    return decompress(sent, encoding, limits);
  }
}

/** Gives a test of whether some bytes have the header's signature. It throws if there is no signature or no secret. */
function signatureCheck(
  settings: StartParts['settings'],
  { token, config: { secretEnv } }: LiveTrigger,
  header: string | null,
): (body: Buffer) => boolean {
  const refusal = (message: string): RunchartError => new RunchartError('bad-signature', message);
  const secret = secretEnv === undefined ? token : settings.secret(secretEnv);
  if (!secret) throw refusal(`The signature cannot be checked: ${secretEnv} is not set in the server's environment`);
  const offered = /^sha256=([0-9a-f]{64})$/i.exec(header ?? '')?.[1];
  if (!offered) throw refusal('Send the signature as "X-Hub-Signature-256: sha256=<hex HMAC-SHA256 of the body>"');
  return (body) => timingSafeEqual(Buffer.from(offered, 'hex'), createHmac('sha256', secret).update(body).digest());
}

/** A key is kept as it is where an index can hold it, so that it can be found in the sender's own log. */
function storableKey(key: string): string {
  return isName(key) ? key : createHash('sha256').update(key).digest('hex');
}
