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

/** An edge into a step. */
export interface StepTrigger {
  sourceStepIds: string[];
  /** The route that the first source must choose. */
  routeKey?: string;
}

export interface StepRetryPolicy {
  /** Attempts in all. Default 1. */
  maxAttempts?: number;
  /** Default `exponential`. */
  backoff?: 'exponential' | 'linear';
  /** Default 1000. */
  initialDelayMs?: number;
}

export interface RunWhen {
  key: string;
  in: Json[];
  skippedOutput?: Json;
}

/** The extras that any step may have. The rest belong to its body. */
export interface StepExtras {
  runWhen?: RunWhen;
  idempotent?: boolean;
  awaitApproval?: boolean;
  suspendTimeoutMs?: number;
  allowUnresolvedPlaceholders?: boolean;
  allow?: string[];
  /** On a trigger step: the runs that enter here. */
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

/** A step's config as its body sees it. */
export type StepConfig = PipelineNodeConfig & { extras: StepExtras };

export interface PipelineStep {
  id: string;
  kind: StepKind;
  /** Ignored on a trigger or terminal, and present on every other step. */
  bodyKey?: string;
  /** A step with no source follows whichever trigger the run entered at. */
  triggers: StepTrigger[];
  /** Present on every join, and only there. */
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

/** What starts a template by itself: an entry of its `on` list. */
export type PipelineTrigger =
  | 'manual'
  | 'webhook'
  | { manual: true; input?: JsonObject }
  | { event: string; match?: Match; input?: JsonObject }
  | { schedule: string; timezone?: string; catchUp?: 'latest' | 'skip'; input?: JsonObject }
  | { webhook: true; events?: string[]; secretEnv?: string; match?: Match; input?: JsonObject };

/** A promise that `step` never starts unless another has completed, and chosen `route` if one is named. */
export interface PipelineRule {
  step: string;
  requires: { step: string; route?: string };
}

/** A template in the full form. It is plain JSON, and loads again as it is. */
export interface PipelineDefinition {
  id: string;
  name: string;
  description?: string;
  /** Absent unless the author wrote it, so that saving a template does not undo its switch. */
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

/** The steps that this one waits for. */
export function sourcesOf(step: PipelineStep): string[] {
  return [...new Set(step.waitForStepIds ?? step.triggers.flatMap((edge) => edge.sourceStepIds))];
}
