import type { JsonObject } from '../json.ts';

/** A place is one step in one frame. `address` is the name by which users know it there, such as `test[1]`. */
export interface Place {
  step: string;
  frame: string;
  address: string;
}

export type Start = { type: 'start'; entry: string; input: JsonObject };

/** This is one way in which a body can succeed. */
export type Success = { writes: JsonObject; route?: string; endsRun: boolean };
export type Finish = { type: 'finish' } & Place & Success;

/**
 * A path answers what an engine would evaluate. The place of an `until` is its block, with the frame of the round that
 * has ended.
 */
export type Question = Place & { field: 'if' | 'until' | 'each' };

/** The answer is 1 or 0 for whether an expression holds, and for an `each` it is the number of items. */
export type Answer = { type: 'answer'; value: number } & Question;

export type Move =
  | Start
  | Finish
  | ({ type: 'fail'; retry: boolean } & Place)
  /** The clock advances to the run's next timer. */
  | { type: 'wait' }
  | Answer;

export const scriptedError = 'The test path has this attempt fail';
