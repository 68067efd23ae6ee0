import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import type { Orm } from '../../db/database.ts';
import * as db from '../../db/triggers.ts';
import { RunchartError } from '../../machines/errors.ts';
import { triggerSchemas } from '../../machines/template/schema.ts';
import { pageSchema } from '../../runtime/contract/schemas.ts';
import { backfill as backfillRuns } from '../../runtime/triggers/backfill.ts';
import { newToken, switchTrigger } from '../../runtime/triggers/stored.ts';
import { actorField } from './actor.ts';
import { byId, engineOperation } from './define.ts';
import { endOf, timeField, timeOf } from './run-filter.ts';
import { serveTrigger, triggerForCaller, triggerSchema, viewTrigger } from './trigger-view.ts';

const listTriggers = engineOperation({
  name: 'listTriggers',
  summary: "List a template's triggers",
  scope: 'read',
  input: byId,
  positional: ['id'],
  output: pageSchema(triggerSchema),
  async handler({ id }, { service: { catalog, database }, workspace }) {
    await catalog.head(workspace, id);
    return { items: (await db.findTriggersOf(database.orm, workspace, id)).map(viewTrigger), nextCursor: null };
  },
  http: {
    method: 'get',
    path: '/v1/templates/{id}/triggers',
    async serve(request) {
      const { items, nextCursor } = await request.run(request.input);
      return Response.json({ items: items.map((trigger) => triggerForCaller(request, trigger)), nextCursor });
    },
  },
});

const setTriggerEnabled = engineOperation({
  name: 'setTriggerEnabled',
  summary: 'Turn a trigger on or off',
  scope: 'admin',
  input: byId.extend({ enabled: z.boolean() }),
  positional: ['id', 'enabled'],
  output: triggerSchema,
  async handler({ id, enabled }, { service: { catalog, database, settings, triggers }, workspace }) {
    // The built-in templates are seeded first, because seeding them later would undo this change.
    await catalog.seeder.seed(workspace);
    const now = settings.clock.now();
    const row = await database.transaction((orm) => switchTrigger(orm, { workspace, id }, enabled, now));
    triggers.poll();
    return viewTrigger(row);
  },
  http: { method: 'patch', path: '/v1/triggers/{id}', serve: serveTrigger },
});

const backfill = engineOperation({
  name: 'backfill',
  summary: "Start a run for each instant that a template's schedules planned in a past range, unless it has one",
  scope: 'run',
  input: byId.extend({ from: timeField, to: timeField, actor: actorField }),
  positional: ['id'],
  output: z.object({
    items: z.array(
      z.object({
        plannedAt: z.string(),
        triggerId: z.string(),
        outcome: z.enum(['started', 'exists', 'skipped', 'refused']),
        runId: z.string().nullable(),
        reason: z.string().nullable(),
      }),
    ),
  }),
  async handler({ id, from, to, actor }, { service: node, workspace }) {
    const now = node.settings.clock.now();
    const range = { from: timeOf(from, now), to: endOf(to, now) };
    return { items: await backfillRuns(node, { workspace, templateId: id, ...range, actor }) };
  },
  http: { method: 'post', path: '/v1/templates/{id}/backfill', callerField: 'actor' },
});

const putGithubWebhook = engineOperation({
  name: 'putGithubWebhook',
  summary: "Create the workspace's GitHub webhook, or change its secret",
  scope: 'admin',
  input: triggerSchemas.webhook.pick({ secretEnv: true }),
  output: triggerSchema,
  async handler(config, { service: { database }, workspace }) {
    const webhook = { workspace, id: timeOrderedId(), type: 'github', token: newToken(), config };
    return viewTrigger(await db.saveWorkspaceWebhook(database.orm, webhook));
  },
  http: {
    method: 'put',
    path: '/v1/github/webhook',
    body: z.strictObject({ secretEnv: z.string().optional() }).optional(),
    serve: serveTrigger,
  },
});

const getGithubWebhook = engineOperation({
  name: 'getGithubWebhook',
  summary: "Get the workspace's GitHub webhook",
  scope: 'read',
  output: triggerSchema,
  handler: async (_, { service: { database }, workspace }) =>
    viewTrigger(await requireGithubWebhook(database.orm, workspace)),
  http: { method: 'get', path: '/v1/github/webhook', serve: serveTrigger },
});

const deleteGithubWebhook = engineOperation({
  name: 'deleteGithubWebhook',
  summary: "Delete the workspace's GitHub webhook",
  scope: 'admin',
  handler: async (_, { service: { database }, workspace }) =>
    db.deleteTrigger(database.orm, await requireGithubWebhook(database.orm, workspace)),
  http: { method: 'delete', path: '/v1/github/webhook' },
});

export const triggerOperations = [
  listTriggers,
  setTriggerEnabled,
  backfill,
  putGithubWebhook,
  getGithubWebhook,
  deleteGithubWebhook,
];

async function requireGithubWebhook(orm: Orm, workspace: string): Promise<db.TriggerRow> {
  const found = await db.findWorkspaceWebhook(orm, workspace, 'github');
  if (!found) throw new RunchartError('not-found', 'This workspace has no GitHub webhook');
  return found;
}
