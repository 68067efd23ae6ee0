import { z } from '@hono/zod-openapi';
import { isObject, type JsonObject } from '../../machines/json.ts';
import { runStatuses, stepStatuses, waitKinds } from '../../machines/run.ts';

/** Users' values pass through untouched. A schema that copied them would lose a key called `__proto__`. */
export const anyObject = z.custom<JsonObject>(isObject, 'Expected an object').openapi({ type: 'object' });
export const anyValue = z
  .custom<unknown>((value) => value !== undefined, 'Required')
  .openapi({
    type: ['object', 'array', 'string', 'number', 'boolean', 'null'],
  });

const time = z.iso.datetime();

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).optional().describe('Default 50'),
  cursor: z.string().optional().describe('The `nextCursor` of the page before'),
});

export function pageOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

export const eventSchema = z.strictObject({ type: z.string().min(1), data: anyValue.optional() }).openapi('Event');

export const issueSchema = z
  .object({
    severity: z.enum(['error', 'warning']),
    code: z.string(),
    message: z.string(),
    stepId: z.string().optional(),
    line: z.int().optional(),
    column: z.int().optional(),
    path: z
      .array(z.object({ type: z.string(), stepId: z.string(), route: z.string().optional(), text: z.string() }))
      .optional()
      .describe('On a finding: the shortest list of choices that leads to it'),
  })
  .openapi('Issue');

export const problemSchema = z
  .object({
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    issues: z.array(issueSchema).optional(),
  })
  .openapi('Problem');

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
  .openapi('Step');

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

export const runSummarySchema = z.object(summary).openapi('RunSummary');
export const runSchema = z.object({ ...summary, state: anyObject, steps: z.array(stepSchema) }).openapi('Run');
