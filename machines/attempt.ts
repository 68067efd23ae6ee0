// What a run's journal shows beyond its present state: every attempt of its steps, and every item and round of its loops.
import type { StepStatus } from './run.ts';

/** One attempt of a step. If the step was interrupted and ran again, each of those executions is listed by itself. */
export interface StepAttempt {
  /** This is the attempt's position among all those of its run, counted from 1. */
  seq: number;
  /** This is the `seq` of the history entry that began it. */
  since: number;
  stepId: string;
  address: string;
  /** This names the items and rounds that the step lies in, in words. */
  label: string;
  /** The step's `attempts` and its log have the same number. It begins at 1 again after a retry of the run or a block. */
  attempt: number;
  /** This is how often the attempt had been interrupted before. */
  restarts: number;
  /** This is how often the run had been retried before. */
  runRetries: number;
  /** This is how often the run, or a block around the step, had started again because it lost its worker. */
  lostWorkers?: number;
  /** This is the nearest block around the step that was past its own first attempt. */
  block?: { id: string; attempt: number };
  status: Exclude<StepStatus, 'pending' | 'skipped'> | 'interrupted';
  error: string | null;
  startedAt: string;
  finishedAt: string | null;
}

/** One item of an `each`, or one round of a `repeat`. */
export interface LoopItem {
  blockId: string;
  /** This is the block's id with the indices of the item or round, such as `test[2]`. */
  address: string;
  label: string;
  status: 'running' | 'completed' | 'failed' | 'cancelled';
  error: string | null;
  failedStep?: { id: string; address: string };
  /** This says what did not hold of a round's `until`. */
  unmet?: string;
  startedAt: string;
  finishedAt: string | null;
}

/** This many items or rounds of a block have failed at one step, or without `stepId` for a reason of the block's own. */
export interface FailureCount {
  blockId: string;
  stepId?: string;
  count: number;
}

type AttemptNumbers = Pick<StepAttempt, 'attempt'> &
  Partial<Pick<StepAttempt, 'restarts' | 'runRetries' | 'lostWorkers' | 'block'>>;

/** Names an attempt, such as `Attempt 2, restart 1`. No two attempts of one step in one item have the same name. */
export function attemptTitle({ attempt, restarts, runRetries, lostWorkers, block }: AttemptNumbers): string {
  return [
    `Attempt ${attempt}`,
    restarts && `restart ${restarts}`,
    block && `in attempt ${block.attempt} of ${block.id}`,
    lostWorkers && `after losing ${lostWorkers === 1 ? 'a worker' : `${lostWorkers} workers`}`,
    runRetries && `after retry ${runRetries} of the run`,
  ]
    .filter(Boolean)
    .join(', ');
}

/**
 * Finds which of a step's attempts, given oldest first, wrote a piece of its log. Version 0.1.0 stored no `call`, so its
 * logs are matched by their time.
 */
export function attemptThatLogged(
  attempts: readonly StepAttempt[],
  { call, at, attempt }: { call?: number; at: string; attempt: number },
): StepAttempt | undefined {
  return attempts.findLast((each) =>
    call === undefined ? each.startedAt <= at && each.attempt === attempt : each.since <= call,
  );
}
