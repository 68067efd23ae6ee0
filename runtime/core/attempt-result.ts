// Builds the results of attempts in the form that the journal stores.

import type { Completion, RunEvent } from '../../machines/chart/events.ts';
import type { WaitOutcome } from '../../machines/chart/wait.ts';
import { messageOf, shorten } from '../../machines/errors.ts';
import type { Json, JsonObject } from '../../machines/json.ts';
import { byteSize, isObject, own, toJson } from '../../machines/json.ts';
import { violationsOf } from '../../machines/json-schema.ts';
import type { Limits } from '../../machines/limits.ts';
import { overLimit } from '../../machines/limits.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { Budget } from '../../machines/validation/budget.ts';
import type { BoundStep } from './bound-step.ts';

/** How one call of a body ended. It is JSON, and has been checked against the step's schemas and the limits. */
export type AttemptResult =
  | { type: 'completed'; completion: Completion; endsRun: boolean }
  | Extract<RunEvent, { type: 'step.failed' | 'step.suspended' | 'step.inspected' }>;

export type FailedAttempt = Extract<AttemptResult, { type: 'step.failed' }>;

const maxItemViolations = 50;

export function failure(step: string, message: string, retry = true): FailedAttempt {
  return { type: 'step.failed', step, error: shorten(message), retry };
}

/** Gives the result of a step whose body has no `resume`. Whatever ended its wait becomes its output. */
export function resultOfOutcome(
  bound: BoundStep,
  { event, answer, tasks }: WaitOutcome,
  limits: Limits,
): AttemptResult {
  const step = bound.step.id;
  const errors =
    tasks?.flatMap(({ id, error }) => (error === undefined ? [] : tasks.length > 1 ? `${id}: ${error}` : error)) ?? [];
  if (errors.length > 0) return failure(step, errors.join('; '));
  const outputs = tasks?.map(({ output }) => output ?? null);
  const output = event ? event.data : answer ? answer.output : outputs?.length === 1 ? outputs[0] : outputs;
  try {
    const { outputKey, outputSchema } = bound.config;
    const gathered =
      outputs !== undefined && output === outputs && !(isObject(outputSchema) && outputSchema.type === 'array');
    const written = outputKey === undefined ? {} : { [outputKey]: output };
    let writes = output === undefined ? undefined : checkWrites(bound, written, limits, gathered);
    // The engine adds `approvers` itself, so a schema that allows no other fields must not refuse it.
    if (answer?.approvers && outputKey !== undefined && isObject(answer.output)) {
      writes = toJson(
        { [outputKey]: { ...answer.output, approvers: answer.approvers } },
        'answer',
        limits,
        1,
      ) as JsonObject;
    }
    return { type: 'completed', completion: { step, writes }, endsRun: false };
  } catch (error) {
    return failure(step, messageOf(error));
  }
}

/** Gives a frozen copy of what a body wrote. Throws if it is not JSON, is too large or breaks the `outputSchema`. */
export function checkWrites(
  { config, body }: BoundStep,
  given: unknown,
  limits: Limits,
  gathered = false,
): JsonObject | undefined {
  if (given === undefined || given === null) return undefined;
  // The object that holds the keys does not count toward the nesting of their values.
  const writes = toJson(given, 'mutatedState', limits, 1);
  if (!isObject(writes)) throw new Error('mutatedState must be an object that maps keys to values');
  let bytes = 0;
  for (const [key, value] of Object.entries(writes)) {
    bytes += byteSize(value);
    if (bytes > limits.outputBytes)
      throw new Error(overLimit(`With "${key}", the step's output`, 'outputBytes', limits));
  }
  const { outputKey, outputSchema } = config;
  const output = outputKey === undefined ? undefined : own(writes, outputKey);
  if (output !== undefined && outputSchema !== undefined) {
    const gathers = Boolean(body?.gathers?.(config));
    const violations = violationsIn(outputSchema, output, gathered || gathers, gathers);
    if (violations.length > 0) {
      const isUnparsed = (config.run ?? config.script) !== undefined && config.extras?.parse !== 'json';
      const hint = isUnparsed ? ". A script's output is text, unless it has extras.parse: json" : '';
      throw new Error(`The output "${outputKey}" does not fit its outputSchema: ${violations.join('; ')}${hint}`);
    }
  }
  return writes;
}

function violationsIn(schema: JsonSchema, output: Json, eachItem: boolean, mayListFailures: boolean): string[] {
  if (!eachItem || !Array.isArray(output)) return violationsOf(schema, output);
  const budget = new Budget(output);
  const violations: string[] = [];
  for (const [index, item] of output.entries()) {
    if (violations.length >= maxItemViolations) break;
    // `{failed: true, error}` stands where there is no answer, and the schema describes answers.
    if (mayListFailures && isObject(item) && item.failed === true && typeof item.error === 'string') continue;
    violations.push(...violationsOf(schema, item, budget).map((violation) => `item ${index}: ${violation}`));
  }
  return violations;
}
