// The operations that list a run's attempts, and the items and rounds of its loops, including those that have finished.
import { z } from 'zod';
import type { FailureCount, LoopItem, StepAttempt } from '../../machines/attempt.ts';
import { badCursor, lookupId, pageOf, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { engineOperation } from './define.ts';
import { selectionFields, selectSteps } from './step-selection.ts';

const positionCursor = z
  .string()
  .regex(/^\d{1,9}$/, badCursor)
  .transform(Number);
const listInput = pageQuery(positionCursor).extend({ id: lookupId, ...selectionFields });

const common = {
  address: z.string(),
  label: z.string().describe('The items and rounds that it lies in, in words'),
  error: z.string().nullable(),
  startedAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
};

const attemptSchema = z
  .object({
    seq: z.int().describe('Its position among all the attempts of the run'),
    since: z.int().describe('The `seq` of the history entry that began it'),
    stepId: z.string(),
    attempt: z.int(),
    restarts: z.int().describe('How often this attempt had been interrupted before'),
    runRetries: z.int().describe('How often the run had been retried before'),
    lostWorkers: z.int().optional().describe('How often the steps around it had started again on another worker'),
    block: z.object({ id: z.string(), attempt: z.int() }).optional(),
    status: z.enum(['running', 'suspended', 'completed', 'failed', 'cancelled', 'interrupted']),
    ...common,
  })
  .meta({ id: 'StepAttempt' });

const itemStatus = z.enum(['running', 'completed', 'failed', 'cancelled']);
const itemSchema = z
  .object({
    blockId: z.string(),
    status: itemStatus,
    failedStep: z.object({ id: z.string(), address: z.string() }).optional(),
    unmet: z.string().optional().describe("What did not hold of a round's `until`"),
    ...common,
  })
  .meta({ id: 'LoopItem' });

const listAttempts = engineOperation({
  name: 'listAttempts',
  summary: "List the attempts of a run's steps, oldest first",
  scope: 'read',
  methodOn: 'none',
  input: listInput.extend({
    repeated: z.boolean().optional().describe('Lists only those that follow a failure, an interruption or a retry'),
  }),
  positional: ['id'],
  output: pageSchema(attemptSchema),
  async handler({ limit, cursor = 0, repeated, ...input }, { service: node, workspace }) {
    const { includes } = await selectSteps(node, workspace, input);
    const { attempts } = await node.indexes.of({ workspace, id: input.id });
    const found = attempts
      .slice(cursor)
      .filter((attempt) => includes(attempt.stepId, attempt.address) && (!repeated || isRepeated(attempt)));
    return pageOf(found, limit, ({ seq }) => String(seq));
  },
  http: { method: 'get', path: '/v1/runs/{id}/attempts' },
});

const listItems = engineOperation({
  name: 'listItems',
  summary: "List the items and rounds that a run's loops have begun",
  scope: 'read',
  methodOn: 'none',
  input: listInput.extend({
    stepId: z.string().optional().describe('Selects the items or rounds of one block'),
    status: itemStatus.optional(),
    failedFirst: z.boolean().optional().describe('Lists those that have failed before the others'),
    search: z.string().max(200).optional().describe('Text that the label or the address must contain, in any case'),
  }),
  positional: ['id'],
  output: z.object({
    items: z.array(itemSchema),
    nextCursor: z.string().nullable(),
    total: z.int().describe('How many are selected, on all pages'),
    failures: z
      .array(z.object({ blockId: z.string(), stepId: z.string().optional(), count: z.int() }))
      .describe('How many of those have failed, by block and by the step that failed'),
  }),
  async handler({ limit, cursor = 0, status, failedFirst, search = '', ...input }, { service: node, workspace }) {
    const { includes } = await selectSteps(node, workspace, input);
    const { items } = await node.indexes.of({ workspace, id: input.id });
    const sought = search.toLowerCase();
    const found = [...items.values()].filter(
      (item) =>
        item.blockId === (input.stepId ?? item.blockId) &&
        item.status === (status ?? item.status) &&
        includes(item.blockId, item.address) &&
        (sought === '' || `${item.address} ${item.label}`.toLowerCase().includes(sought)),
    );
    if (failedFirst) found.sort((a, b) => Number(b.status === 'failed') - Number(a.status === 'failed'));
    const page = pageOf(found.slice(cursor, cursor + limit + 1), limit, (last) => String(found.indexOf(last) + 1));
    return { ...page, total: found.length, failures: countFailures(found) };
  },
  http: { method: 'get', path: '/v1/runs/{id}/items' },
});

export const attemptOperations = [listAttempts, listItems];

function isRepeated({ attempt, restarts, runRetries, lostWorkers = 0, block }: StepAttempt): boolean {
  return attempt > 1 || restarts + runRetries + lostWorkers > 0 || block !== undefined;
}

function countFailures(items: readonly LoopItem[]): FailureCount[] {
  const counts = new Map<string, FailureCount>();
  for (const { blockId, failedStep } of items.filter(({ status }) => status === 'failed')) {
    const name = JSON.stringify([blockId, failedStep?.id]);
    counts.set(name, { blockId, stepId: failedStep?.id, count: (counts.get(name)?.count ?? 0) + 1 });
  }
  return [...counts.values()];
}
