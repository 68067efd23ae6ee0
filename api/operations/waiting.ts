// The operations that say what is waiting: gates for an answer, and a queued run for its turn.
import { z } from 'zod';
import { countWaitersBefore, findKeyHolder, findKeyOfWaiter } from '../../db/concurrency-keys.ts';
import { countGateWaits } from '../../db/waits.ts';
import { renderedKeyOf } from '../../machines/concurrency-key.ts';
import type { KeyQueuePlace } from '../../machines/run.ts';
import { byId, engineOperation } from './define.ts';
import { requireRunTemplate } from './run-template.ts';

const countGates = engineOperation({
  name: 'countGates',
  summary: 'Count the gates that wait for an answer, in every item and round',
  scope: 'read',
  methodOn: 'none',
  output: z.object({ count: z.int() }),
  handler: async (_, { service: { database }, workspace }) => ({
    count: await countGateWaits(database.orm, workspace),
  }),
  http: { method: 'get', path: '/v1/gates/count' },
});

const getKeyWait = engineOperation({
  name: 'getKeyWait',
  summary: 'Say which concurrency key a run waits for, and behind which runs',
  scope: 'read',
  methodOn: 'none',
  input: byId,
  positional: ['id'],
  output: z.object({
    wait: z
      .object({
        key: z.string(),
        holderId: z.string().nullable(),
        ahead: z.int().describe('How many older runs wait for the key too'),
      })
      .nullable()
      .describe('Null if the run waits for no key. A queued run then waits for a place under `maxParallelRuns`'),
  }),
  async handler({ id }, { service: node, workspace }): Promise<{ wait: KeyQueuePlace | null }> {
    await requireRunTemplate(node, workspace, id);
    const { orm } = node.database;
    const key = await findKeyOfWaiter(orm, { workspace, id });
    if (!key) return { wait: null };
    const holderId = (await findKeyHolder(orm, key))?.id ?? null;
    return { wait: { key: renderedKeyOf(key.key), holderId, ahead: await countWaitersBefore(orm, key, id) } };
  },
  http: { method: 'get', path: '/v1/runs/{id}/key-wait' },
});

export const waitingOperations = [countGates, getKeyWait];
