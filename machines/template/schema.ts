import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../json.ts';
import { duration } from './duration.ts';
import { conflictPolicies, type JsonSchema, reducers, StepKind, toolKinds } from './model.ts';
import { queueName } from './placement.ts';
import { sandboxSchema } from './sandbox.ts';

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

const jsonSchema = z.unknown().meta({ type: ['object', 'boolean'] }) as z.ZodType<JsonSchema>;
const mode = z.enum(['review', 'plan', 'chat']);

const env = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
  .superRefine((variables, check) => {
    const message = 'is not the name of an environment variable, which has only letters, digits and "_"';
    for (const key of Object.keys(variables)) {
      if (variable.safeParse(key).error) check.addIssue({ code: 'custom', message, path: [key] });
    }
  })
  .overwrite((variables) =>
    Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, String(value)])),
  ) as z.ZodType<Record<string, string>>;

const retryPolicy = z
  .strictObject({
    maxAttempts: positive,
    backoff: z.enum(['exponential', 'linear', 'fixed']),
    initialDelayMs: duration(z.int().min(0)),
    maxDelayMs: duration(z.int().min(0)),
  })
  .partial();

/** An item is kept under this key. A key of digits is refused because JavaScript would move it to the front of a matrix. */
export const itemKey = z
  .string()
  .regex(/^[^\s\d.{}[\]$-][^\s.{}[\]]*$/, 'must be a name with no spaces or dots')
  .refine((key) => !['state', 'input', 'steps', 'run'].includes(key), 'must not be state, input, steps or run');

export const untilConditionSchema = z.union([name, z.strictObject({ step: name, route: route.optional() })]);

export const repeatSchema = z.strictObject({
  until: z.union([untilConditionSchema, z.array(untilConditionSchema).min(1)]).describe('What must hold in one round.'),
  max: positive.optional().describe('The most rounds. Default: 5.'),
  delayMs: duration(z.int().min(0)).optional().describe('The pause between rounds.'),
});

const itemList = z.union([z.array(anyJson), name]);

/** The steps of a block, and handlers, are read one by one with `stepSchema`. */
const stepList = z.array(z.unknown());

const handlerFields = {
  onFailure: stepList.optional().describe('Steps that run in order when this is about to end failed or cancelled.'),
  finally: stepList.optional().describe('Steps that run in order at the end, whatever the outcome.'),
};

export const commonExtrasSchema = z.looseObject({
  runWhen: z
    .strictObject({ key: name, in: z.array(anyJson), skippedOutput: anyJson.optional() })
    .optional()
    .describe("Skips the step unless the key's value is in the list."),
  idempotent: z.boolean().optional().describe('With false, an interrupted step fails and does not run again.'),
  awaitApproval: z.boolean().optional().describe('The step may wait without limit.'),
  suspendTimeoutMs: duration(positive).optional().describe('How long it may wait for an answer, an event or tasks.'),
  allowUnresolvedPlaceholders: z.boolean().optional().describe('A placeholder with no value renders empty.'),
  allow: names.optional().describe('Codes of warnings to silence on this step.'),
});

export const triggerExtrasSchema = commonExtrasSchema.extend({ eventType: name.optional() });

const showItem = z.union([z.literal('diff'), z.strictObject({ markdown: name }), z.strictObject({ artifact: name })], {
  error: 'expected diff, { markdown: <text> } or { artifact: <path> }',
});

export const gateFieldsSchema = z
  .object({
    approvers: z.array(name).min(1).describe('Only these may answer: names, and groups as "group:<name>".'),
    quorum: positive.describe('How many different people must approve.'),
    notStarter: z.boolean().describe('Whoever started, retried, replayed or forked the run may not approve it.'),
    show: z
      .array(showItem)
      .max(20)
      .describe('What the approver sees: diff, { markdown: <text> } and { artifact: <path> }.'),
  })
  .partial();

export const configSchema = z
  .strictObject({
    prompt: z.string().describe('What an agent or a person is asked.'),
    script: z.string().describe('What bash runs.'),
    agentId: name.describe('The id of an agent, or "role:<name>".'),
    teamId: name,
    dispatchMode: z.enum(['allParallel', 'manager']),
    model: name.describe('The model that the agent uses.'),
    tools: z
      .strictObject({ allow: z.array(z.enum(toolKinds)), deny: z.array(z.enum(toolKinds)) })
      .partial()
      .describe('The kinds of tool that the agent may use.'),
    mcpServers: names.describe('Servers from mcpServers in runchart.yaml that the agent also gets.'),
    continues: name.describe('The step whose conversation the agent goes on with.'),
    inputKeys: names.describe('Keys that the step reads.'),
    repoIds: names,
    outputKey: name.describe("The key of the run's state that gets the output."),
    label: z.string(),
    outputSchema: jsonSchema,
    reducer: z.enum(reducers).describe('How the output joins a value that is already there.'),
    retryPolicy,
    continueOnFail: z.boolean().describe('The run goes on if the step fails.'),
    timeoutMs: duration(positive).describe('Bounds one attempt, with its waits.'),
    run: name.describe('A script that stops at the first command that fails.'),
    ask: name.describe('A question for a person. The steps after it run if it is approved.'),
    ...gateFieldsSchema.shape,
    checkout: name.describe('The repository of a worktree for this run. The steps after it work there.'),
    ref: name.describe('The branch, tag, commit or full ref to check out.'),
    branch: name.describe('The branch to commit on.'),
    if: name.describe('A CEL expression. False skips the step and what depends on it.'),
    optional: z.boolean().describe('A false "if" skips only this step.'),
    env: env.describe('Variables for the scripts of this step or block.'),
    cwd: name.describe('Where this step or block works.'),
    secrets: z.array(variable).describe("Variables of the engine's environment that this step or block gets."),
    mode: mode.describe('With "chat", the agents of this step or block may edit files.'),
    sandbox: sandboxSchema.describe('Confines the scripts and agents of this step or block.'),
    runsOn: queueName.describe('The queue of workers that executes this step, or this block on one worker.'),
    interruptible: z.boolean().describe('With false, a newer run does not cancel this one once the step has begun.'),
    undoes: name.describe('The handler runs only if this step has begun.'),
    artifacts: names.min(1).max(100).describe("Globs of the files in the step's folder that are stored when it ends."),
    restore: names.min(1).describe("Earlier steps whose artifacts are put in this step's folder before it starts."),
    extras: commonExtrasSchema.describe("The body's own settings."),
  })
  .partial();

export const edgeSchema = z.strictObject({ sourceStepIds: names, routeKey: route.optional() });

export const stepSchema = z.strictObject({
  id: name,
  kind: z.enum(StepKind).optional().describe('When the step runs.'),
  bodyKey: z
    .string()
    .optional()
    .describe('What the step does. Each of run, ask, checkout, script and prompt implies one.'),
  triggers: z.array(edgeSchema).optional(),
  after: z.union([name, names]).optional().describe('The step or steps that this one follows.'),
  route: route.optional().describe('The route that the router in "after" must choose.'),
  waitForStepIds: names.optional().describe('What a join waits for. Default: its sources.'),
  config: configSchema.optional(),
  ...configSchema.shape,
  steps: stepList.min(1).optional().describe('The steps of this block.'),
  each: z
    .union([itemList, z.record(itemKey, itemList)])
    .optional()
    .describe('Runs for every item of a list, or for every combination of a map of lists.'),
  as: itemKey.optional().describe('The key of the item. Default: item.'),
  concurrency: positive.optional().describe('How many items run at a time. Default: 8.'),
  onItemFailure: z.enum(['fail', 'continue']).optional(),
  repeat: repeatSchema.optional().describe('Runs again until a condition holds.'),
  ...handlerFields,
  x: z.number().optional(),
  y: z.number().optional(),
});

export const inputSchema = z.strictObject({
  key: name,
  type: z.enum(['text', 'multiline', 'number', 'boolean', 'select', 'repo', 'json']).optional(),
  label: z.string().optional(),
  required: z.boolean().optional(),
  defaultValue: anyJson.optional(),
  helpText: z.string().optional(),
  placeholder: z.string().optional(),
  options: z.array(z.string()).optional(),
  schema: jsonSchema.optional().describe('A JSON Schema that the value must fit.'),
});

const triggerFields = {
  input: anyObject.optional().describe('Added to the input as it stands. What the trigger brings wins over it.'),
  id: storedName.optional().describe('Tells the entry apart from others of its type.'),
  if: name.optional().describe('A CEL expression over what the trigger brings. False starts no run.'),
  with: anyObject.optional().describe('Inputs that are rendered from what the trigger brings, and win over it.'),
};

const concurrencySchema = z.strictObject({
  key: name.describe("Rendered from the run's input."),
  onConflict: z.enum(conflictPolicies).optional().describe('What a start does when its key is held. Default: queue.'),
  group: storedName.optional().describe('Templates with the same group share their keys.'),
});

/** These are the object forms of an entry of `on`, each under the key that identifies it. */
export const triggerSchemas = {
  manual: z.strictObject({ manual: z.literal(true), ...triggerFields }),
  event: z.strictObject({ event: storedName, match: anyObject.optional(), ...triggerFields }),
  schedule: z.strictObject({
    schedule: name,
    timezone: name.optional(),
    catchUp: z.enum(['latest', 'skip']).optional(),
    ...triggerFields,
  }),
  webhook: z.strictObject({
    webhook: z.literal(true),
    events: names.optional(),
    secretEnv: variable.optional(),
    match: anyObject.optional(),
    ...triggerFields,
  }),
};

export const ruleSchema = z.strictObject({
  step: name,
  requires: z.strictObject({
    step: name,
    route: route.optional(),
    unchanged: z.boolean().optional().describe('The files must be as they were when that step started.'),
  }),
});

export const templateSchema = z.strictObject({
  id: templateId,
  name: z.string().optional(),
  description: z.string().optional(),
  isEnabled: z.boolean().optional(),
  maxParallelRuns: z.int32().min(1).optional().describe('Further runs queue, oldest first.'),
  concurrency: concurrencySchema.optional().describe('Allows one run at a time for each key.'),
  retentionDays: z.number().positive().optional().describe('Its runs are deleted this many days after they end.'),
  maxCostCents: z.number().positive().optional().describe('The budget of one run and its children.'),
  cwd: name.optional().describe("Where scripts and agents work. Default: the run's own folder."),
  mode: mode.optional().describe('With "chat", agents that have no space may edit files.'),
  sandbox: sandboxSchema.optional().describe('Confines every script and agent.'),
  runsOn: queueName.optional().describe('The queue of workers, one of which executes the whole run.'),
  env: env.optional().describe('Variables for every script.'),
  defaults: z
    .strictObject({ timeoutMs: duration(positive), retryPolicy })
    .partial()
    .optional()
    .describe('For every step but gates, waits and blocks.'),
  secrets: z.array(variable).optional().describe("Variables of the engine's environment that scripts get."),
  on: z
    .array(z.union([z.enum(['manual', 'webhook']), ...Object.values(triggerSchemas)]))
    .optional()
    .describe('What starts a run.'),
  inputs: z.array(inputSchema).optional().describe('What a run is given.'),
  rules: z.array(ruleSchema).optional().describe('Promises that are proved before the template is saved.'),
  steps: z.array(stepSchema).min(1),
  ...handlerFields,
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
