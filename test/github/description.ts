// Holds requests and replies to openapi.json, an extract of GitHub's published description (see extract.mjs).
import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';

interface Part {
  $ref?: string;
  name: string;
  in: string;
  schema: object;
  content?: Record<string, { schema: object }>;
}

export interface Operation {
  operationId: string;
  parameters: Part[];
  requestBody?: Part;
  responses: Record<string, Part>;
}

const text = readFileSync(new URL('openapi.json', import.meta.url), 'utf8');
const { paths, components } = JSON.parse(text, (_, value) => {
  // GitHub also puts `nullable` beside `allOf` and `oneOf`, where Ajv refuses it.
  if (value?.nullable !== true || value.type) return value;
  const { nullable, ...schema } = value;
  return { anyOf: [{ type: 'null' }, schema] };
});
const exact = formats.default(new Ajv({ strict: false, formats: { 'repo.nwo': true } }));
const forText = formats.default(new Ajv({ strict: false, coerceTypes: true }));

export const { examples } = components;

function follow(part: Part): Part {
  const [, , kind = '', name = ''] = part.$ref?.split('/') ?? [];
  return part.$ref ? components[kind][name] : part;
}

function problems(ajv: Ajv, schema: object, value: unknown, what: string): string[] {
  return ajv.validate({ ...schema, components }, value) ? [] : [`${what}: ${ajv.errorsText()}`];
}

export function findOperation(method: string, path: string) {
  for (const [pattern, methods] of Object.entries<Record<string, Operation>>(paths)) {
    const found = new RegExp(`^${pattern.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(path);
    const operation = methods[method.toLowerCase()];
    if (!found || !operation) continue;
    const params = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    return { operation, params: Object.fromEntries(params) as Record<string, string> };
  }
  return undefined;
}

/** A parameter or a field that the description does not name is a problem too. */
export function requestProblems(operation: Operation, params: Record<string, string>, body: unknown): string[] {
  const properties = Object.fromEntries(operation.parameters.map(follow).map(({ name, schema }) => [name, schema]));
  const schema = operation.requestBody?.content?.['application/json']?.schema ?? { not: {} };
  return [
    ...problems(forText, { properties, additionalProperties: false }, { ...params }, 'parameters'),
    ...(body === undefined ? [] : problems(exact, { ...schema, additionalProperties: false }, body, 'body')),
  ];
}

/** The description lists few errors for each operation, and the rest have the common shape. */
export function replyProblems(operation: Operation, status: number, body: unknown): string[] {
  const listed = operation.responses[status];
  if (!listed && status < 400) return [`${operation.operationId} never answers ${status}`];
  const schema = listed && follow(listed).content?.['application/json']?.schema;
  return problems(exact, schema ?? { $ref: '#/components/schemas/basic-error' }, body, `reply ${status}`);
}
