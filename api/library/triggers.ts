import { v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import { type DeliveryRow, type DeliverySummary, findDelivery, listDeliveries } from '../../db/deliveries.ts';
import {
  deleteTrigger,
  findTriggersOf,
  findWorkspaceWebhook,
  saveWorkspaceWebhook,
  type TriggerRow,
} from '../../db/triggers.ts';
import { RunchartError } from '../../machines/errors.ts';
import { triggerSchemas } from '../../machines/template/schema.ts';
import { type Delivery, deliveryStatuses, type StoredTrigger } from '../../machines/trigger.ts';
import { isName, isRunId } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { noSuch } from '../../runtime/refusals.ts';
import { replay } from '../../runtime/triggers/replay.ts';
import { newToken, switchTrigger } from '../../runtime/triggers/stored.ts';
import { receiveWebhook } from '../../runtime/triggers/webhook.ts';
import type { TriggerMethods, WebhookMethods } from '../triggers.ts';
import { parseArgument } from './options.ts';
import { badCursor, pageLimit, pageOf } from './paging.ts';

const deliveryFilter = z.strictObject({
  limit: pageLimit,
  cursor: z.string().refine(isRunId, badCursor).optional(),
  templateId: z.string().refine(isName, "Expected a template's id").optional(),
  triggerId: z.string().refine(isRunId, "Expected a trigger's id").optional(),
  status: z.enum(deliveryStatuses).optional(),
});
const githubOptions = triggerSchemas.webhook.pick({ secretEnv: true });

export function triggerMethods(node: Node, workspace: string): TriggerMethods {
  const { database, catalog, settings, triggers } = node;
  const requireDelivery = async (id: string): Promise<DeliveryRow> => {
    const found = isRunId(id) ? await findDelivery(database.orm, { workspace, id }) : undefined;
    if (!found) throw noSuch('delivery', id);
    return found;
  };
  const requireGithubWebhook = async (): Promise<TriggerRow> => {
    const found = await findWorkspaceWebhook(database.orm, workspace, 'github');
    if (!found) throw new RunchartError('not-found', 'This workspace has no GitHub webhook');
    return found;
  };

  return {
    async listTriggers(templateId) {
      await catalog.head(workspace, templateId);
      return { items: (await findTriggersOf(database.orm, workspace, templateId)).map(viewTrigger), nextCursor: null };
    },
    async setTriggerEnabled(id, given) {
      const enabled = parseArgument(z.boolean(), given, 'switch');
      // Or the seeding that came later would undo this.
      await catalog.seeder.seed(workspace);
      const now = settings.clock.now();
      const row = await database.transaction((orm) => switchTrigger(orm, { workspace, id }, enabled, now));
      triggers.poll();
      return viewTrigger(row);
    },

    async listDeliveries(filter) {
      const { limit, cursor, ...rest } = parseArgument(deliveryFilter, filter ?? {}, 'filter');
      const rows = await listDeliveries(database.orm, workspace, { ...rest, before: cursor, limit: limit + 1 });
      return pageOf(rows.map(viewDelivery), limit, ({ id }) => id);
    },
    async getDelivery(id) {
      const row = await requireDelivery(id);
      return { ...viewDelivery(row), data: row.data };
    },
    replayDelivery: async (id) => viewDelivery(await replay(node, await requireDelivery(id))),

    async putGithubWebhook(options) {
      const config = parseArgument(githubOptions, options ?? {}, 'options');
      const webhook = { workspace, id: timeOrderedId(), type: 'github', token: newToken(), config };
      return viewTrigger(await saveWorkspaceWebhook(database.orm, webhook));
    },
    getGithubWebhook: async () => viewTrigger(await requireGithubWebhook()),
    deleteGithubWebhook: async () => deleteTrigger(database.orm, await requireGithubWebhook()),
  };
}

export function webhookMethods(node: Node): WebhookMethods {
  return { receiveWebhook: async (token, request) => viewDelivery(await receiveWebhook(node, token, request)) };
}

function viewTrigger({ id, templateId, type, config, enabled, problem, token, nextRunAt }: TriggerRow): StoredTrigger {
  return {
    ...{ id, templateId, type, enabled: enabled && !problem, ...config },
    ...(problem && { problem }),
    ...(token && { token }),
    ...(nextRunAt && { nextRunAt: nextRunAt.toISOString() }),
  };
}

function viewDelivery(row: DeliverySummary): Delivery {
  const { id, triggerId, templateId, type, event, key, status, reason, runId, replayOf } = row;
  const receivedAt = row.receivedAt.toISOString();
  return { id, triggerId, templateId, type, event, key, status, reason, runId, replayOf, receivedAt };
}
