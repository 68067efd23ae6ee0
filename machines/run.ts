import type { Json, JsonObject } from './json.ts';
import type { Match } from './lookup.ts';
import type { JsonSchema } from './template/model.ts';

export const runStatuses = ['queued', 'running', 'suspended', 'completed', 'failed', 'cancelled'] as const;
export type RunStatus = (typeof runStatuses)[number];

export const stepStatuses = ['pending', 'running', 'suspended', 'completed', 'failed', 'skipped', 'cancelled'] as const;
export type StepStatus = (typeof stepStatuses)[number];

export const waitKinds = ['answer', 'event', 'tasks', 'time'] as const;
export type WaitKind = (typeof waitKinds)[number];

/** What would move a suspended step. At `deadline` the wait ends by itself. */
export type WaitingFor = { deadline: string | null } & (
  | { kind: 'answer'; prompt: string | null; schema: JsonSchema | null }
  | { kind: 'event'; event: string; match: Match | null }
  /** `childRunIds` are those of the ids that are child runs, have started and have not ended. */
  | { kind: 'tasks'; ids: string[]; childRunIds: string[] }
  | { kind: 'time'; time: string }
);

export interface PipelineRunStep {
  id: string;
  status: StepStatus;
  attempts: number;
  error: string | null;
  /** The route that it chose. */
  route: string | null;
  startedAt: string | null;
  finishedAt: string | null;
  costCents: number;
  tokens: number;
  progress: Json;
  waitingFor: WaitingFor | null;
  /** Who submitted its answer. */
  answeredBy: string | null;
}

/** A run as lists show it. Times are ISO text. */
export interface PipelineRunSummary {
  id: string;
  templateId: string;
  templateVersion: number;
  status: RunStatus;
  error: string | null;
  warnings: string[];
  input: JsonObject;
  dryRun: boolean;
  costCents: number;
  tokens: number;
  parentPipelineRunId: string | null;
  createdAt: string;
  finishedAt: string | null;
}

export interface PipelineRun extends PipelineRunSummary {
  state: JsonObject;
  /** Every step of the template, in its order. */
  steps: PipelineRunStep[];
}

export function hasEnded(status: RunStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}
