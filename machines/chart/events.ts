import type { Upload } from '../artifact.ts';
import type { Json, JsonObject } from '../json.ts';
import type { ShownDiff } from '../shown.ts';
import type { BlockRecord, Failure, RecordedFiles, RunContext, StepOutcome } from './context.ts';
import type { Items } from './items.ts';
import type { OutsideEvent, Spawn, TaskOutcome, Wait } from './wait.ts';

/** A completion holds what a step wrote, before any reducer was applied, and the route that it chose. */
export interface Completion {
  step: string;
  writes?: JsonObject;
  route?: string;
  /** The attempt stored its artifacts under this id. */
  upload?: string;
}

export type InterruptionVerdict = 'recover' | 'giveUp';

export type TimerName = 'timeout' | 'backoff' | 'deadline' | 'recovery' | 'round';

/** A retry or a fork gives each frame that it keeps these parts of its context. */
export type FrameSeed = Pick<RunContext, 'steps' | 'starts' | 'undone' | 'hasFinishedSteps' | 'pin'> & {
  state?: JsonObject;
  drafts?: RunContext['drafts'];
};

/** A seed holds what a retried run starts again with: that of its own frame, and of those inside its blocks, by key. */
export interface Seed extends FrameSeed {
  frames?: Readonly<Record<string, FrameSeed>>;
  commits?: RunContext['commits'];
}

/**
 * A contribution holds what one step wrote, before any reducer was applied. Without `step`, it is a change to the state
 * that was requested with a fork.
 */
export interface Contribution {
  frame?: string;
  step?: string;
  writes: JsonObject;
}

/**
 * A fork keeps these parts of the run that it was made from. Its state is rebuilt by applying the contributions in
 * order.
 */
export interface Fork extends Seed {
  runId: string;
  fromStep?: string;
  contributions: readonly Contribution[];
}

/** These are all the events of a run. Its journal stores them, so their shapes are part of the stored format. */
export type RunEvent =
  /** `entry` is the trigger that the run enters at; `unregistered` are the steps whose bodies were missing. */
  | { type: 'run.created'; entry: string; unregistered: string[]; dryRun: boolean; local?: true; fork?: Fork }
  | { type: 'run.started' }
  | { type: 'run.retried'; seed: Seed; actor?: string; requestKey?: string }
  /** With `by`, the run's parent or a newer run with its key has cancelled it, and not a caller. */
  | { type: 'run.cancelled'; by?: 'parent' | 'newerRun' }
  /** The run ends without waiting for its handlers, at a second cancel or at an `error` of the engine's own. */
  | { type: 'run.aborted'; error?: string }
  | { type: 'run.failed'; error: string }
  /** A body has returned `terminal`. */
  | { type: 'run.finished'; results: Completion[] }
  /** These two say what the engine decided for a step with `decidesStart`. `writes` holds a `skippedOutput`. */
  | { type: 'step.admitted'; step: string }
  | { type: 'step.skipped'; step: string; waived?: true; writes?: JsonObject }
  /** With `resumes`, the block goes on from what a retry or fork has kept. */
  | { type: 'block.began'; step: string; items?: Items; resumes?: true }
  /** Without `unmet`, the block's `until` holds. */
  | { type: 'round.judged'; step: string; unmet?: string }
  /** The files are as the step's rules demand. A step with `recordsFiles` found `files`, except in a dry run. */
  | { type: 'step.inspected'; step: string; files?: RecordedFiles; diff?: ShownDiff }
  /** A worker has taken the step's call. */
  | { type: 'step.claimed'; step: string; worker: string; key: string }
  /** The same commit stores this batch of the worker's output. */
  | { type: 'step.reported'; step: string; batch: number }
  /** The step's call cannot reach a worker. Without a `reason`, it can again. */
  | { type: 'step.delayed'; step: string; reason?: string }
  /** The frame starts again, unless it is ending or fails with `error`. With `step`, only that step's attempt does. */
  | { type: 'worker.lost'; worker: string; step?: string; error?: string }
  | { type: 'step.began'; step: string }
  | { type: 'step.done'; results: Completion[] }
  /** `retryAfterMs` is the shortest delay before the next attempt, and `upload` is as in a completion. */
  | { type: 'step.failed'; step: string; error: string; retry: boolean; retryAfterMs?: number; upload?: string }
  | { type: 'step.suspended'; step: string; wait: Wait; writes?: JsonObject; memo?: Json; spawns?: Spawn[] }
  /**
   * With `planned`, its engine was closed in good order, which does not count toward the limit on interruptions.
   * With a `verdict`, the engine has decided whether the body is called again, and the chart's own count does not.
   */
  | { type: 'step.interrupted'; step: string; planned?: true; verdict?: InterruptionVerdict }
  /** This is an approval that leaves the gate short of its quorum. The one that reaches it is `step.answered`. */
  | { type: 'step.voted'; step: string; output: Json; actor: string; requestKey?: string }
  /** At a gate with a policy, `approvers` lists everyone who approved. */
  | {
      type: 'step.answered';
      step: string;
      output: Json;
      actor: string | null;
      approvers?: string[];
      requestKey?: string;
    }
  | { type: 'step.progress'; step: string; progress: Json }
  | { type: 'step.cost'; step: string; cents: number; tokens: number }
  /** With `step`, the event was published, and is for that step alone. */
  | { type: 'event.received'; event: OutsideEvent; step?: string }
  | { type: 'task.ended'; step: string; outcome: TaskOutcome }
  | { type: 'timer.fired'; step: string; timer: TimerName };

/** A stamp is an event's position in the journal, counted from 1, and its time. The chart has no other clock. */
export interface Stamp {
  seq: number;
  at: number;
}

/** An event for a step inside a block names the step's `frame`. */
export type FramedEvent = RunEvent & { frame?: string };

export type JournalEntry = FramedEvent & Stamp;

/** A frame tells its block with this event that it has ended. */
export interface FrameEnd {
  type: 'frame.ended';
  step: string;
  index: number;
  status: 'completed' | 'failed' | 'cancelled';
  failure?: Failure;
  /** This is an item's result, if the block gathers them. */
  output?: Json;
  /** These are the results of a round's steps, which placeholders in later rounds can read. */
  outcomes?: Record<string, StepOutcome>;
  /** By step id, these are the files that an item's steps have recorded. */
  files?: BlockRecord['files'];
  /** These are the uploads of an item's or a round's steps. */
  uploads?: readonly Upload[];
}

/**
 * The XState machine receives these events. Those that the journal does not store follow from the ones that it does.
 * They may lack a stamp when a user drives the machine without an engine.
 */
export type ChartEvent = Partial<Stamp> &
  (
    | RunEvent
    | FrameEnd
    /** A block stops one of its frames. With an `error` the frame is to fail, and otherwise it is cancelled. */
    | { type: 'frame.stop'; error?: string }
    | { type: 'branches.done'; results: Completion[] }
    | { type: 'terminal.reached' }
  );
