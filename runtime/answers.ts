import type { OutsideEvent, Spawn } from '../machines/chart/wait.ts';
import { RunchartError } from '../machines/errors.ts';
import { byteSize, type Json, toJson } from '../machines/json.ts';
import { violationsOf } from '../machines/json-schema.ts';
import { type Limits, overLimit } from '../machines/limits.ts';
import type { JsonSchema } from '../machines/template/model.ts';
import { checkName } from './names.ts';

/** A value from outside that is to become a step's output, and so must fit as one. */
export function readOutput(given: unknown, name: string, limits: Limits): Json {
  const output = toJson(given ?? null, name, limits);
  if (byteSize(output) > limits.outputBytes)
    throw new RunchartError('limit', overLimit(`The ${name}`, 'outputBytes', limits));
  return output;
}

export function readEvent(given: { type: string; data?: unknown }, limits: Limits): OutsideEvent {
  return { type: checkName(given?.type, "An event's type"), data: readOutput(given.data, 'data', limits) };
}

export function schemaOfTask(spawn: Spawn | undefined): JsonSchema | undefined {
  return spawn?.kind === 'task' ? (spawn.request.schema as JsonSchema | undefined) : undefined;
}

export function answerProblem(schema: JsonSchema | undefined, output: Json | undefined): string | undefined {
  const violations = schema === undefined ? [] : violationsOf(schema, output ?? null);
  return violations.length > 0 ? `The answer does not fit its schema: ${violations.join('; ')}` : undefined;
}

export function checkAnswer(schema: JsonSchema | undefined, output: Json): void {
  const problem = answerProblem(schema, output);
  if (problem) throw new RunchartError('invalid-output', problem);
}
