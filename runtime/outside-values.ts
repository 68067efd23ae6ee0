import type { OutsideEvent } from '../machines/chart/wait.ts';
import { RunchartError } from '../machines/errors.ts';
import { byteSize, type Json, toJson } from '../machines/json.ts';
import { type Limits, overLimit } from '../machines/limits.ts';
import { checkName } from './names.ts';

/** Checks that a value that a caller sent is JSON and is small enough to become a step's output. */
export function readOutput(given: unknown, name: string, limits: Limits): Json {
  const output = toJson(given ?? null, name, limits);
  if (byteSize(output) > limits.outputBytes)
    throw new RunchartError('limit', overLimit(`The ${name}`, 'outputBytes', limits));
  return output;
}

/** Checks the type and the data of an event that a caller sent. */
export function readEvent(given: { type: string; data?: unknown }, limits: Limits): OutsideEvent {
  return { type: checkName(given?.type, "An event's type"), data: readOutput(given.data, 'data', limits) };
}
