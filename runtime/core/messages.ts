import type { Seed } from '../../machines/chart/events.ts';
import type { OutsideEvent, TaskOutcome } from '../../machines/chart/wait.ts';
import type { LogStream } from '../../machines/commit.ts';
import type { ErrorCode } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';
import type { AttemptResult } from './attempt-result.ts';

// Commands and signals can be stored in the inbox table, so their shapes are part of the stored format.

/** The person whom a command is for. A command from the admin token, or from a program that names nobody, has none. */
export interface Person {
  name: string;
  groups: readonly string[];
}

/** These ids name one call of a run. `step` is the step's `number` in its chart. */
export interface CallAddress {
  frame: string;
  step: number;
  call: number;
}

/** What a body gives out while it executes on a worker. */
export type WorkerOutput =
  | { type: 'progress'; progress: Json }
  | { type: 'cost'; cents: number; tokens: number }
  | { type: 'warning'; text: string }
  | { type: 'log'; stream: LogStream; text: string };

/** A call on a worker ends with its result, because the worker is stopping, or because its folder is gone. */
export type CallEnd = AttemptResult | { type: 'interrupted' } | { type: 'lostFiles' };

/** What a caller asks of a run. It may be refused. A `requestKey` is the hash of the caller's idempotency key. */
export type Command =
  | { type: 'send'; event: OutsideEvent }
  | {
      type: 'submit';
      step: string;
      output: Json;
      actor: string | null;
      opening?: string;
      person?: Person;
      requestKey?: string;
    }
  | { type: 'kill'; step: string; keepGates?: boolean; person?: Person }
  /** With `keepHandlers`, a run that is already being cancelled is left as it is. */
  | { type: 'cancel'; keepHandlers?: boolean }
  /** The steps in `redo` run again although they have settled, with all that follows them. */
  | { type: 'retry'; redo?: string[]; commits?: Seed['commits']; actor?: string; requestKey?: string }
  /** A worker takes a call. `queues` are those that its token reaches, if it does not reach all. */
  | { type: 'claim'; address: CallAddress; worker: string; key: string; queues?: readonly string[] }
  | { type: 'report'; address: CallAddress; key: string; batch: number; output: WorkerOutput[]; end?: CallEnd }
  /** This changes nothing. Its reply shows that the run has handled every earlier message. */
  | { type: 'catchUp' };

export interface Reply {
  refusal?: { code: ErrorCode; message: string };
}

/** What a run is told by another run or by its workspace. A signal has no reply, and a late one is dropped. */
export type Signal =
  /** A `step` that is a number is the step's `number` in its chart. */
  | { type: 'published'; step: number; since: number; event: OutsideEvent }
  | { type: 'taskEnded'; step: number; outcome: TaskOutcome }
  | { type: 'childEnded'; step: string; outcome: TaskOutcome }
  /** What one of the step's children or tasks has cost. */
  | { type: 'spent'; step: string; cents: number; tokens: number }
  /** These two act as the commands `send` and `cancel`. A plugin sends them in the transaction that changes its records. */
  | { type: 'sent'; event: OutsideEvent }
  | { type: 'calledOff' }
  /** A newer run with `onConflict: cancel` wants this run's concurrency key. */
  | { type: 'superseded' }
  /** A queued child run cannot have its concurrency key, and fails with this error. */
  | { type: 'refused'; error: string }
  | { type: 'parentLeft' };

/** A row of the inbox table. `at` is when it was sent. */
export interface InboxMessage {
  id: number;
  at: number;
  wantsReply: boolean;
  message: Command | Signal;
}

/** What one call of a body tells its run. Reports never leave the node. */
export type Report = { frame?: string; step: string; call: number } & (
  | { type: 'began' }
  | { type: 'ended'; result: AttemptResult; at: number }
  | { type: 'interrupted' }
  | { type: 'delayed'; reason?: string }
  | { type: 'workerLost'; worker: string }
  /** The body was not called, because it has killed the nodes that called it before. */
  | { type: 'quarantined' }
  | { type: 'progress'; progress: Json }
  | { type: 'cost'; cents: number; tokens: number }
  | { type: 'warning'; text: string }
  | { type: 'log'; attempt: number; stream: LogStream; text: string; at: number }
);
