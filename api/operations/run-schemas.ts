import { z } from 'zod';
import { runStatuses, stepStatuses, waitKinds } from '../../machines/run.ts';
import { anyObject, anyValue } from '../../runtime/contract/schemas.ts';

const time = z.iso.datetime();

const stepSchema = z
  .object({
    id: z.string(),
    status: z.enum(stepStatuses),
    attempts: z.int(),
    error: z.string().nullable(),
    route: z.string().nullable(),
    startedAt: time.nullable(),
    finishedAt: time.nullable(),
    costCents: z.number(),
    tokens: z.number(),
    progress: anyValue,
    waitingFor: z.looseObject({ kind: z.enum(waitKinds), deadline: time.nullable() }).nullable(),
    answeredBy: z.string().nullable(),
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
  createdAt: time,
  finishedAt: time.nullable(),
};

export const runSummarySchema = z.object(summary).meta({ id: 'RunSummary' });
export const runSchema = z.object({ ...summary, state: anyObject, steps: z.array(stepSchema) }).meta({ id: 'Run' });
