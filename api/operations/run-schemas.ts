import { z } from 'zod';
import { runStatuses, stepStatuses, waitKinds } from '../../machines/run.ts';
import { anyObject, anyValue } from '../../runtime/contract/schemas.ts';

const time = z.iso.datetime();

const stepState = {
  status: z.enum(stepStatuses),
  attempts: z.int(),
  error: z.string().nullable(),
  route: z.string().nullable(),
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
  costCents: z.number(),
  tokens: z.number(),
  progress: anyValue,
  waitingFor: z
    .looseObject({
      kind: z.enum(waitKinds),
      deadline: time.nullable(),
      opening: z.string().optional().describe('Differs each time that a gate asks. Send it with the answer'),
    })
    .nullable(),
  answeredBy: z.string().nullable(),
  pause: z
    .object({ before: z.enum(['attempt', 'round']), until: time })
    .optional()
    .describe('A running step has this while it only waits for its next attempt or round'),
  remote: z
    .object({ queue: z.string(), worker: z.string().optional(), waitingFor: z.string().optional() })
    .optional()
    .describe('Present while the step executes on a worker, or waits for one'),
};

const instanceSchema = z
  .object({
    address: z.string().describe('Names the step in its item or round, such as `test[2]`'),
    label: z.string().describe('The item or round, in words'),
    ...stepState,
  })
  .meta({ id: 'StepInLoop' });

const blockSchema = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('steps') }),
    z.object({ type: z.literal('each'), total: z.int(), completed: z.int(), failed: z.int() }),
    z.object({ type: z.literal('repeat'), round: z.int(), max: z.int() }),
  ])
  .meta({ id: 'BlockProgress' });

const stepSchema = z
  .object({
    id: z.string(),
    ...stepState,
    parent: z.string().optional().describe('The id of the block that the step lies in'),
    handler: z.enum(['onFailure', 'finally']).optional(),
    block: blockSchema.optional(),
    instances: z
      .array(instanceSchema)
      .optional()
      .describe(
        'Inside a loop, the step in each item or round that is open or has failed, and in the latest that ended',
      ),
  })
  .meta({ id: 'Step' });

const summary = {
  id: z.string(),
  templateId: z.string(),
  templateVersion: z.int(),
  status: z.enum(runStatuses),
  error: z.string().nullable(),
  warnings: z.array(z.string()),
  input: anyObject,
  dryRun: z.boolean(),
  costCents: z.number(),
  tokens: z.number(),
  parentPipelineRunId: z.string().nullable(),
  startedBy: z.string().nullable(),
  createdAt: time,
  finishedAt: time.nullable(),
};

export const runSummarySchema = z
  .object({ ...summary, waitsForKey: z.string().optional().describe('The concurrency key that it is queued for') })
  .meta({ id: 'RunSummary' });
export const runSchema = z.object({ ...summary, state: anyObject, steps: z.array(stepSchema) }).meta({ id: 'Run' });
