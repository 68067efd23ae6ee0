import type { Json, JsonObject } from './json.ts';
import type { Match } from './lookup.ts';
import type { Shown } from './shown.ts';
import type { ApprovalPolicy } from './template/approval.ts';
import type { JsonSchema } from './template/model.ts';

export const runStatuses = ['queued', 'running', 'suspended', 'completed', 'failed', 'cancelled'] as const;
export type RunStatus = (typeof runStatuses)[number];

export const stepStatuses = ['pending', 'running', 'suspended', 'completed', 'failed', 'skipped', 'cancelled'] as const;
export type StepStatus = (typeof stepStatuses)[number];

export const waitKinds = ['answer', 'event', 'tasks', 'time'] as const;
export type WaitKind = (typeof waitKinds)[number];

/** This says what a suspended step is waiting for. At `deadline`, the wait ends by itself. */
export type WaitingFor = {
  deadline: string | null;
} /** `opening` differs each time that a gate of the run asks. An answer that names it cannot reach a later question. */ & (
  | {
      kind: 'answer';
      prompt: string | null;
      schema: JsonSchema | null;
      opening: string;
      /** A gate with `approvers`, `quorum` or `notStarter` has this. `approvedBy` names who has approved so far. */
      approval?: ApprovalPolicy & { approvedBy: string[] };
      show?: Shown[];
    }
  | { kind: 'event'; event: string; match: Match | null }
  /** `childRunIds` lists those of the ids that are child runs which have started and have not ended. */
  | { kind: 'tasks'; ids: string[]; childRunIds: string[] }
  | { kind: 'time'; time: string }
);

export interface StepState {
  status: StepStatus;
  attempts: number;
  error: string | null;
  /** This is the route that the step chose. */
  route: string | null;
  startedAt: string | null;
  finishedAt: string | null;
  costCents: number;
  tokens: number;
  progress: Json;
  waitingFor: WaitingFor | null;
  /** This names whoever submitted the step's answer. */
  answeredBy: string | null;
  /** A running step has this while it only waits for its next attempt, and a `repeat` while it waits for its next round. */
  pause?: { before: 'attempt' | 'round'; until: string };
  /** This is present while the step executes on a worker, or waits for one. */
  remote?: RemoteStep;
}

export interface RemoteStep {
  queue: string;
  worker?: string;
  /** Until a worker has taken the step, this sentence says why none has. */
  waitingFor?: string;
}

/** This is a step in one item or round. */
export interface StepInLoop extends StepState {
  /** `submit` and `kill` take this in place of a step's id. It is, for example, `test[2]`. */
  address: string;
  /** This names the item or round in words. */
  label: string;
}

export type BlockProgress =
  | { type: 'steps' }
  | { type: 'each'; total: number; completed: number; failed: number }
  | { type: 'repeat'; round: number; max: number };

/** A step inside a loop has the state of the instance that most needs attention, such as one that waits or has failed. */
export interface PipelineRunStep extends StepState {
  id: string;
  /** This is the id of the block that the step lies in. */
  parent?: string;
  handler?: 'onFailure' | 'finally';
  block?: BlockProgress;
  /** Inside a loop, these are the step in each item or round that is open or has failed, and in the latest that ended. */
  instances?: StepInLoop[];
}

/** A summary is a run as lists show it. Times are ISO text. */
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
  /** This names whoever started, replayed or forked the run. A child run has its parent's. */
  startedBy: string | null;
  createdAt: string;
  finishedAt: string | null;
  /** In a list, a queued run has this if it waits for its concurrency key. */
  waitsForKey?: string;
}

export interface PipelineRun extends PipelineRunSummary {
  state: JsonObject;
  /** This lists every step of the template, in the template's order. */
  steps: PipelineRunStep[];
}

/** This is where a run stands that waits for its concurrency key. `ahead` counts the older runs that wait too. */
export interface KeyQueuePlace {
  key: string;
  holderId: string | null;
  ahead: number;
}

/** This says what a fork would keep of a run. */
export interface ForkPreview {
  templateVersion: number;
  /** These are the steps outside blocks. A block that is `resumed` keeps part of its work, and runs the rest. */
  steps: { id: string; plan: 'kept' | 'skipped' | 'resumed' | 'run' }[];
  /** Whether the fork gets a copy of the run's folder, as it is now. */
  copiesFolder: boolean;
  /** The fork gets a copy of these checkout steps' worktrees, as they are now. */
  copiedCheckouts: string[];
}

export function hasEnded(status: RunStatus): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

/** Returns a step in each of its items and rounds. Outside loops that is the step itself, with an empty label. */
export function instancesOf(step: PipelineRunStep): StepInLoop[] {
  return step.instances ?? [{ ...step, address: step.id, label: '' }];
}

/** Returns the blocks that a step lies in, the innermost first. */
export function blocksAround(steps: readonly PipelineRunStep[], { parent }: PipelineRunStep): PipelineRunStep[] {
  const block = parent === undefined ? undefined : steps.find(({ id }) => id === parent);
  return block ? [block, ...blocksAround(steps, block)] : [];
}

/** Says how far a loop has got, such as `round 2 of 5`. The text is empty for any other step, and before a loop begins. */
export function loopProgressText({ block, status }: PipelineRunStep): string {
  if (block?.type === 'repeat') return block.round > 0 ? `round ${block.round} of ${block.max}` : '';
  if (block?.type !== 'each' || (block.total === 0 && status !== 'completed')) return '';
  const failures = block.failed > 0 ? `, ${block.failed} failed` : '';
  return `${block.completed} of ${block.total} ${block.total === 1 ? 'item' : 'items'}${failures}`;
}
