// Turns what a body returned into what may be journaled. Whatever is thrown here fails the attempt.
import { recordOf } from '../../machines/chart/context.ts';
import type { Wait, WaitOutcome } from '../../machines/chart/wait.ts';
import { messageOf } from '../../machines/errors.ts';
import { byteSize, isObject, type Json, type JsonObject, own, toJson } from '../../machines/json.ts';
import { violationsOf } from '../../machines/json-schema.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import type { Verdict } from '../actor/messages.ts';
import { readOutput } from '../answers.ts';
import { outputOf } from '../contract/body.ts';
import type { StepResult } from '../contract/step-result.ts';
import { checkName } from '../names.ts';
import type { BoundStep } from '../templates/template-version.ts';
import type { Call } from './call.ts';
import { checkSchema } from './spawns.ts';

const maxErrorLength = 16 * 1024;
/** The end of the year 9999. */
const latestTime = 253402300799999;

export function failure(step: string, message: string, retry = true): Extract<Verdict, { type: 'step.failed' }> {
  // The start says what failed and the end often why.
  const half = maxErrorLength / 2;
  const error = message.length > maxErrorLength + 1 ? `${message.slice(0, half)}…${message.slice(-half)}` : message;
  return { type: 'step.failed', step, error, retry };
}

export function verdictOnResult(call: Call, result: StepResult | undefined): Verdict {
  const { bound } = call;
  const { limits } = call.node.settings;
  const step = bound.step.id;
  switch (result?.type) {
    case 'failed': {
      const failed = call.failure(result.message ?? 'It failed', result.retry !== false);
      const { retryAfterMs } = result;
      if (retryAfterMs === undefined) return failed;
      if (!Number.isFinite(retryAfterMs)) throw new Error(`retryAfterMs must be a finite number. ${failed.error}`);
      return { ...failed, retryAfterMs: Math.ceil(retryAfterMs) };
    }
    case 'ok':
    case 'terminal':
    case 'route': {
      const route = result.type === 'route' ? routeOf(result.route) : undefined;
      const writes = checkWrites(bound, result.mutatedState, limits);
      return { type: 'completed', completion: { step, writes, route }, endsRun: result.type === 'terminal' };
    }
    case 'suspendUntil':
    case 'suspendUntilEvent':
    case 'suspendUntilAnswer':
    case 'suspendUntilTasksComplete': {
      const memo = result.memo === undefined ? undefined : readOutput(result.memo, 'memo', limits);
      return {
        type: 'step.suspended',
        step,
        wait: waitOf(call, result),
        writes: checkWrites(bound, result.mutatedState, limits),
        memo,
      };
    }
    default:
      throw new Error(
        `The body returned ${result === null ? 'null' : typeof result}, not a StepResult such as StepResult.ok()`,
      );
  }
}

/** For a body with no `resume`: what ended the wait is the step's output. */
export function verdictOnOutcome(bound: BoundStep, { event, answer, tasks }: WaitOutcome, limits: Limits): Verdict {
  const step = bound.step.id;
  const errors =
    tasks?.flatMap(({ id, error }) => (error === undefined ? [] : tasks.length > 1 ? `${id}: ${error}` : error)) ?? [];
  if (errors.length > 0) return failure(step, errors.join('; '));
  const outputs = tasks?.map(({ output }) => output ?? null);
  const output = event ? event.data : answer ? answer.output : outputs?.length === 1 ? outputs[0] : outputs;
  try {
    const { outputSchema } = bound.config;
    const gathered =
      outputs !== undefined && output === outputs && !(isObject(outputSchema) && outputSchema.type === 'array');
    const writes =
      output === undefined ? undefined : checkWrites(bound, outputOf(bound.config, output), limits, gathered);
    return { type: 'completed', completion: { step, writes }, endsRun: false };
  } catch (error) {
    return failure(step, messageOf(error));
  }
}

function routeOf(route: unknown): string {
  if (typeof route === 'string' || typeof route === 'boolean' || typeof route === 'number') return String(route);
  throw new Error(`A route must be text, and the body chose ${route === null ? 'null' : typeof route}`);
}

export function checkWrites(
  { config, body }: BoundStep,
  given: unknown,
  limits: Limits,
  gathered = false,
): JsonObject | undefined {
  if (given === undefined || given === null) return undefined;
  // The object itself is not part of any value's nesting.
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
    if (violations.length > 0)
      throw new Error(`The output "${outputKey}" does not fit its outputSchema: ${violations.join('; ')}`);
  }
  return writes;
}

function violationsIn(schema: JsonSchema, output: Json, eachItem: boolean, mayListFailures: boolean): string[] {
  if (!eachItem || !Array.isArray(output)) return violationsOf(schema, output);
  return output.flatMap((item, index) => {
    // `{failed: true, error}` stands where there is no answer, and the schema describes answers.
    if (mayListFailures && isObject(item) && item.failed === true && typeof item.error === 'string') return [];
    return violationsOf(schema, item).map((violation) => `item ${index}: ${violation}`);
  });
}

function waitOf(call: Call, result: Extract<StepResult, { type: `suspend${string}` }>): Wait {
  const { limits, clock, suspendedStepTimeoutMs } = call.node.settings;
  const { extras, outputSchema } = call.bound.config;
  const guardMs = extras.suspendTimeoutMs ?? suspendedStepTimeoutMs;
  const deadline = extras.awaitApproval ? undefined : Math.min(clock.now() + guardMs, latestTime);

  switch (result.type) {
    case 'suspendUntil': {
      const time = new Date(result.time ?? Number.NaN).getTime();
      if (!(time <= latestTime))
        throw new Error(`suspendUntil needs a time before the year 10000, and got ${messageOf(result.time)}`);
      return { kind: 'time', deadline: time };
    }
    case 'suspendUntilEvent': {
      const match = result.match ? readOutput(result.match, 'match', limits) : undefined;
      if (match !== undefined && !isObject(match))
        throw new Error('match must map keys to the values that they must have');
      return { kind: 'event', eventType: checkName(result.eventType, "An event's type"), match, deadline };
    }
    case 'suspendUntilAnswer': {
      const schema =
        result.schema === undefined ? outputSchema : (readOutput(result.schema, 'schema', limits) as JsonSchema);
      checkSchema(schema);
      const prompt =
        result.prompt === undefined ? undefined : (readOutput(String(result.prompt), 'prompt', limits) as string);
      return { kind: 'answer', prompt, schema, deadline };
    }
    case 'suspendUntilTasksComplete': {
      const { concurrency, failFast } = result;
      if (!Array.isArray(result.ids)) throw new Error('suspendUntilTasksComplete needs a list of ids');
      if (concurrency !== undefined && !(Number.isInteger(concurrency) && concurrency >= 1)) {
        throw new Error(`concurrency must be a whole number from 1 up, and is ${concurrency}`);
      }
      const ids = result.ids.map((id) => checkName(id, "A task's id"));
      const earlier = recordOf(call.run.snapshot.context, call.step).tasks?.flatMap(({ spawn }) => spawn ?? []) ?? [];
      const children = new Set([...earlier, ...call.spawns].filter(({ kind }) => kind === 'child').map(({ id }) => id));
      // A child has guards of its own.
      const guarded = ids.some((id) => !children.has(id));
      return {
        kind: 'tasks',
        ids,
        concurrency,
        failFast: failFast ? true : undefined,
        deadline: guarded ? deadline : undefined,
      };
    }
  }
}
