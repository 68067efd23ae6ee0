import { asNumber, isObject, type Json } from '../json.ts';
import type { Reducer } from '../template/model.ts';

export const asList = (value: Json): readonly Json[] => (Array.isArray(value) ? value : [value]);

/** Combines what a step writes with what is already there. Throws if the two cannot be combined. */
export function reduce(reducer: Reducer, key: string, present: Json | undefined, value: Json): Json {
  const refuse = (needed: string, found: Json): never => {
    const shown = JSON.stringify(found).slice(0, 80);
    throw new ReducerError(`The reducer ${reducer} needs ${needed} under ${JSON.stringify(key)}, and found ${shown}`);
  };
  switch (reducer) {
    case 'override':
      return value;
    case 'append':
      return present === undefined ? asList(value) : [...asList(present), ...asList(value)];
    case 'mergeLists':
      return present === undefined ? value : [...asList(present), ...asList(value)];
    case 'mergeMaps':
      if (present === undefined) return value;
      return isObject(present) && isObject(value)
        ? { ...present, ...value }
        : refuse('maps', isObject(value) ? present : value);
    case 'sum': {
      const number = (operand: Json): number => asNumber(operand) ?? refuse('numbers', operand);
      const sum = (present === undefined ? 0 : number(present)) + number(value);
      return Number.isFinite(sum) ? sum : refuse('a finite total', value);
    }
  }
}

export class ReducerError extends Error {}

/**
 * Works like `reduce`, but ignores a value that does not fit. It is used where no running step could take the error.
 */
export function reduceIfFits(reducer: Reducer, key: string, present: Json | undefined, value: Json): Json | undefined {
  try {
    return reduce(reducer, key, present, value);
  } catch {
    return present;
  }
}
