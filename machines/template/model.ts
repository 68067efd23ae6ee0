import type { Json, JsonObject } from '../json.ts';
import type { Match } from '../lookup.ts';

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
  backoff?: 'exponential' | 'linear';
  /** The default is 1000. */
  initialDelayMs?: number;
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

export interface PipelineNodeConfig {
  prompt?: string;
  script?: string;
  agentId?: string;
  teamId?: string;
  dispatchMode?: 'allParallel' | 'manager';
  inputKeys?: string[];
  repoIds?: string[];
  outputKey?: string;
  label?: string;
  outputSchema?: JsonSchema;
  reducer?: Reducer;
  retryPolicy?: StepRetryPolicy;
  continueOnFail?: boolean;
  timeoutMs?: number;
  extras?: StepExtras;
}

/** This is a step's config as its body sees it, in which `extras` is always present. */
export type StepConfig = PipelineNodeConfig & { extras: StepExtras };

export interface PipelineStep {
  id: string;
  kind: StepKind;
  /** Triggers and terminals ignore this key. Every other step has one. */
  bodyKey?: string;
  /** A step with no source follows whichever trigger the run entered at. */
  triggers: StepTrigger[];
  /** Every join has this list, and no other step does. */
  waitForStepIds?: string[];
  config: PipelineNodeConfig;
  x?: number;
  y?: number;
}

export interface PipelineInput {
  key: string;
  type: 'text' | 'multiline' | 'number' | 'boolean' | 'select' | 'repo';
  label?: string;
  required?: boolean;
  defaultValue?: Json;
  helpText?: string;
  placeholder?: string;
  options?: string[];
}

/** A trigger is an entry of a template's `on` list, which says what starts its runs. */
export type PipelineTrigger =
  | 'manual'
  | 'webhook'
  | { manual: true; input?: JsonObject }
  | { event: string; match?: Match; input?: JsonObject }
  | { schedule: string; timezone?: string; catchUp?: 'latest' | 'skip'; input?: JsonObject }
  | { webhook: true; events?: string[]; secretEnv?: string; match?: Match; input?: JsonObject };

/**
 * A rule promises that `step` never starts unless the required step has completed, and has chosen `route` if one is
 * named.
 */
export interface PipelineRule {
  step: string;
  requires: { step: string; route?: string };
}

/** A definition is a template in the full form. It is plain JSON, and can be loaded again as it is. */
export interface PipelineDefinition {
  id: string;
  name: string;
  description?: string;
  /** This is absent unless the author wrote it, so that saving a template does not enable one that was disabled. */
  isEnabled?: boolean;
  maxParallelRuns?: number;
  maxCostCents?: number;
  cwd?: string;
  mode: 'review' | 'plan' | 'chat';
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
