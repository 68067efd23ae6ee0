import { z } from '@hono/zod-openapi';
import { defineRoute, json, type Route } from '../route.ts';
import { pageOf } from '../schemas.ts';

const keys = z.array(z.string()).nullable().describe('Null where it depends on the step');

const bodySchema = z
  .object({
    key: z.string(),
    description: z.string().nullable(),
    config: z.looseObject({}).nullable().describe('A JSON Schema'),
    reads: keys,
    writes: keys,
    routes: keys,
    outputKey: z.string().nullable(),
    endsRun: z.boolean(),
    supportsDryRun: z.boolean(),
  })
  .openapi('Body');

export const bodyRoutes: Route[] = [
  defineRoute({
    operationId: 'listBodies',
    method: 'get',
    path: '/v1/bodies',
    summary: 'List the bodies that steps can use',
    scope: 'read',
    responses: { 200: json("Every body's declaration, in one page", pageOf(bodySchema)) },
    handle: async ({ engine }) => Response.json({ items: engine.listBodies(), nextCursor: null }),
  }),
];
