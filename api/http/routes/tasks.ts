import { z } from '@hono/zod-openapi';
import { defineRoute, json, type Route } from '../route.ts';
import { anyValue } from '../schemas.ts';

export const taskRoutes: Route[] = [
  defineRoute({
    operationId: 'completeTask',
    method: 'post',
    path: '/v1/tasks/{id}/complete',
    summary: 'End a task with its output, or with an error',
    // A task can stand behind a gate, so ending one takes the scope that answers gates.
    scope: 'approve',
    body: z.union([z.strictObject({ output: anyValue }), z.strictObject({ error: z.string() })], {
      error: 'Expected {"output": <any JSON>} or {"error": <text>}',
    }),
    responses: { 200: json('The task has ended', z.object({ id: z.string() })) },
    async handle({ workspace, params, body }) {
      await workspace.completeTask(params.id, body);
      return Response.json({ id: params.id });
    },
  }),
];
