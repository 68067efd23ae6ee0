// Checks the answers to gates and tasks against the schemas that they were asked with.
import type { Spawn } from '../../machines/chart/wait.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';
import { violationsOf } from '../../machines/json-schema.ts';
import type { JsonSchema } from '../../machines/template/model.ts';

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
