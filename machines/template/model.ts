import type { Json, JsonObject } from '../json.ts';
import type { Match } from '../lookup.ts';
import type { SandboxSetting } from './sandbox.ts';

/** A step's kind says when it runs. Its body says what it does. */
export const StepKind = {
  trigger: 'trigger',
  listen: 'listen',
  join: 'join',
  router: 'router',
  forEach: 'forEach',
  terminal: 'terminal',
} as const;
export type StepKind = (typeof StepKind)[keyof typeof StepKind];

export const reducers = ['override', 'append', 'mergeLists', 'mergeMaps', 'sum'] as const;
export type Reducer = (typeof reducers)[number];

export type AgentMode = 'review' | 'plan' | 'chat';

/** These are the kinds into which the Agent Client Protocol sorts an agent's tools. */
export const toolKinds = [
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
  'other',
] as const;
export type ToolKind = (typeof toolKinds)[number];

/** An agent may use a tool if its kind is in `allow`, where that is given, and is not in `deny`. */
export interface ToolLimits {
  allow?: ToolKind[];
  deny?: ToolKind[];
}

export type JsonSchema = JsonObject | boolean;

/** A step trigger is an edge into a step. */
export interface StepTrigger {
  sourceStepIds: string[];
  /** The first source must choose this route for the step to run. */
  routeKey?: string;
}

export interface StepRetryPolicy {
  /** This counts every attempt, including the first. The default is 1. */
  maxAttempts?: number;
  /** The default is `exponential`. */
  backoff?: 'exponential' | 'linear' | 'fixed';
  /** The default is 1000. */
  initialDelayMs?: number;
  /** No delay between two attempts is longer than this, unless the failed attempt asked for a longer one. */
  maxDelayMs?: number;
}

export interface RunWhen {
  key: string;
  in: Json[];
  skippedOutput?: Json;
}

/** Any step may have the extras that are named here. All other extras belong to its body. */
export interface StepExtras {
  runWhen?: RunWhen;
  idempotent?: boolean;
  awaitApproval?: boolean;
  suspendTimeoutMs?: number;
  allowUnresolvedPlaceholders?: boolean;
  allow?: string[];
  /** On a trigger step, this is the event type of the runs that enter there. */
  eventType?: string;
  [extra: string]: unknown;
}

/** A gate shows the approver the changes in the run's checkout, a text, or an artifact. */
export type ShowItem = 'diff' | { markdown: string } | { artifact: string };

/** These are fields of an `ask`, and extras of `human.gate`. */
export interface GateFields {
  /** Only these people, and the members of each `group:<name>`, may answer. */
  approvers?: string[];
  /** This many different people must approve. */
  quorum?: number;
  /** Whoever started, retried, replayed or forked the run may not approve it. */
  notStarter?: boolean;
  show?: ShowItem[];
}

export interface PipelineNodeConfig extends GateFields {
  prompt?: string;
  script?: string;
  agentId?: string;
  teamId?: string;
  dispatchMode?: 'allParallel' | 'manager';
  /** The step's agent uses this model in place of its default. */
  model?: string;
  tools?: ToolLimits;
  /** These name servers in the engine's `mcpServers`, which the step's agent also gets. */
  mcpServers?: string[];
  /** The agent goes on with the conversation of the step that has this id. */
  continues?: string;
  inputKeys?: string[];
  repoIds?: string[];
  outputKey?: string;
  label?: string;
  outputSchema?: JsonSchema;
  reducer?: Reducer;
  retryPolicy?: StepRetryPolicy;
  continueOnFail?: boolean;
  timeoutMs?: number;
  /** This is a script with safe defaults, for the body `pipeline.run`. */
  run?: string;
  /** This is the question of a gate that is its own router, for the body `pipeline.ask`. */
  ask?: string;
  /** This is the repository of the body `pipeline.checkout`. `ref` and `branch` belong to that body too. */
  checkout?: string;
  ref?: string;
  branch?: string;
  /** This CEL expression is tested when the step would start. If it is false, the step is skipped. */
  if?: string;
  /** With this, a false `if` skips only the step itself, and the steps after it go on. */
  optional?: boolean;
  /** A block passes `env`, `cwd`, `secrets`, `mode` and `sandbox` on to its steps. */
  env?: Record<string, string>;
  cwd?: string;
  secrets?: string[];
  mode?: AgentMode;
  sandbox?: SandboxSetting;
  /** The step executes on a worker of this queue. The steps of a block, or of each of its items, share one worker. */
  runsOn?: string;
  /** Once a step with `false` has begun, a newer run with the same concurrency key no longer cancels this one. */
  interruptible?: boolean;
  /** A handler with this field runs only if that step has begun, and has not been undone since. */
  undoes?: string;
  /** The files of the step's folder that match these globs are stored when it ends. */
  artifacts?: string[];
  /** The artifacts of these steps are put in the step's folder before it starts. */
  restore?: string[];
  extras?: StepExtras;
}

/** This is a step's config as its body sees it, in which `extras` is always present. */
export type StepConfig = PipelineNodeConfig & { extras: StepExtras };

/** An `until` condition is a CEL expression, or a step that must have completed, on `route` if one is named. */
export type UntilCondition = string | { step: string; route?: string };

export interface Repeat {
  /** All of these must hold in one round. */
  until: UntilCondition[];
  /** The default is 5. */
  max?: number;
  delayMs?: number;
}

/** The items of an `each` are a list, or a placeholder that holds one. A matrix maps keys to those. */
export type ItemList = string | Json[];
export type Each = ItemList | Record<string, ItemList>;

/** Handlers run one by one when their template or block is about to end. They have no edges. */
export interface Handlers {
  onFailure?: PipelineStep[];
  finally?: PipelineStep[];
}

/**
 * A step with `steps`, `each` or `repeat` is a block. A block with `steps` has no body. A block without them has one,
 * which it executes for each item or round.
 */
export interface PipelineStep extends Handlers {
  id: string;
  kind: StepKind;
  /** Triggers and terminals ignore this key. Every other step has one, unless it has `steps`. */
  bodyKey?: string;
  /** A step with no source follows whichever trigger the run entered at. */
  triggers: StepTrigger[];
  /** Every join has this list, and no other step does. */
  waitForStepIds?: string[];
  config: PipelineNodeConfig;
  steps?: PipelineStep[];
  each?: Each;
  /** This key holds the item. The default is `item`. */
  as?: string;
  /** This many items run at a time. The default is 8. */
  concurrency?: number;
  onItemFailure?: 'fail' | 'continue';
  repeat?: Repeat;
  x?: number;
  y?: number;
}

export interface PipelineInput {
  key: string;
  type: 'text' | 'multiline' | 'number' | 'boolean' | 'select' | 'repo' | 'json';
  label?: string;
  required?: boolean;
  defaultValue?: Json;
  helpText?: string;
  placeholder?: string;
  options?: string[];
  /** The value must fit this, once it has been converted to `type`. */
  schema?: JsonSchema;
}

/** An entry of `on` of any type can have these fields. */
export interface TriggerFields {
  /** This tells the entry apart from others of its type. */
  id?: string;
  /** A run starts only if this expression is true of what the trigger brings. */
  if?: string;
  /** These values are added to the input as they stand. What the trigger brings wins over them. */
  input?: JsonObject;
  /** These values are rendered from what the trigger brings, and win over it. */
  with?: JsonObject;
}

/** A trigger is an entry of a template's `on` list, which says what starts its runs. */
export type PipelineTrigger =
  | 'manual'
  | 'webhook'
  | ({ manual: true } & TriggerFields)
  | ({ event: string; match?: Match } & TriggerFields)
  | ({ schedule: string; timezone?: string; catchUp?: 'latest' | 'skip' } & TriggerFields)
  | ({ webhook: true; events?: string[]; secretEnv?: string; match?: Match } & TriggerFields);

export const conflictPolicies = ['queue', 'cancel', 'skip'] as const;
export type ConflictPolicy = (typeof conflictPolicies)[number];

/** This allows one run at a time for each value of `key`, which is rendered from the run's input. */
export interface PipelineConcurrency {
  key: string;
  /** This says what a start does when its key is held. The default is `queue`. */
  onConflict?: ConflictPolicy;
  /** Templates with the same group share their keys. */
  group?: string;
}

/**
 * A rule promises that `step` never starts unless the required step has completed, and has chosen `route` if one is
 * named.
 */
export interface PipelineRule {
  step: string;
  /** With `unchanged`, the files must also be as they were when the required step started. */
  requires: { step: string; route?: string; unchanged?: boolean };
}

/** A definition is a template in the full form. It is plain JSON, and can be loaded again as it is. */
export interface PipelineDefinition extends Handlers {
  id: string;
  name: string;
  description?: string;
  /** This is absent unless the author wrote it, so that saving a template does not enable one that was disabled. */
  isEnabled?: boolean;
  maxParallelRuns?: number;
  concurrency?: PipelineConcurrency;
  retentionDays?: number;
  maxCostCents?: number;
  cwd?: string;
  mode: AgentMode;
  sandbox?: SandboxSetting;
  /** The run's steps execute on one worker of this queue. */
  runsOn?: string;
  env?: Record<string, string>;
  /** These apply to every step except gates, waits and blocks. A step's own fields win. */
  defaults?: Pick<PipelineNodeConfig, 'timeoutMs' | 'retryPolicy'>;
  secrets: string[];
  on: PipelineTrigger[];
  inputs: PipelineInput[];
  rules: PipelineRule[];
  steps: PipelineStep[];
}

/** Returns the ids of the steps that this step waits for. */
export function sourcesOf(step: PipelineStep): string[] {
  return [...new Set(step.waitForStepIds ?? step.triggers.flatMap((edge) => edge.sourceStepIds))];
}

/** Returns the one list of an `each`, or the lists of its matrix. */
export function listsOf(each: Each): ItemList[] {
  return typeof each === 'string' || Array.isArray(each) ? [each] : Object.values(each);
}

export function isBlock({ steps, each, repeat }: PipelineStep): boolean {
  return steps !== undefined || each !== undefined || repeat !== undefined;
}

/** Returns the steps and handlers of a template or a block as they are written, each block before what it holds. */
export function allStepsOf(parent: Handlers & { steps?: PipelineStep[] }): PipelineStep[] {
  const own = [...(parent.steps ?? []), ...(parent.onFailure ?? []), ...(parent.finally ?? [])];
  return own.flatMap((step) => (isBlock(step) ? [step, ...allStepsOf(step)] : step));
}
