// These types describe the part of XState's config that our charts use. All of it is JSON.

/** A guard or an action, under the name that `machine.ts` implements. */
export type Named = string | { type: string; params: object };

export interface TransitionConfig {
  guard?: Named;
  actions?: Named;
  target?: string;
}

type Transitions = TransitionConfig | TransitionConfig[];

export interface StateConfig {
  id?: string;
  description?: string;
  type?: 'parallel' | 'final';
  meta?: { step: string; kind: string };
  tags?: StateTag[];
  initial?: string;
  entry?: Named | Named[];
  always?: Transitions;
  on?: Record<string, Transitions>;
  after?: Record<string, Transitions>;
  onDone?: TransitionConfig;
  states?: Record<string, StateConfig>;
}

/**
 * `calling` means that the step needs a node to execute its body, and `pausing` that it will go on after a delay.
 * `deciding` means that it waits for the engine to evaluate something, such as its `if`.
 */
export type StateTag = 'calling' | 'pausing' | 'deciding';

/** This says where a step's state stands in its chart. `next` and `failed` are targets. */
export interface StepPlace {
  id: string;
  /** A source of the step lies in another lane, so the step waits for it at a guard. */
  waits: boolean;
  /** The chart goes here once the step has settled. */
  next: string;
  /** The chart goes here if the step fails, and the failure is not tolerated. */
  failed: string;
}
