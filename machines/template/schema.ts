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
    maxAttempts: positive.describe('The number of attempts in all. Default: 1.'),
    backoff: z
      .enum(['exponential', 'linear', 'fixed'])
      .describe('How the delay grows with each attempt. Default: exponential.'),
    initialDelayMs: duration(z.int().min(0)).describe('The delay after the first attempt. Default: 1s.'),
    maxDelayMs: duration(z.int().min(0)).describe('The longest delay.'),
  })
  .partial();

/** An item is kept under this key. A key of digits is refused because JavaScript would move it to the front of a matrix. */
export const itemKey = z
  .string()
  .regex(/^[^\s\d.{}[\]$-][^\s.{}[\]]*$/, 'must be a name with no spaces or dots')
  .refine((key) => !['state', 'input', 'steps', 'run'].includes(key), 'must not be state, input, steps or run');

export const untilConditionSchema = z.union([name, z.strictObject({ step: name, route: route.optional() })]);

export const repeatSchema = z.strictObject({
  until: z
    .union([untilConditionSchema, z.array(untilConditionSchema).min(1)])
    .describe('The condition that ends the loop.'),
  max: positive.optional().describe('The maximum number of rounds. Default: 5.'),
  delayMs: duration(z.int().min(0)).optional().describe('The pause between rounds.'),
});

const itemList = z.union([z.array(anyJson), name]);

/** The steps of a block, and handlers, are read one by one with `stepSchema`. */
const stepList = z.array(z.unknown());

const handlerFields = {
  onFailure: stepList.optional().describe('Steps that run in order when the run or the block fails or is cancelled.'),
  finally: stepList.optional().describe('Steps that run in order at the end, whatever the outcome.'),
};

export const commonExtrasSchema = z.looseObject({
  runWhen: z
    .strictObject({ key: name, in: z.array(anyJson), skippedOutput: anyJson.optional() })
    .optional()
    .describe("Skips the step unless the key's value is in the list."),
  idempotent: z.boolean().optional().describe('With false, an interrupted step fails and does not run again.'),
  awaitApproval: z.boolean().optional().describe('With true, the step may wait without limit.'),
  suspendTimeoutMs: duration(positive)
    .optional()
    .describe("How long the step may wait for an answer, an event or tasks. Default: the engine's setting."),
  allowUnresolvedPlaceholders: z.boolean().optional().describe('With true, a placeholder with no value renders empty.'),
  allow: names
    .optional()
    .describe('The codes of warnings to silence on this step. A trigger step also silences those about "on".'),
});

export const triggerExtrasSchema = commonExtrasSchema.extend({
  eventType: name.optional().describe('On a trigger step, the type of trigger whose runs enter here.'),
});

const showItem = z.union([z.literal('diff'), z.strictObject({ markdown: name }), z.strictObject({ artifact: name })], {
  error: 'expected diff, { markdown: <text> } or { artifact: <path> }',
});

export const gateFieldsSchema = z
  .object({
    approvers: z.array(name).min(1).describe('The only people who may answer: names, and groups as "group:<name>".'),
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
    script: z.string().describe('A bash script that goes on after a command fails. Prefer "run".'),
    agentId: name.describe('The id of an agent, or "role:<name>".'),
    teamId: name.describe('The id of the team that is asked, in place of one agent.'),
    dispatchMode: z
      .enum(['allParallel', 'manager'])
      .describe('Whether all members of the team are asked, or only its leader. Default: allParallel.'),
    model: name.describe('The model that the agent uses.'),
    tools: z
      .strictObject({ allow: z.array(z.enum(toolKinds)), deny: z.array(z.enum(toolKinds)) })
      .partial()
      .describe('The kinds of tool that the agent may use.'),
    mcpServers: names.describe('Servers from mcpServers in runchart.yaml that the agent also gets.'),
    continues: name.describe('The step whose conversation the agent goes on with.'),
    inputKeys: names.describe('Keys that the step reads.'),
    repoIds: names.describe('The repositories that a space checks out.'),
    outputKey: name.describe("The key of the run's state that gets the output."),
    label: z.string().describe("The step's name for people. Default: its id."),
    outputSchema: jsonSchema.describe('A JSON Schema that the output must fit.'),
    reducer: z
      .enum(reducers)
      .describe('How the output is combined with a value that is already under its key. Default: override.'),
    retryPolicy: retryPolicy.describe('How a failed attempt is repeated.'),
    continueOnFail: z.boolean().describe('With true, the run goes on if the step fails.'),
    timeoutMs: duration(positive).describe('The time limit of one attempt, which includes its waits.'),
    run: name.describe('A bash script that stops at the first command that fails.'),
    ask: name.describe('A question for a person. The steps after it run if it is approved.'),
    ...gateFieldsSchema.shape,
    checkout: name.describe('The repository to check out. The steps after this one work in its worktree.'),
    ref: name.describe('The branch, tag, commit or full ref to check out.'),
    branch: name.describe('The branch to commit on.'),
    if: name.describe('A CEL expression. If it is false, the step and those that depend on it are skipped.'),
    optional: z.boolean().describe('With true, a false "if" skips only this step.'),
    env: env.describe('Variables for the scripts of this step or block.'),
    cwd: name.describe('The folder in which this step or block works.'),
    secrets: z.array(variable).describe("Variables of the engine's environment that this step or block gets."),
    mode: mode.describe('With "chat", the agents of this step or block may edit files.'),
    sandbox: sandboxSchema.describe('Confines the scripts and agents of this step or block.'),
    runsOn: queueName.describe('The queue of workers that executes this step, or this block on one worker.'),
    interruptible: z.boolean().describe('With false, a newer run does not cancel this one once the step has begun.'),
    undoes: name.describe('On a handler, the step that must have begun for the handler to run.'),
    artifacts: names.min(1).max(100).describe("Globs of the files in the step's folder that are stored when it ends."),
    restore: names.min(1).describe("Earlier steps whose artifacts are put in this step's folder before it starts."),
    extras: commonExtrasSchema.describe("The body's own settings."),
  })
  .partial();

export const edgeSchema = z.strictObject({ sourceStepIds: names, routeKey: route.optional() });

export const stepSchema = z.strictObject({
  id: name.describe('Any text that no other step of the template has as its id.'),
  kind: z.enum(StepKind).optional().describe('When the step runs. The default follows from its body.'),
  bodyKey: z
    .string()
    .optional()
    .describe('What the step does. Each of run, ask, checkout, script and prompt implies one.'),
  triggers: z
    .array(edgeSchema)
    .optional()
    .describe(
      'The edges into the step, each { sourceStepIds, routeKey? }. This is the full form of "after" and "route".',
    ),
  after: z.union([name, names]).optional().describe('The step or steps that this one follows.'),
  route: route.optional().describe('The route that the router in "after" must choose.'),
  waitForStepIds: names.optional().describe('The steps that a join waits for. Default: the sources of its edges.'),
  config: configSchema.optional().describe("The step's config, whose fields may also stand on the step itself."),
  ...configSchema.shape,
  steps: stepList.min(1).optional().describe('The steps of this block.'),
  each: z
    .union([itemList, z.record(itemKey, itemList)])
    .optional()
    .describe('Runs the step for every item of a list, or for every combination of a map of lists.'),
  as: itemKey.optional().describe('The key that holds the item. Default: item.'),
  concurrency: positive.optional().describe('How many items run at a time. Default: 8.'),
  onItemFailure: z
    .enum(['fail', 'continue'])
    .optional()
    .describe('Whether a failed item fails the block. Default: fail.'),
  repeat: repeatSchema.optional().describe('Runs the step again until a condition holds.'),
  ...handlerFields,
  x: z.number().optional().describe("The step's horizontal position in a diagram."),
  y: z.number().optional().describe("The step's vertical position in a diagram."),
});

export const inputSchema = z.strictObject({
  key: name.describe('The key under which steps read the value.'),
  type: z
    .enum(['text', 'multiline', 'number', 'boolean', 'select', 'repo', 'json'])
    .optional()
    .describe('The type that the value is converted to. Default: text.'),
  label: z.string().optional().describe("The input's name in the console's form."),
  required: z.boolean().optional().describe('With true, a run cannot start without a value.'),
  defaultValue: anyJson.optional().describe('The value to use when none is given.'),
  helpText: z.string().optional().describe('An explanation for the form.'),
  placeholder: z.string().optional().describe("The text that the form's empty field shows."),
  options: z.array(z.string()).optional().describe('The values that a select allows.'),
  schema: jsonSchema.optional().describe('A JSON Schema that the value must fit once it has been converted.'),
});

const triggerFields = {
  input: anyObject.optional().describe("Fixed values for the run's input. The trigger's own data overrides them."),
  id: storedName.optional().describe('Tells the entry apart from others of its type.'),
  if: name.optional().describe("A CEL expression over the trigger's data. If it is false, no run starts."),
  with: anyObject.optional().describe("Inputs that are rendered from the trigger's data, and override it."),
};

const concurrencySchema = z.strictObject({
  key: name.describe("The key. Its placeholders are filled in from the run's input."),
  onConflict: z.enum(conflictPolicies).optional().describe('What a start does when its key is held. Default: queue.'),
  group: storedName.optional().describe('Templates with the same group share their keys.'),
});

const match = anyObject.optional().describe('Maps keys or dotted paths of the data to the values that they must have.');

/** These are the object forms of an entry of `on`, each under the key that identifies it. */
export const triggerSchemas = {
  manual: z.strictObject({
    manual: z.literal(true).describe('People start runs. The bare word "manual" means the same.'),
    ...triggerFields,
  }),
  event: z.strictObject({
    event: storedName.describe('The name of the event that starts a run.'),
    match,
    ...triggerFields,
  }),
  schedule: z.strictObject({
    schedule: name.describe('Five-field cron, a nickname such as @daily, or every:<seconds>.'),
    timezone: name.optional().describe('The time zone of the schedule. Default: UTC.'),
    catchUp: z
      .enum(['latest', 'skip'])
      .optional()
      .describe('Whether to run once for the times that passed while no server was up. Default: latest.'),
    ...triggerFields,
  }),
  webhook: z.strictObject({
    webhook: z.literal(true).describe('A signed request starts a run. The bare word "webhook" means the same.'),
    events: names.optional().describe('The values of X-GitHub-Event or X-Event-Type that start a run. Default: all.'),
    secretEnv: variable
      .optional()
      .describe("The variable that holds the key of the signature. Default: the webhook's token is the key."),
    match,
    ...triggerFields,
  }),
};

export const ruleSchema = z.strictObject({
  step: name.describe('The step that the rule protects.'),
  requires: z
    .strictObject({
      step: name.describe('The step that must have completed.'),
      route: route.optional().describe('The route that it must have chosen.'),
      unchanged: z.boolean().optional().describe('With true, the files must be as they were when that step started.'),
    })
    .describe('What must have happened before the protected step starts.'),
});

export const templateSchema = z.strictObject({
  id: templateId.describe('1 to 200 characters with no control character, and not "." or "..".'),
  name: z.string().optional().describe("The template's name for people. Default: its id."),
  description: z.string().optional().describe('What the template does.'),
  isEnabled: z.boolean().optional().describe('With false, the template starts no run. Default: true.'),
  maxParallelRuns: z
    .int32()
    .min(1)
    .optional()
    .describe('How many of its runs may be in progress at once. Further runs queue. Default: no limit.'),
  concurrency: concurrencySchema.optional().describe('Allows one run at a time for each key.'),
  retentionDays: z
    .number()
    .positive()
    .optional()
    .describe("Its runs are deleted this many days after they end. Default: the engine's setting."),
  maxCostCents: z.number().positive().optional().describe('The budget of one run and its children.'),
  cwd: name.optional().describe("Where scripts and agents work. Default: the run's own folder."),
  mode: mode.optional().describe('With "chat", agents that have no space may edit files. Default: review.'),
  sandbox: sandboxSchema.optional().describe('Confines every script and agent. Default: false.'),
  runsOn: queueName.optional().describe('The queue of workers, one of which executes the whole run.'),
  env: env.optional().describe('Variables for every script.'),
  defaults: z
    .strictObject({ timeoutMs: duration(positive), retryPolicy })
    .partial()
    .optional()
    .describe('The timeoutMs and retryPolicy of every step except gates, waits and blocks.'),
  secrets: z.array(variable).optional().describe("Variables of the engine's environment that scripts get."),
  on: z
    .array(z.union([z.enum(['manual', 'webhook']), ...Object.values(triggerSchemas)]))
    .optional()
    .describe('The triggers that start a run. Default: [manual].'),
  inputs: z.array(inputSchema).optional().describe('The values that a run is given.'),
  rules: z.array(ruleSchema).optional().describe('Promises that are proved before the template is saved.'),
  steps: z.array(stepSchema).min(1).describe("The template's steps."),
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
