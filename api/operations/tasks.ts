import { z } from 'zod';
import type { Assignment } from '../../bodies/agents/assignment.ts';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { usageSchema } from '../../bodies/agents/usage.ts';
import * as db from '../../db/task-work.ts';
import { taskStatuses } from '../../db/values/tasks.ts';
import { type DefineOperation, defineOperation } from '../../runtime/contract/operation.ts';
import { anyValue, badCursor, pageOfBatch, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import type { Task } from '../agents.ts';
import { byId } from './define.ts';
import { json } from './responses.ts';

const operation: DefineOperation<AgentTaskService> = defineOperation;

const name = z.string().refine(isName, 'Expected 1 to 200 characters with no control character');
const textOrNull = z.string().nullable();

const taskFields = {
  id: z.string(),
  runId: z.string(),
  stepId: z.string(),
  attempt: z.int(),
  parentTaskId: textOrNull,
  status: z.enum(taskStatuses),
  agentId: textOrNull,
  harness: textOrNull,
  spaceId: textOrNull,
  folder: textOrNull,
  mode: textOrNull,
  prompt: textOrNull,
  schema: anyValue,
  claimedBy: textOrNull,
  output: anyValue,
  error: textOrNull,
  costCents: z.number(),
  tokens: z.number(),
  createdAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
};
const taskSchema = z.object(taskFields).meta({ id: 'Task' });

const listTasks = operation({
  name: 'listTasks',
  summary: 'List tasks, newest first',
  scope: 'read',
  input: pageQuery(z.string().refine(isName, badCursor)).extend({
    status: z.enum(taskStatuses).optional(),
    agentId: name.optional(),
    runId: z.string().refine(isRunId, "Expected a run's id").optional(),
  }),
  output: pageSchema(taskSchema),
  async handler({ limit, cursor, status, agentId, runId }, { service, workspace }) {
    const query = { status, runId, assignee: agentId, before: cursor, limit };
    const batch = await db.listTasks(service.host.database.orm, workspace, query);
    return pageOfBatch(batch, viewTask, ({ id }) => id);
  },
  http: { method: 'get', path: '/v1/tasks' },
});

const getTask = operation({
  name: 'getTask',
  summary: 'Get a task',
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: taskSchema,
  handler: async ({ id }, { service, workspace }) => viewTask(await service.require(workspace, id)),
  http: { method: 'get', path: '/v1/tasks/{id}', allowsTaskToken: true },
});

const claimTask = operation({
  name: 'claimTask',
  summary: 'Claim an open task, and get its token',
  // The task's token can end the task, so claiming needs the same scope as completing.
  scope: 'approve',
  input: byId.extend({
    actor: name.default('unnamed'),
    takeOver: z.boolean().optional().describe('Takes it from an earlier claimant'),
  }),
  positional: ['id'],
  output: z.object({ ...taskFields, token: z.string() }),
  async handler({ id, actor, takeOver = false }, { service, workspace }) {
    const { task, token } = await service.claim(workspace, id, actor, takeOver);
    return { ...viewTask(task), token };
  },
  http: { method: 'post', path: '/v1/tasks/{id}/claim', optionalBody: true, callerField: 'actor' },
});

const reportUsage = operation({
  name: 'reportUsage',
  summary: 'Add to what an open task has cost',
  scope: 'approve',
  input: byId.extend({ usage: usageSchema }),
  positional: ['id', 'usage'],
  output: taskSchema,
  async handler({ id, usage }, { service, workspace }) {
    await service.reportUsage(await service.require(workspace, id), usage);
    return viewTask(await service.require(workspace, id));
  },
  http: { method: 'post', path: '/v1/tasks/{id}/usage', bodyField: 'usage', allowsTaskToken: true },
});

const completeTask = operation({
  name: 'completeTask',
  summary: 'End a task with its output, or with an error',
  // A task can stand behind a gate, so ending one takes the scope that answers gates.
  scope: 'approve',
  input: byId.extend({ outcome: z.custom<{ output: unknown } | { error: string }>() }),
  positional: ['id', 'outcome'],
  handler: ({ id, outcome }, { service, workspace }) => service.host.completeTask(workspace, id, outcome),
  http: {
    method: 'post',
    path: '/v1/tasks/{id}/complete',
    allowsTaskToken: true,
    bodyField: 'outcome',
    body: z.union([z.strictObject({ output: anyValue }), z.strictObject({ error: z.string() })], {
      error: 'Expected {"output": <any JSON>} or {"error": <text>}',
    }),
    responses: { 200: json('The task has ended', z.object({ id: z.string() })) },
    async serve({ input, run }) {
      await run(input);
      return Response.json({ id: input.id });
    },
  },
});

export const taskOperations = [listTasks, getTask, claimTask, reportUsage, completeTask];

export function viewTask(row: db.TaskRow): Task {
  const request = (row.request ?? {}) as Partial<Assignment>;
  return {
    id: row.id,
    runId: row.runId ?? '',
    stepId: row.stepId ?? '',
    attempt: row.attempt ?? 1,
    parentTaskId: row.parentId,
    status: row.status,
    agentId: row.assignee,
    harness: request.harness ?? null,
    spaceId: request.spaceId ?? null,
    folder: request.folder ?? null,
    mode: request.mode ?? null,
    prompt: request.prompt ?? null,
    schema: request.schema ?? null,
    claimedBy: row.claimedBy,
    output: row.outcome?.output ?? null,
    error: row.outcome?.error ?? null,
    costCents: row.costCents,
    tokens: row.tokens,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}
