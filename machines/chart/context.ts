import { type Json, type JsonObject, own } from '../json.ts';
import { type KeyReader, lookUp } from '../lookup.ts';
import type { StepStatus } from '../run.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import { StateBag } from './state-bag.ts';
import type { OutsideEvent, Spawn, TaskOutcome, Wait, WaitOutcome } from './wait.ts';
import type { Draft } from './writes.ts';

/** Something that an attempt waits for, or may: a task or child of its own, or a name. */
export interface TrackedTask {
  id: string;
  spawn?: Spawn;
  /** False while it is held back by the wait's `concurrency`. */
  started: boolean;
  outcome?: TaskOutcome;
}

/** How far one step of one run has got. */
export interface StepRecord {
  status: StepStatus;
  attempts?: number;
  startedAt?: number;
  finishedAt?: number;
  error?: string;
  route?: string;
  /** It failed under `continueOnFail`, and so has passed. */
  tolerated?: true;
  /** Only a trigger at which the run did not enter leads here, so the edges out of it do not count. */
  ignored?: true;
  /** The `seq` of the event with which its last attempt began. */
  since?: number;
  /** The `seq` of the event with which its `runWhen` skipped it. */
  skippedAt?: number;
  costCents?: number;
  tokens?: number;
  progress?: Json;
  answeredBy?: string | null;

  // The rest belongs to the attempt in progress.
  /** Present while the body is to be executed. No two calls of a step have the same number. */
  call?: number;
  /** The start of this call has been announced. */
  began?: true;
  interruptions?: number;
  wait?: Wait & { since: number };
  outcome?: WaitOutcome;
  memo?: Json;
  tasks?: readonly TrackedTask[];
}

export interface RunContext {
  /** The stamp of the latest event. */
  seq: number;
  now: number;
  entry: string;
  unregistered: readonly string[];
  dryRun: boolean;
  input: JsonObject;
  state: StateBag;
  drafts: readonly Draft[];
  /** In the template's order. */
  steps: readonly StepRecord[];
  /** Events that were sent to the run and that no step has taken yet. */
  kept: readonly OutsideEvent[];
  error: string | null;
  costCents: number;
  tokens: number;
  /** How long the delay is that is about to begin. XState's named delays take no parameters, so they read it here. */
  delayMs: number | null;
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

export function recordOf(context: RunContext, step: IndexedStep): StepRecord {
  return context.steps[step.index] ?? pending;
}

export function updateStep(context: RunContext, step: IndexedStep, change: Partial<StepRecord>): RunContext {
  return { ...context, steps: context.steps.with(step.index, { ...recordOf(context, step), ...change }) };
}

export function isOpen(record: StepRecord): boolean {
  return record.status === 'running' || record.status === 'suspended';
}

export function hasPassed(record: StepRecord): boolean {
  return record.status === 'completed' || record.tolerated === true;
}

export function hasSettled(record: StepRecord): boolean {
  return record.status === 'skipped' || hasPassed(record);
}

/** Reads a key from the run's state, else from its input. */
export function readerOf({ state, input }: RunContext): KeyReader {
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
