// The rows that one turn of a run writes, as plain data. `runtime/core/` makes them, and `db/commit.ts` stores them.
// Fields that hold users' values are already JSON text, so a NUL or a lone surrogate in them reaches the database intact.
import type { RunStatus } from './run.ts';

/** The owner of a run that has bodies to execute and no node yet. */
export const unclaimed = '00000000-0000-0000-0000-000000000000';

export type LogStream = 'log' | 'stdout' | 'stderr';

/** How a run came to be. */
export interface Lineage {
  /** How many runs started one another to get here. */
  depth: number;
  /** The templates of its parent, its parent's parent and so on. */
  callers: string[];
  /** The step of the parent that started it. */
  step?: string;
  /** The run that it was forked from. */
  forkOf?: string;
  /** The delivery to a trigger that started it. */
  delivery?: string;
}

export interface RunKey {
  workspace: string;
  id: string;
}

/** A run's row after a commit, and what the commit adds to its journal. */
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
  /** Only where they have changed. */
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
  dedupKey?: string;
  idempotencyKey?: string;
  dryRun: boolean;
  input: string;
  bodies: readonly string[];
  warnings: string;
  createdAt: number;
  /** A fork may start on a version that is no longer the latest. */
  forkOf?: string;
}

interface OfRun {
  workspace: string;
  runId: string;
}

export interface WaitRow extends OfRun {
  step: number;
  kind: string;
  name: string;
  since: number;
  match?: string;
}

/** All that one turn of one run writes. It lands whole or not at all. */
export interface Commit {
  /** One of these two holds the run itself. */
  started?: NewRun[];
  updated?: RunUpdate[];
  children?: (NewRun & OfRun)[];
  logs?: (OfRun & { seq: number; step: number; attempt: number; stream: string; text: string; at: number })[];
  waitsBegun?: WaitRow[];
  waitsEnded?: WaitRow[];
  tasksOpened?: (OfRun & { id: string; stepId: string; attempt: number; assignee?: string; request: string })[];
  tasksClosed?: (OfRun & { id: string; status: string; outcome?: string })[];
  sent?: (OfRun & { recipient: string; message: string })[];
  consumed?: (OfRun & { id: number })[];
  replied?: (OfRun & { id: number; reply: string })[];
  ended?: (OfRun & { type: string; templateId: string; depth: number; data: string })[];
}
