import type { Upload } from '../artifact.ts';
import { type Json, type JsonObject, own } from '../json.ts';
import { type KeyReader, lookUp } from '../lookup.ts';
import type { StepStatus } from '../run.ts';
import type { ShownDiff } from '../shown.ts';
import type { Reducer } from '../template/model.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import type { ItemResults, Items } from './items.ts';
import { StateBag } from './state-bag.ts';
import type { Tasks } from './task-list.ts';
import type { OutsideEvent, Wait, WaitOutcome } from './wait.ts';

/** This is a step's result, as expressions and `$steps` placeholders see it. */
export type StepOutcome = {
  status: StepStatus;
  route: string | null;
  output: Json;
  error: string | null;
  answeredBy: string | null;
};

/** These are the git trees of a checkout and its submodules, by path. The checkout's own path is empty. */
export interface RecordedFiles {
  gitFolder: string;
  trees: Readonly<Record<string, string>>;
}

/** This says why a scope, or a block's attempt, has failed. */
export interface Failure {
  error: string;
  /** These are the step that failed and the blocks around it, the outermost first. It is empty if no step is to blame. */
  steps: readonly string[];
  /** Whether the `retryPolicy` of a block around it may try again. */
  mayRetry: boolean;
  /** A guard tripped, which no block around it tolerates. */
  isGuard?: true;
}

/** A block's record says how far it has got. It names its frames by index: an item's position, a round's number, or 0. */
export interface BlockRecord {
  /** This is the `seq` at which the block began the work that it holds. */
  since: number;
  /** This is the next item or round to start. */
  next: number;
  open: readonly number[];
  /** These frames have ended, and are kept to be shown or retried. */
  kept: readonly number[];
  failure?: Failure;
  /** A retry or fork has kept this record, and the block's next attempt goes on from it. */
  resumes?: true;
  /** By index, these are the uploads of the items or rounds that have ended. */
  uploads?: ItemResults<readonly Upload[]>;

  // An `each` has these. It drops `items`, `results` and their size, `bytes`, when it completes.
  items?: Items;
  results?: ItemResults;
  bytes?: number;
  completed?: number;
  failed?: number;
  /** By step id, these are the files that the steps of its finished items have recorded. */
  files?: Readonly<Record<string, readonly RecordedFiles[]>>;

  // A `repeat` has these.
  maxRounds?: number;
  /** A step that `until` names failed with this error, which ended the round. */
  cutShortBy?: string;
  /** This says what did not hold in the round, once that has been judged. */
  unmet?: string;
  /** These are the latest results of the steps inside, from the rounds that have ended. */
  earlier?: Readonly<Record<string, StepOutcome>>;
}

/** A pin names the worker that has the files of a step or a frame. */
export interface Pin {
  worker: string;
  /** This is the `seq` at which the worker first claimed a call. Its folder is named after it. */
  since: number;
  /** The worker has reported on a call, so it had made the folder. If that is missing later, files are lost. */
  hasFolder?: true;
}

/** A worker has claimed the call with this number. */
export interface Claim {
  call: number;
  worker: string;
  /** This is the hash of a secret that the worker made for the call, and sends with all that it reports. */
  key: string;
  /** This many batches of its output have been committed. */
  batches?: number;
}

/** A step record says how far one step of one run has got. */
export interface StepRecord {
  status: StepStatus;
  attempts?: number;
  startedAt?: number;
  finishedAt?: number;
  error?: string;
  route?: string;
  /** The step failed under `continueOnFail`, so the steps after it go on as if it had completed. */
  tolerated?: true;
  /** Only a trigger that the run did not enter at leads to this step, so the edges out of it do not count. */
  ignored?: true;
  /** This is the `seq` of the event that began the step's latest attempt. */
  since?: number;
  /** This is the `seq` of the event at which the step's `runWhen` skipped it. */
  skippedAt?: number;
  costCents?: number;
  tokens?: number;
  progress?: Json;
  answeredBy?: string | null;
  /** This is the `decision` of the step's answer, if it had one. */
  decision?: string;
  /**
   * A fork has kept this step, and asks these gates before it again. It gives their earlier decisions, by id. The steps
   * after this one wait until the chart has come past it.
   */
  heldFor?: Readonly<Record<string, string | null>>;
  /** The `if` of this optional step skipped it, and the steps after it go on. */
  waived?: true;
  /** Its body returned `terminal`. */
  endedScope?: true;
  /** Only a step with `keepsOutput` has this. */
  output?: Json;
  block?: BlockRecord;
  /** A step with `recordsFiles` found these at its latest start. */
  files?: RecordedFiles;
  /** The step's latest attempt stored its artifacts under this id. */
  upload?: string;

  // The remaining fields describe the attempt in progress, and are removed when it ends.
  /** This number is present while the body is to be executed. No two calls of a step have the same one. */
  call?: number;
  /** The step waits for the engine to decide whether it starts, a block's items, whether `until` holds, or its output. */
  deciding?: 'start' | 'items' | 'until' | 'output';
  /** This call records or compares files. The body or block starts after it. */
  inspecting?: true;
  /** The start of this call has been committed. */
  began?: true;
  interruptions?: number;
  claim?: Claim;
  /** Only a step that has a worker to itself has a pin of its own. */
  pin?: Pin;
  /** This says what keeps the call from reaching a worker. */
  delay?: string;
  /** A gate with `capturesDiff` shows this. */
  diff?: ShownDiff;
  /** `votes` names the people who have approved a gate that is still short of its quorum. */
  wait?: Wait & { since: number; votes?: readonly string[] };
  outcome?: WaitOutcome;
  memo?: Json;
  tasks?: Tasks;
}

/**
 * A draft tracks a key into which a suspended attempt has reduced a value. If that attempt fails, its retry would add
 * the value a second time. So every write to the key is kept until the attempt ends, and the key can then be computed
 * again without the failed attempt's writes. The same goes for whatever is written inside a block that has a `retryPolicy`.
 */
export interface Draft {
  key: string;
  base?: Json;
  parts: DraftPart[];
}

export interface DraftPart {
  reducer: Reducer;
  value: Json;
  /** This suspended step wrote the value. */
  draftOf?: string;
  /** Another attempt of any of these blocks takes the value out again. */
  within?: readonly string[];
}

/** This is the XState context of a run. Checkpoints store it, so its field names are part of the stored format. */
export interface RunContext {
  /** `seq` and `now` are the journal position and the time of the latest event. */
  seq: number;
  now: number;
  entry: string;
  unregistered: readonly string[];
  dryRun: boolean;
  input: JsonObject;
  state: StateBag;
  drafts: readonly Draft[];
  /** The records are in the template's order. */
  steps: readonly StepRecord[];
  /** These events were sent to the run, and no step has taken them yet. */
  kept: readonly OutsideEvent[];
  error: string | null;
  costCents: number;
  tokens: number;
  /**
   * This is the length of the delay that is about to begin. XState's named delays take no parameters, so they read it
   * here.
   */
  delayMs: number | null;
  /** This says more about `error`, if a step is to blame. */
  failure?: Failure;
  /** These people have retried the run. */
  retriedBy?: readonly string[];
  /** The run executes every step on its node, whatever `runsOn` says. */
  local?: true;
  /**
   * This maps a checkout's name to the commit that a worker must check out again after a retry or a fork. With null,
   * the checkout resolves its `ref` anew.
   */
  commits?: Readonly<Record<string, string | null>>;

  // Only a frame whose steps stay on one worker has the next four fields.
  pin?: Pin;
  /** This is how often the frame has started again because its worker was lost. */
  restarts?: number;
  /** Its worker was lost and it could not start again, so the files of its completed steps are gone. */
  lostFiles?: true;
  /** A fork was given this state, with which it would also start again. */
  forkState?: JsonObject;

  // Only a scope that unwinds has the remaining fields.
  /** The scope is about to end with this status, once its handlers have run. */
  outcome?: 'completed' | 'failed' | 'cancelled';
  /** Its steps completed, whatever its handlers then did. */
  hasFinishedSteps?: true;
  /** This is how often a caller has cancelled the run. */
  cancels?: number;
  /** By id, this counts how often steps in or below this frame have begun without being undone. */
  starts?: Readonly<Record<string, number>>;
  /** A handler has begun to undo these steps, so a retry or fork runs them again. */
  undone?: readonly string[];
  /** A step with `interruptible: false` has begun. */
  uninterruptible?: true;
}

export const pending: StepRecord = Object.freeze({ status: 'pending' });

export function initialContext(table: StepTable, input: JsonObject): RunContext {
  return {
    seq: 0,
    now: 0,
    entry: table.all.find(({ kind }) => kind === 'trigger')?.id ?? '',
    unregistered: [],
    dryRun: false,
    input,
    state: StateBag.empty,
    drafts: [],
    steps: table.all.map(() => pending),
    kept: [],
    error: null,
    costCents: 0,
    tokens: 0,
    delayMs: null,
  };
}

export function recordOf(context: Pick<RunContext, 'steps'>, step: IndexedStep): StepRecord {
  return context.steps[step.index] ?? pending;
}

export function updateStep(context: RunContext, step: IndexedStep, change: Partial<StepRecord>): RunContext {
  return { ...context, steps: context.steps.with(step.index, { ...recordOf(context, step), ...change }) };
}

/** A step is open from its start until it ends, whether it is running or suspended. */
export function isOpen(record: Pick<StepRecord, 'status'>): boolean {
  return record.status === 'running' || record.status === 'suspended';
}

/** A step has passed if it completed, failed under `continueOnFail`, or is optional and its `if` was false. */
export function hasPassed(record: StepRecord): boolean {
  return record.status === 'completed' || record.tolerated === true || record.waived === true;
}

/** A step has settled if it has passed or was skipped. The steps after it then no longer wait for it. */
export function hasSettled(record: StepRecord): boolean {
  return record.status === 'skipped' || hasPassed(record);
}

/** Says whether the chart may go on past a step. That is once it has settled, unless a fork holds it behind a gate. */
export function isBehind(record: StepRecord): boolean {
  return hasSettled(record) && record.heldFor === undefined;
}

/** Returns a function that reads a key from the run's state, or from its input if the state lacks it. */
export function readerOf({ state, input }: Pick<RunContext, 'state' | 'input'>): KeyReader {
  return (key) => {
    const value = state.get(key);
    if (value !== undefined) return value;
    const given = own(input, key);
    if (given === undefined || !key.includes('.')) return given;
    // An input called `review.decision` must not be read in place of what a step has put under `review`.
    const written = lookUp((name) => state.get(name), key);
    return written === undefined ? given : written;
  };
}
