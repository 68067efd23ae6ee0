import { z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { deliveryStatuses, type StoredTrigger } from '../../../machines/trigger.ts';
import type { Caller } from '../access.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { anyValue, pageOf, pageQuery } from '../schemas.ts';

const triggerSchema = z
  .looseObject({
    id: z.string(),
    templateId: z.string().nullable(),
    type: z.string().describe("`manual`, `schedule`, `webhook`, `github` or an event's name"),
    enabled: z.boolean(),
    problem: z.string().optional().describe('Why a schedule cannot be on'),
    token: z.string().optional().describe("A webhook's, for the scope `admin`"),
    url: z.string().optional().describe("A webhook's, for the scope `admin`"),
    nextRunAt: z.iso.datetime().optional(),
  })
  .openapi('Trigger');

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
  .openapi('Delivery');

/** A webhook's token is a credential, and its URL holds it. */
function shown(c: Context, caller: Caller, { token, ...trigger }: StoredTrigger): object {
  if (token === undefined || !caller.scopes.includes('admin')) return trigger;
  const { origin, pathname } = new URL(c.req.url);
  // The app may be mounted under a prefix, which may itself have a `/v1` in it.
  const prefix = pathname.replace(/\/v1\/(templates\/[^/]+\/triggers|triggers\/[^/]+|github\/webhook)$/, '');
  return { ...trigger, token, url: `${origin}${prefix}/webhooks/${token}` };
}

export const triggerRoutes: Route[] = [
  defineRoute({
    operationId: 'listTriggers',
    method: 'get',
    path: '/v1/templates/{id}/triggers',
    summary: "List a template's triggers",
    scope: 'read',
    responses: { 200: json('All of them', pageOf(triggerSchema)) },
    async handle({ c, caller, workspace, params }) {
      const page = await workspace.listTriggers(params.id);
      return Response.json({ ...page, items: page.items.map((trigger) => shown(c, caller, trigger)) });
    },
  }),

  defineRoute({
    operationId: 'setTriggerEnabled',
    method: 'patch',
    path: '/v1/triggers/{id}',
    summary: 'Turn a trigger on or off',
    scope: 'admin',
    body: z.strictObject({ enabled: z.boolean() }),
    responses: { 200: json('The trigger', triggerSchema) },
    handle: async ({ c, caller, workspace, params, body }) =>
      Response.json(shown(c, caller, await workspace.setTriggerEnabled(params.id, body.enabled))),
  }),

  defineRoute({
    operationId: 'putGithubWebhook',
    method: 'put',
    path: '/v1/github/webhook',
    summary: "Create the workspace's GitHub webhook, or change its secret",
    scope: 'admin',
    body: z.strictObject({ secretEnv: z.string().optional() }).optional(),
    responses: { 200: json('The webhook', triggerSchema) },
    handle: async ({ c, caller, workspace, body }) =>
      Response.json(shown(c, caller, await workspace.putGithubWebhook(body))),
  }),

  defineRoute({
    operationId: 'getGithubWebhook',
    method: 'get',
    path: '/v1/github/webhook',
    summary: "Get the workspace's GitHub webhook",
    scope: 'read',
    responses: { 200: json('The webhook', triggerSchema) },
    handle: async ({ c, caller, workspace }) => Response.json(shown(c, caller, await workspace.getGithubWebhook())),
  }),

  defineRoute({
    operationId: 'deleteGithubWebhook',
    method: 'delete',
    path: '/v1/github/webhook',
    summary: "Delete the workspace's GitHub webhook",
    scope: 'admin',
    responses: { 204: { description: 'Deleted' } },
    async handle({ c, workspace }) {
      await workspace.deleteGithubWebhook();
      return c.body(null, 204);
    },
  }),

  defineRoute({
    operationId: 'listDeliveries',
    method: 'get',
    path: '/v1/deliveries',
    summary: 'List what reached the triggers and what came of it, newest first',
    scope: 'read',
    query: pageQuery.extend({
      templateId: z.string().optional(),
      triggerId: z.string().optional(),
      status: z.enum(deliveryStatuses).optional(),
    }),
    responses: { 200: json('A page of deliveries', pageOf(deliverySchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listDeliveries(query)),
  }),

  defineRoute({
    operationId: 'getDelivery',
    method: 'get',
    path: '/v1/deliveries/{id}',
    summary: 'Get a delivery with what it brought',
    scope: 'read',
    responses: { 200: json('The delivery', deliverySchema.extend({ data: anyValue })) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getDelivery(params.id)),
  }),

  defineRoute({
    operationId: 'replayDelivery',
    method: 'post',
    path: '/v1/deliveries/{id}/replay',
    summary: 'Have a delivery reach its trigger again',
    scope: 'run',
    responses: {
      200: json('The new delivery, which started nothing', deliverySchema),
      202: json('The new delivery, which was accepted', deliverySchema),
    },
    async handle({ workspace, params }) {
      const delivery = await workspace.replayDelivery(params.id);
      return Response.json(delivery, { status: ['ignored', 'failed'].includes(delivery.status) ? 200 : 202 });
    },
  }),
];
