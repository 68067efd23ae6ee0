import { z } from '@hono/zod-openapi';
import { defineRoute, json, type Route } from '../route.ts';
import { anyValue, runSchema } from '../schemas.ts';

const stepQuery = z.strictObject({
  stepId: z.string().optional().describe('Replaces the id in the path, which cannot hold the ids `.` and `..`'),
});

export const stepRoutes: Route[] = [
  defineRoute({
    operationId: 'submitOutput',
    method: 'post',
    path: '/v1/runs/{id}/steps/{stepId}/output',
    summary: 'Answer a step that waits at a gate, or for one task of its own',
    scope: 'approve',
    query: stepQuery,
    body: anyValue,
    responses: { 200: json('The run', runSchema) },
    handle: async ({ workspace, caller, params, query, body }) =>
      Response.json(await workspace.submit(params.id, query.stepId ?? params.stepId, body, { actor: caller.name })),
  }),

  defineRoute({
    operationId: 'killStep',
    method: 'post',
    path: '/v1/runs/{id}/steps/{stepId}/kill',
    summary: 'Fail one open step',
    scope: 'run',
    query: stepQuery,
    responses: { 200: json('The run', runSchema) },
    async handle({ workspace, caller, params, query }) {
      const keepGates = !caller.scopes.includes('approve');
      return Response.json(await workspace.kill(params.id, query.stepId ?? params.stepId, { keepGates }));
    },
  }),
];
