import { z } from 'zod';
import type { Orm } from '../../db/database.ts';
import * as db from '../../db/deliveries.ts';
import { noSuch } from '../../machines/errors.ts';
import { type Delivery, deliveryStatuses } from '../../machines/trigger.ts';
import { anyValue, badCursor, lookupId, pageOfBatch, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import { replay } from '../../runtime/triggers/replay.ts';
import { receiveWebhook } from '../../runtime/triggers/webhook.ts';
import { actorField } from './actor.ts';
import { byId, engineOperation, idempotencyKeyField } from './define.ts';
import { json } from './responses.ts';

const deliverySchema = z
  .object({
    id: z.string(),
    triggerId: z.string(),
    templateId: z.string().nullable(),
    type: z.string(),
    event: z.string().nullable(),
    key: z.string().nullable(),
    status: z.enum(deliveryStatuses),
    reason: z.string().nullable(),
    runId: z.string().nullable(),
    replayOf: z.string().nullable(),
    receivedAt: z.iso.datetime(),
  })
  .meta({ id: 'Delivery' });

const listDeliveries = engineOperation({
  name: 'listDeliveries',
  summary: 'List the deliveries to triggers with their outcomes, newest first',
  scope: 'read',
  input: pageQuery(z.string().refine(isRunId, badCursor)).extend({
    templateId: z.string().refine(isName, "Expected a template's id").optional(),
    triggerId: z.string().refine(isRunId, "Expected a trigger's id").optional(),
    status: z.enum(deliveryStatuses).optional(),
  }),
  output: pageSchema(deliverySchema),
  async handler({ limit, cursor, ...filter }, { service: { database }, workspace }) {
    const batch = await db.listDeliveries(database.orm, workspace, { ...filter, before: cursor, limit });
    return pageOfBatch(batch, viewDelivery, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/deliveries' },
});

const getDelivery = engineOperation({
  name: 'getDelivery',
  summary: 'Get a delivery with its data',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: deliverySchema.and(z.object({ data: anyValue })),
  async handler({ id }, { service: { database }, workspace }) {
    const row = await requireDelivery(database.orm, workspace, id);
    return { ...viewDelivery(row), data: row.data };
  },
  http: { method: 'get', path: '/v1/deliveries/{id}' },
});

const replayDelivery = engineOperation({
  name: 'replayDelivery',
  summary: 'Replay a delivery',
  scope: 'run',
  input: byId.extend({ actor: actorField, idempotencyKey: idempotencyKeyField }),
  positional: ['id'],
  output: deliverySchema,
  handler: async ({ id, ...request }, { service: node, workspace }) =>
    viewDelivery(await replay(node, await requireDelivery(node.database.orm, workspace, id), request)),
  http: {
    method: 'post',
    path: '/v1/deliveries/{id}/replay',
    callerField: 'actor',
    idempotencyField: 'idempotencyKey',
    responses: {
      200: json('The new delivery, which started nothing', deliverySchema),
      202: json('The new delivery, which was accepted', deliverySchema),
    },
    async serve({ input, run }) {
      const delivery = await run(input);
      return Response.json(delivery, { status: ['ignored', 'failed'].includes(delivery.status) ? 200 : 202 });
    },
  },
});

/** Its route is checked by a signature and not by a token, so that is written by hand in `http/routes/webhooks.ts`. */
const receive = engineOperation({
  name: 'receiveWebhook',
  summary: 'Take a signed request for the webhook with this token, in whichever workspace',
  scope: 'run',
  methodOn: 'engine',
  input: z.strictObject({ token: lookupId, request: z.custom<Request>() }),
  positional: ['token', 'request'],
  handler: async ({ token, request }, { service: node }) => viewDelivery(await receiveWebhook(node, token, request)),
});

export const deliveryOperations = [listDeliveries, getDelivery, replayDelivery, receive];

async function requireDelivery(orm: Orm, workspace: string, id: string): Promise<db.DeliveryRow> {
  const found = isRunId(id) ? await db.findDelivery(orm, { workspace, id }) : undefined;
  if (!found) throw noSuch('delivery', id);
  return found;
}

function viewDelivery(row: db.DeliverySummary): Delivery {
  const { id, triggerId, templateId, type, event, key, status, reason, runId, replayOf } = row;
  const receivedAt = row.receivedAt.toISOString();
  return { id, triggerId, templateId, type, event, key, status, reason, runId, replayOf, receivedAt };
}
