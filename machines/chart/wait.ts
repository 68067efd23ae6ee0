import type { Json, JsonObject } from '../json.ts';
import type { Match } from '../lookup.ts';
import type { Shown } from '../shown.ts';
import type { JsonSchema } from '../template/model.ts';

/**
 * An outside event reaches the chart only wrapped in `event.received`, so its type cannot clash with the chart's own.
 */
export interface OutsideEvent {
  type: string;
  data: Json;
}

export type TaskOutcome =
  { id: string; output: Json; error?: undefined } | { id: string; error: string; output?: undefined };

/** An outcome says what ended a wait. Exactly one of its fields is present. */
export interface WaitOutcome {
  event?: OutsideEvent;
  /** This is the time that the step waited for, as ISO text. */
  time?: string;
  /** The outcomes are in the order of the ids that the step waited for. */
  tasks?: TaskOutcome[];
  answer?: { output: Json; actor: string | null; approvers?: string[] };
}

/** A spawn is a task or a child run that belongs to one attempt of a step. */
export type Spawn =
  | { kind: 'task'; id: string; request: JsonObject }
  | { kind: 'child'; id: string; templateId: string; templateVersion: number; input: JsonObject };

/** A wait for a time ends at `deadline`. Any other wait that is still open at `deadline` fails the run. */
export type Wait = { deadline?: number } & (
  | { kind: 'time' }
  | { kind: 'event'; eventType: string; match?: Match }
  | { kind: 'answer'; prompt?: string; schema?: JsonSchema; show?: Shown[] }
  | { kind: 'tasks'; ids: string[]; concurrency?: number; failFast?: boolean }
);
