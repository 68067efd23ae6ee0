import { z } from 'zod';
import { listTemplatesWithWorkers } from '../../db/templates.ts';
import { listQueuesOfTokens } from '../../db/tokens.ts';
import { pageSchema } from '../../runtime/contract/schemas.ts';
import { requireTemporal } from '../../runtime/remote/require-temporal.ts';
import { engineOperation } from './define.ts';

const queueSchema = z
  .object({
    name: z.string(),
    backlog: z.int().describe('Roughly how many steps wait for any worker of the queue'),
    workers: z.array(z.object({ id: z.string(), lastSeenAt: z.iso.datetime() })),
  })
  .meta({ id: 'WorkerQueue' });

export const listWorkers = engineOperation({
  name: 'listWorkers',
  summary: 'List the queues that templates, tokens or workers name, each with its workers and its backlog',
  scope: 'read',
  output: pageSchema(queueSchema),
  async handler(_, { service: node, workspace }) {
    const temporal = requireTemporal(node);
    const { orm } = node.database;
    const names = await listQueuesOfTokens(orm, workspace);
    for (const { id, version } of await listTemplatesWithWorkers(orm, workspace)) {
      names.push(...(await node.catalog.version(workspace, id, version)).queues);
    }
    return { items: await temporal.describeQueues(workspace, names), nextCursor: null };
  },
  http: { method: 'get', path: '/v1/workers' },
});
