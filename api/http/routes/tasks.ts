import { z } from '@hono/zod-openapi';
import { usageSchema } from '../../../bodies/agents/usage.ts';
import { taskStatuses } from '../../../db/values/tasks.ts';
import { defineRoute, json, type Route } from '../route.ts';
import { anyValue, pageOf, pageQuery } from '../schemas.ts';

const text = z.string().nullable();

const taskFields = {
  ...{ id: z.string(), runId: z.string(), stepId: z.string(), attempt: z.int(), parentTaskId: text },
  ...{ status: z.enum(taskStatuses), agentId: text, harness: text, spaceId: text, folder: text, mode: text },
  ...{ prompt: text, schema: anyValue, claimedBy: text, output: anyValue, error: text },
  ...{
    costCents: z.number(),
    tokens: z.number(),
    createdAt: z.iso.datetime(),
    finishedAt: z.iso.datetime().nullable(),
  },
};
const taskSchema = z.object(taskFields).openapi('Task');

export const taskRoutes: Route[] = [
  defineRoute({
    operationId: 'listTasks',
    method: 'get',
    path: '/v1/tasks',
    summary: 'List tasks',
    scope: 'read',
    query: pageQuery.extend({
      status: z.enum(taskStatuses).optional(),
      agentId: z.string().optional(),
      runId: z.string().optional(),
    }),
    responses: { 200: json('A page, newest first', pageOf(taskSchema)) },
    handle: async ({ workspace, query }) => Response.json(await workspace.listTasks(query)),
  }),

  defineRoute({
    operationId: 'getTask',
    method: 'get',
    path: '/v1/tasks/{id}',
    summary: 'Get a task',
    scope: 'read',
    orOwnTaskToken: true,
    responses: { 200: json('The task', taskSchema) },
    handle: async ({ workspace, params }) => Response.json(await workspace.getTask(params.id)),
  }),

  defineRoute({
    operationId: 'claimTask',
    method: 'post',
    path: '/v1/tasks/{id}/claim',
    summary: 'Claim an open task, and get its token',
    // Its token can end it.
    scope: 'approve',
    body: z.strictObject({ takeOver: z.boolean().optional().describe('Takes it from an earlier claimant') }).nullish(),
    responses: { 200: json('The task with its token', z.object({ ...taskFields, token: z.string() })) },
    handle: async ({ workspace, caller, params, body }) =>
      Response.json(await workspace.claimTask(params.id, { ...body, actor: caller.name })),
  }),

  defineRoute({
    operationId: 'reportUsage',
    method: 'post',
    path: '/v1/tasks/{id}/usage',
    summary: 'Add to what an open task has cost',
    scope: 'approve',
    orOwnTaskToken: true,
    body: usageSchema,
    responses: { 200: json('The task', taskSchema) },
    handle: async ({ workspace, params, body }) => Response.json(await workspace.reportUsage(params.id, body)),
  }),

  defineRoute({
    operationId: 'completeTask',
    method: 'post',
    path: '/v1/tasks/{id}/complete',
    summary: 'End a task with its output, or with an error',
    // A task can stand behind a gate, so ending one takes the scope that answers gates.
    scope: 'approve',
    orOwnTaskToken: true,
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
