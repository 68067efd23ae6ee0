import { z } from '@hono/zod-openapi';
import { defineRoute, json, type Route } from '../route.ts';
import { eventSchema, runSchema } from '../schemas.ts';

export const eventRoutes: Route[] = [
  defineRoute({
    operationId: 'sendEvent',
    method: 'post',
    path: '/v1/runs/{id}/events',
    summary: 'Send an event to one run, which keeps it until a step waits for it',
    scope: 'run',
    body: eventSchema,
    responses: { 202: json('The run, once the event is committed', runSchema) },
    handle: async ({ workspace, params, body }) =>
      Response.json(await workspace.send(params.id, body), { status: 202 }),
  }),

  defineRoute({
    operationId: 'publishEvent',
    method: 'post',
    path: '/v1/events',
    summary: 'Publish an event to the workspace: to the steps that wait for it, and the templates that it triggers',
    scope: 'run',
    body: eventSchema,
    responses: { 202: json('The runs that the event started', z.object({ runIds: z.array(z.string()) })) },
    handle: async ({ workspace, body }) => Response.json(await workspace.publish(body), { status: 202 }),
  }),
];
