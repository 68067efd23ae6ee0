import { z } from '@hono/zod-openapi';
import { RunchartError } from '../../../machines/errors.ts';
import { deliveryStatuses } from '../../../machines/trigger.ts';
import { json } from '../../operations/responses.ts';
import { RequestError } from '../problem.ts';
import { problemSchema } from '../problem-schema.ts';
import type { Route } from '../route.ts';

const receipt = z.object({
  deliveryId: z.string(),
  status: z.enum(deliveryStatuses),
  reason: z.string().nullable(),
  runId: z.string().nullable(),
});

const mediaTypes = [
  'application/json',
  'application/x-www-form-urlencoded',
  'multipart/form-data',
  'application/xml',
  'text/plain',
];

/** This route takes no bearer token, because the signature authenticates the sender. */
const receive: Route = (app, engine) => {
  app.openAPIRegistry.registerPath({
    operationId: 'receiveWebhook',
    method: 'post',
    path: '/webhooks/{token}',
    summary: 'Deliver a signed webhook',
    security: [],
    request: {
      params: z.object({ token: z.string() }),
      headers: z.object({ 'X-Hub-Signature-256': z.string().describe('`sha256=<hex HMAC-SHA256 of the body>`') }),
      body: { content: Object.fromEntries(mediaTypes.map((type) => [type, { schema: {} }])) },
    },
    responses: {
      200: json('It was ignored, for the reason given', receipt),
      202: json('It was accepted', receipt),
      default: { description: 'A refusal', content: { 'application/problem+json': { schema: problemSchema } } },
    },
  });
  app.post('/webhooks/:token', async (c) => {
    const { id, status, reason, runId } = await engine.receiveWebhook(c.req.param('token'), c.req.raw).catch(ofRequest);
    if (status === 'failed') throw new RunchartError('invalid-input', `No run could start. ${reason}`);
    return Response.json({ deliveryId: id, status, reason, runId }, { status: status === 'ignored' ? 200 : 202 });
  });
};

/** A body that is too large or malformed gets the status that it has on the other routes: 413 or 400. */
function ofRequest(error: unknown): never {
  if (!(error instanceof RunchartError)) throw error;
  if (error.code === 'limit') throw new RequestError('limit', error.message, 413);
  throw error.code === 'invalid-input' ? new RequestError('invalid-request', error.message) : error;
}

export const webhookRoutes: Route[] = [receive];
