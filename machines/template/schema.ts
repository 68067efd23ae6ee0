import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../json.ts';
import { type JsonSchema, reducers, StepKind } from './model.ts';

// These schemas describe a template as it may be written: in the full form, the short form or as a Control Center
// export.

const name = z.string().min(1);
const names = z.array(name);
const positive = z.int().min(1);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable');

// Users' values pass through untouched, since zod's own records drop a key called `__proto__`.
const anyJson = z.unknown() as z.ZodType<Json>;
const anyObject = z.unknown().refine(isObject, 'must be an object').meta({ type: 'object' }) as z.ZodType<JsonObject>;

/** A stored name goes into an indexed text column, which limits its length and its characters. */
export const storedName = name
  .max(200)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must have no control characters or lone surrogates');

// A URL cannot have "." or ".." as a path segment.
const templateId = storedName.refine((id) => id !== '.' && id !== '..', 'must be more than "." or ".."');

/** YAML reads an unquoted `true` or `1` as a boolean or a number. As a route, it means that text. */
const route = z.union([name, z.boolean(), z.number()]);

export const commonExtrasSchema = z.looseObject({
  runWhen: z
    .strictObject({ key: name, in: z.array(anyJson), skippedOutput: anyJson.optional() })
    .optional()
    .describe("Skips the step unless the key's value is in the list."),
  idempotent: z.boolean().optional().describe('With false, an interrupted step fails and does not run again.'),
  awaitApproval: z.boolean().optional().describe('The step may wait without limit.'),
  suspendTimeoutMs: positive.optional().describe('How long it may wait for an answer, an event or tasks.'),
  allowUnresolvedPlaceholders: z.boolean().optional().describe('A placeholder with no value renders empty.'),
  allow: names.optional().describe('Codes of warnings to silence on this step.'),
});

export const triggerExtrasSchema = commonExtrasSchema.extend({ eventType: name.optional() });

export const configSchema = z
  .strictObject({
    prompt: z.string().describe('What an agent or a person is asked.'),
    script: z.string().describe('What bash runs.'),
    agentId: name.describe('The id of an agent, or "role:<name>".'),
    teamId: name,
    dispatchMode: z.enum(['allParallel', 'manager']),
    inputKeys: names.describe('Keys that the step reads.'),
    repoIds: names,
    outputKey: name.describe("The key of the run's state that gets the output."),
    label: z.string(),
    outputSchema: z.unknown().meta({ type: ['object', 'boolean'] }) as z.ZodType<JsonSchema>,
    reducer: z.enum(reducers).describe('How the output joins a value that is already there.'),
    retryPolicy: z
      .strictObject({
        maxAttempts: positive,
        backoff: z.enum(['exponential', 'linear']),
        initialDelayMs: z.int().min(0),
      })
      .partial(),
    continueOnFail: z.boolean().describe('The run goes on if the step fails.'),
    timeoutMs: positive.describe('Bounds one attempt, with its waits.'),
    extras: commonExtrasSchema.describe("The body's own settings."),
  })
  .partial();

export const edgeSchema = z.strictObject({ sourceStepIds: names, routeKey: route.optional() });

export const stepSchema = z.strictObject({
  id: name,
  kind: z.enum(StepKind).optional().describe('When the step runs.'),
  bodyKey: z.string().optional().describe('What the step does. A script or a prompt implies one.'),
  triggers: z.array(edgeSchema).optional(),
  after: z.union([name, names]).optional().describe('The step or steps that this one follows.'),
  route: route.optional().describe('The route that the router in "after" must choose.'),
  waitForStepIds: names.optional().describe('What a join waits for. Default: its sources.'),
  config: configSchema.optional(),
  ...configSchema.shape,
  x: z.number().optional(),
  y: z.number().optional(),
});

export const inputSchema = z.strictObject({
  key: name,
  type: z.enum(['text', 'multiline', 'number', 'boolean', 'select', 'repo']).optional(),
  label: z.string().optional(),
  required: z.boolean().optional(),
  defaultValue: anyJson.optional(),
  helpText: z.string().optional(),
  placeholder: z.string().optional(),
  options: z.array(z.string()).optional(),
});

/** These are the object forms of an entry of `on`, each under the key that identifies it. */
export const triggerSchemas = {
  manual: z.strictObject({ manual: z.literal(true), input: anyObject.optional() }),
  event: z.strictObject({ event: storedName, match: anyObject.optional(), input: anyObject.optional() }),
  schedule: z.strictObject({
    schedule: name,
    timezone: name.optional(),
    catchUp: z.enum(['latest', 'skip']).optional(),
    input: anyObject.optional(),
  }),
  webhook: z.strictObject({
    webhook: z.literal(true),
    events: names.optional(),
    secretEnv: variable.optional(),
    match: anyObject.optional(),
    input: anyObject.optional(),
  }),
};

export const ruleSchema = z.strictObject({
  step: name,
  requires: z.strictObject({ step: name, route: route.optional() }),
});

export const templateSchema = z.strictObject({
  id: templateId,
  name: z.string().optional(),
  description: z.string().optional(),
  isEnabled: z.boolean().optional(),
  maxParallelRuns: z.int32().min(1).optional().describe('Further runs queue, oldest first.'),
  maxCostCents: z.number().positive().optional().describe('The budget of one run and its children.'),
  cwd: name.optional().describe("Where scripts and agents work. Default: the run's own folder."),
  mode: z
    .enum(['review', 'plan', 'chat'])
    .optional()
    .describe('With "chat", agents that have no space may edit files.'),
  secrets: z.array(variable).optional().describe("Variables of the engine's environment that scripts get."),
  on: z
    .array(z.union([z.enum(['manual', 'webhook']), ...Object.values(triggerSchemas)]))
    .optional()
    .describe('What starts a run.'),
  inputs: z.array(inputSchema).optional().describe('What a run is given.'),
  rules: z.array(ruleSchema).optional().describe('Promises that are proved before the template is saved.'),
  steps: z.array(stepSchema).min(1),
  // An editor, an export or a GET request adds these fields, and loading ignores them.
  $schema: z.string().optional(),
  version: anyJson.optional(),
  export_schema: z.literal(1).optional(),
  workspace_id: anyJson.optional(),
});

/** This maps our field names to those in a Control Center export. */
export const exportedNames = {
  template: { id: 'template_id', isEnabled: 'is_enabled', maxParallelRuns: 'max_parallel_runs' },
  step: { bodyKey: 'body_key', waitForStepIds: 'wait_for_step_ids' },
  edge: { sourceStepIds: 'source_step_ids', routeKey: 'route_key' },
} as const;
