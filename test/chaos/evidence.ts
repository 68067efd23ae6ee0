import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PipelineRun } from '../../machines/run.ts';

// Times named `…At`, `from` and `to` are on the shared monotonic clock. Those named `…On` are dates.

/** One call of a body, as the body recorded it. */
export interface Call {
  id: string;
  process: string;
  runId: string;
  stepId: string;
  calledAt: number;
  calledOn: number;
  returnedAt?: number;
  /** The `by_<step>` entries of the state that it was given. */
  saw: Record<string, string>;
}

export interface Fault {
  kind: string;
  /** No interrupted body and no failed run may be put down to this fault. */
  excusesNothing?: boolean;
  /** Absent when the database was hit. */
  process?: string;
  from: number;
  /** When the process had gone or was thawed, or the database was back. */
  to: number;
}

/** A time for which the machine kept a process from running. Without a `process` it is the tool, which holds the proxies. */
export type Stall = Pick<Fault, 'process' | 'from' | 'to'>;

/** An event or an answer. An `unknown` one met a fault, and may or may not have been committed. */
export interface Message {
  value: string;
  outcome: 'acknowledged' | 'refused' | 'unknown';
}

/** What the user of one run did and was told. */
export interface Receipt {
  key: string;
  templateId: string;
  /** Present once the start was acknowledged. */
  runId?: string;
  events: Message[];
  answers: Message[];
}

export interface Evidence {
  leaseMs: number;
  /** What to add to the monotonic clock for a date. */
  epoch: number;
  receipts: Receipt[];
  faults: Fault[];
  stalls: Stall[];
  calls: Call[];
  /** Every stored run, read after the last fault. */
  runs: PipelineRun[];
  /** What no fault excuses: a node that ended by itself, or an HTTP status that should never come. */
  surprises: string[];
}

export function readCalls(folder: string): Call[] {
  const calls = new Map<string, Call>();
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.calls'))) {
    // What follows the last newline is empty, or a record that a kill cut short.
    for (const line of readFileSync(join(folder, file), 'utf8').split('\n').slice(0, -1)) {
      const record = JSON.parse(line);
      calls.set(record.id, { ...calls.get(record.id), ...record });
    }
  }
  return [...calls.values()].sort((a, b) => a.calledAt - b.calledAt);
}
