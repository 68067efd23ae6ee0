// Checks the tasks and child runs that a body asks for.

import { isObject } from '../../machines/json.ts';
import { schemaProblem } from '../../machines/json-schema.ts';
import type { Limits } from '../../machines/limits.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { asJsonSchema } from '../../machines/zod-schema.ts';
import type { ChildOptions, TaskRequest } from '../contract/body-context.ts';
import { readInput } from '../core/new-run.ts';
import { checkName } from '../names.ts';
import { readOutput } from '../outside-values.ts';
import type { SpawnRequest } from './request.ts';

export function taskRequest(id: string, given: TaskRequest | undefined, limits: Limits): SpawnRequest {
  const request = readOutput(
    given?.schema ? { ...given, schema: asJsonSchema(given.schema) } : (given ?? {}),
    'task',
    limits,
  );
  if (!isObject(request)) throw new Error('createTask takes an object, such as { prompt, schema }');
  checkSchema(request.schema as JsonSchema | undefined);
  if (request.assignee !== undefined) checkName(request.assignee, "A task's assignee");
  return { kind: 'task', id, request };
}

export function checkSchema(schema: JsonSchema | undefined): void {
  const problem = schema === undefined ? undefined : schemaProblem(schema);
  if (problem) throw new Error(`The schema for the answer is not a valid JSON Schema: ${problem}`);
}

export function childRequest(
  id: string,
  templateId: string,
  options: ChildOptions | undefined,
  limits: Limits,
): SpawnRequest {
  return {
    kind: 'child',
    id,
    templateId: checkName(templateId, "A child's template id"),
    input: readInput(options?.input, limits),
    dropAnswers: options?.dropAnswers ?? false,
  };
}
