// The rows that one turn of a run writes, as plain data. `runtime/core/` makes them, and `db/commit.ts` stores them.
// Fields that hold users' values are already JSON text, so a NUL or a lone surrogate in them reaches the database intact.
import type { RunStatus } from './run.ts';
import type { ConflictPolicy } from './template/model.ts';

/** The owner of a run that has bodies to execute and no node yet. */
export const unclaimed = '00000000-0000-0000-0000-000000000000';

export type LogStream = 'log' | 'stdout' | 'stderr';

/** The audit entry of a command, which is stored in the commit that applies the command. Its target is the run. */
export interface CommandEntry {
  id: string;
  actor: string | null;
  operation: string;
  details: string;
}

/** Records what started a run. */
export interface Lineage {
  /** The depth counts the runs in the chain that led to this one. */
  depth: number;
  /** These are the template ids of the run's parent, its grandparent and so on. */
  callers: string[];
  /** A child run names the step of its parent that started it. */
  step?: string;
  /** A fork names the run that it was forked from. */
  forkOf?: string;
  /** A triggered run names the delivery that started it. */
  delivery?: string;
  /** This person started, replayed or forked the run. A child run has its parent's. */
  startedBy?: string;
  /** These people had started or retried the run's parents or its original by the time that it was created. */
  starters?: readonly string[];
}

export interface RunKey {
  workspace: string;
  id: string;
}

/** Describes a run's row after a commit, and the entries that the commit adds to its journal. */
export interface RunUpdate extends RunKey {
  version: number;
  status: RunStatus;
  owner: string | null;
  wakeAt?: number;
  seq: number;
  logSeq: number;
  entries?: string;
  checkpoint?: string;
  error?: string;
  /** The warnings are given only if they have changed. */
  warnings?: string;
  costCents: number;
  tokens: number;
  finishedAt?: number;
}

export interface NewRun extends RunUpdate {
  templateId: string;
  templateVersion: number;
  parentId: string | null;
  rootId: string;
  lineage: string;
  startedBy?: string;
  dedupKey?: string;
  idempotencyKey?: string;
  concurrencyKey?: string;
  /** Without this, a run takes its concurrency key at once, and is not stored if another run holds it. */
  keyWait?: ConflictPolicy;
  dryRun: boolean;
  input: string;
  bodies: readonly string[];
  warnings: string;
  createdAt: number;
  /** A fork names its source run here, which lets it start on a template version that is no longer the latest. */
  forkOf?: string;
}

interface OfRun {
  workspace: string;
  runId: string;
}

export interface WaitRow extends OfRun {
  frame: string;
  step: number;
  kind: string;
  name: string;
  since: number;
  match?: string;
}

/** A commit holds everything that one turn of one run writes. Either all of it is stored or none is. */
export interface Commit {
  /** The run's own row is in `started` if it is new, and otherwise in `updated`. */
  started?: NewRun[];
  updated?: RunUpdate[];
  children?: (NewRun & OfRun)[];
  logs?: (OfRun & {
    seq: number;
    frame: string;
    step: number;
    attempt: number;
    call: number;
    stream: string;
    text: string;
    at: number;
  })[];
  waitsBegun?: WaitRow[];
  waitsEnded?: WaitRow[];
  tasksOpened?: (OfRun & { id: string; stepId: string; attempt: number; assignee?: string; request: string })[];
  tasksClosed?: (OfRun & { id: string; status: string; outcome?: string })[];
  sent?: (OfRun & { recipient: string; message: string })[];
  consumed?: (OfRun & { id: number })[];
  replied?: (OfRun & { id: number; reply: string })[];
  notices?: (OfRun & { urlEnv: string; data: string })[];
  audited?: (OfRun & CommandEntry)[];
  /** These are the events that the run publishes: when it ends, passes its budget, or opens or closes a gate. */
  ended?: (OfRun & { type: string; templateId: string; depth: number; data: string })[];
}
