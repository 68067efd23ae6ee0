import type { Json, JsonObject } from '../json.ts';
import type { StepRecord } from './context.ts';
import type { OutsideEvent, Spawn, TaskOutcome, Wait } from './wait.ts';

/** A completion holds what a step wrote, before any reducer was applied, and the route that it chose. */
export interface Completion {
  step: string;
  writes?: JsonObject;
  route?: string;
}

export type TimerName = 'timeout' | 'backoff' | 'deadline' | 'recovery';

/** A seed holds the step records and the state that a retried run starts again with. */
export interface Seed {
  steps: readonly StepRecord[];
  state: JsonObject;
}

/**
 * A contribution holds what one step wrote, before any reducer was applied. Without `step`, it is a change to the state
 * that was requested with a fork.
 */
export interface Contribution {
  step?: string;
  writes: JsonObject;
}

/**
 * A fork keeps these parts of the run that it was made from. Its state is rebuilt by applying the contributions in
 * order.
 */
export interface Fork {
  runId: string;
  fromStep?: string;
  steps: readonly StepRecord[];
  contributions: readonly Contribution[];
}

/** These are all the events of a run. Its journal stores them, so their shapes are part of the stored format. */
export type RunEvent =
  /** `entry` is the trigger that the run enters at; `unregistered` are the steps whose bodies were missing. */
  | { type: 'run.created'; entry: string; unregistered: string[]; dryRun: boolean; fork?: Fork }
  | { type: 'run.started' }
  | { type: 'run.retried'; seed: Seed }
  | { type: 'run.cancelled' }
  | { type: 'run.failed'; error: string }
  /** A body has returned `terminal`. */
  | { type: 'run.finished'; results: Completion[] }
  | { type: 'step.began'; step: string }
  | { type: 'step.done'; results: Completion[] }
  /** `retryAfterMs` is the shortest delay before the next attempt. */
  | { type: 'step.failed'; step: string; error: string; retry: boolean; retryAfterMs?: number }
  | { type: 'step.suspended'; step: string; wait: Wait; writes?: JsonObject; memo?: Json; spawns?: Spawn[] }
  | { type: 'step.interrupted'; step: string }
  | { type: 'step.answered'; step: string; output: Json; actor: string | null }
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

export type JournalEntry = RunEvent & Stamp;

/** The XState machine receives these events. They may lack a stamp when a user drives the machine without an engine. */
export type ChartEvent = Partial<Stamp> &
  (RunEvent | { type: 'branches.done'; results: Completion[] } | { type: 'terminal.reached' });
