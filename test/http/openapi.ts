import fc from 'fast-check';
import type { serveApi } from './api.ts';

export type Api = Awaited<ReturnType<typeof serveApi>>;

/** Every operation of the served document, so that a test covers a route without naming it. */
export async function operations(api: Api) {
  const { paths, components } = (await api.get('/openapi.json')).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      parameters: [],
      ...operation,
      path,
      method: method.toUpperCase(),
      scope: operation.security?.[0]?.token?.[0],
      bodySchema: Object.values(operation.requestBody?.content ?? {})[0]?.schema,
      components,
    })),
  );
}

/** Values that fit a JSON Schema, with this for their text, and with `stray` now and then in place of a part. */
export function fitting(schema, components, text: fc.Arbitrary<string>, stray?: fc.Arbitrary<unknown>, depth = 0) {
  const inner = (part) => fitting(part ?? {}, components, text, stray, depth + 1);
  const exact = () => {
    if (depth > 6) return text;
    if (schema.$ref) return inner(components.schemas[schema.$ref.split('/').at(-1)]);
    if (schema.enum || 'const' in schema) return fc.constantFrom(...(schema.enum ?? [schema.const]));
    const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
    if (choices) return fc.oneof(...choices.map(inner));
    switch ([schema.type].flat()[0]) {
      case 'string':
        return text;
      case 'boolean':
        return fc.boolean();
      case 'integer':
      case 'number':
        return fc.integer({ min: Math.ceil(schema.minimum ?? 1), max: Math.min(schema.maximum ?? 2 ** 40, 2 ** 40) });
      case 'array':
        return fc.array(inner(schema.items), { minLength: schema.minItems, maxLength: (schema.minItems ?? 0) + 2 });
      default: {
        if (!schema.properties) return fc.dictionary(text, text, { maxKeys: 2 });
        const fields = Object.entries(schema.properties).map(([name, part]) => [name, inner(part)]);
        return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] });
      }
    }
  };
  return stray ? fc.oneof({ arbitrary: exact(), weight: 5 }, stray) : exact();
}

/** A body that gets past the route's own checks, with `word` for all of its text. */
export function sampleBody({ bodySchema, components }, word: string): unknown {
  if (!bodySchema) return undefined;
  return JSON.stringify(fc.sample(fitting(bodySchema, components, fc.constant(word)), { seed: 1, numRuns: 1 })[0]);
}

/** The path with `id` for its first parameter and `rest` for the others. */
export function filled(path: string, id: string, rest = 'gate'): string {
  return path.replace(/\{\w+\}/, () => id).replace(/\{\w+\}/g, () => rest);
}
