import type { Json, JsonObject } from '../json.ts';
import type { Match } from '../lookup.ts';
import type { JsonSchema } from '../template/model.ts';

/** An event from outside. It reaches the chart only inside one of ours, so its name can be anything. */
export interface OutsideEvent {
  type: string;
  data: Json;
}

export type TaskOutcome =
  { id: string; output: Json; error?: undefined } | { id: string; error: string; output?: undefined };

/** What ended a wait. Exactly one of these is present. */
export interface WaitOutcome {
  event?: OutsideEvent;
  /** The time that was waited for, as ISO text. */
  time?: string;
  /** In the order of the ids that were waited for. */
  tasks?: TaskOutcome[];
  answer?: { output: Json; actor: string | null };
}

/** A task or child run that belongs to one attempt of a step. */
export type Spawn =
  | { kind: 'task'; id: string; request: JsonObject }
  | { kind: 'child'; id: string; templateId: string; templateVersion: number; input: JsonObject };

/** `deadline` is when a wait for a time ends, and when any other wait trips the suspension guard. */
export type Wait = { deadline?: number } & (
  | { kind: 'time' }
  | { kind: 'event'; eventType: string; match?: Match }
  | { kind: 'answer'; prompt?: string; schema?: JsonSchema }
  | { kind: 'tasks'; ids: string[]; concurrency?: number; failFast?: boolean }
);
