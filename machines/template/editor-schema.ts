import { z } from 'zod';
import type { JsonObject } from '../json.ts';
import type { BodyDeclarations } from './declaration.ts';
import { templateSchema } from './schema.ts';
import { impliedBodies } from './step-fields.ts';

type Schema = z.core.JSONSchema.BaseSchema;

/** Returns the JSON Schema of a file that people write. It uses draft 7, the newest that all editors support. */
export function editorSchemaOf(schema: z.ZodType): Schema {
  return z.toJSONSchema(schema, { target: 'draft-7', io: 'input', unrepresentable: 'any' });
}

/** Returns the JSON Schema of a template, in which a step's `extras` are those that its body declares. */
export function templateEditorSchema(bodies: BodyDeclarations): JsonObject {
  const configs = [...bodies].flatMap(([key, { config }]) => (config ? [[key, config] as const] : []));
  // The schemas are converted together, so that recursive configs share one table of definitions.
  const { properties, ...whole } = editorSchemaOf(
    templateSchema.extend({ bodies: z.object(Object.fromEntries(configs)) }),
  );
  const { bodies: configsByKey, ...fields } = properties ?? {};
  const step = fieldOf({ properties }, 'steps')?.items as Schema;

  for (const list of [
    fieldOf(step, 'steps'),
    ...['onFailure', 'finally'].flatMap((key) => [fieldOf(step, key), fieldOf({ properties }, key)]),
  ]) {
    Object.assign(list ?? {}, { items: { $ref: '#/properties/steps/items' } });
  }

  // Any other body key stays allowed, because a body can be registered later.
  const known = [...bodies].map(([key, { description }]) => ({ const: key, description }));
  Object.assign(fieldOf(step, 'bodyKey') ?? {}, { anyOf: [...known, {}] });

  step.allOf = configs.flatMap(([key]) => {
    const extras = fieldOf(fieldOf(configsByKey as Schema, key), 'extras');
    if (!extras) return [];
    const named: Schema = { required: ['bodyKey'], properties: { bodyKey: { const: key } } };
    const implied = Object.entries(impliedBodies).flatMap(([field, bodyKey]) =>
      bodyKey === key ? [{ required: [field], not: { required: ['bodyKey'] } }] : [],
    );
    // biome-ignore lint/suspicious/noThenProperty: it is a keyword of JSON Schema
    return { if: { anyOf: [named, ...implied] }, then: { properties: { extras, config: { properties: { extras } } } } };
  });
  return { ...whole, required: whole.required?.filter((key) => key !== 'bodies'), properties: fields } as JsonObject;
}

function fieldOf(object: Schema | undefined, key: string): Schema | undefined {
  return object?.properties?.[key] as Schema | undefined;
}
