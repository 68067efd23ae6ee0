import type { LogStream } from '../../db/schema/history.ts';
import type { Completion, RunEvent } from '../../machines/chart/events.ts';
import type { OutsideEvent, TaskOutcome } from '../../machines/chart/wait.ts';
import type { ErrorCode } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';

// Commands and notes can stand in the inbox table, so their shapes are part of the stored format.

/** What a caller asks of a run. It may be refused. */
export type Command =
  | { type: 'send'; event: OutsideEvent }
  | { type: 'submit'; step: string; output: Json; actor: string | null }
  | { type: 'kill'; step: string; keepGates?: boolean }
  | { type: 'cancel' }
  | { type: 'retry' }
  /** Asks only that the run has dealt with all that came before. */
  | { type: 'catchUp' };

export interface Reply {
  refusal?: { code: ErrorCode; message: string };
}

/** What a run is told by another run or by its workspace. One that comes too late is dropped. */
export type Note =
  | { type: 'published'; step: number; since: number; event: OutsideEvent }
  | { type: 'taskEnded'; step: number; outcome: TaskOutcome }
  | { type: 'childEnded'; step: string; outcome: TaskOutcome }
  /** What one of the step's children or tasks has cost. */
  | { type: 'spent'; step: string; cents: number; tokens: number }
  /** The commands `send` and `cancel`, from a transaction that changes the records which the run works on. */
  | { type: 'sent'; event: OutsideEvent }
  | { type: 'calledOff' }
  | { type: 'parentLeft' };

export interface InboxMessage {
  id: number;
  at: number;
  wantsReply: boolean;
  message: Command | Note;
}

/** A body's result, checked and in the journal's terms. */
export type Verdict =
  | { type: 'completed'; completion: Completion; endsRun: boolean }
  | Extract<RunEvent, { type: 'step.failed' | 'step.suspended' }>;

/** What one call of a body tells its run. Reports never leave the node. */
export type Report = { step: string; call: number } & (
  | { type: 'began' }
  | { type: 'ended'; verdict: Verdict; at: number }
  | { type: 'interrupted' }
  | { type: 'progress'; progress: Json }
  | { type: 'cost'; cents: number; tokens: number }
  | { type: 'warning'; text: string }
  | { type: 'log'; attempt: number; stream: LogStream; text: string; at: number }
);
