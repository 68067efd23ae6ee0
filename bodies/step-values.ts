import { z } from 'zod';
import { RunchartError } from '../machines/errors.ts';
import type { Json } from '../machines/json.ts';
import { safeParse } from '../machines/safe-parse.ts';
import { describe } from '../machines/template/wording.ts';
import type { BodyContext } from '../runtime/contract/body-context.ts';

export const someText = z.string().regex(/\S/).describe('text with something in it');

/**
 * Reads a key, and throws an error that names it if its value does not fit. The error quotes the schema's description.
 */
export function readValue<Value>(ctx: BodyContext, key: string, schema: z.ZodType<Value>): Value {
  return checkValue(key, ctx.read(key), schema);
}

export function checkValue<Value>(key: string, value: Json | undefined, schema: z.ZodType<Value>): Value {
  if (value === undefined || value === null) {
    throw new Error(`This step reads "${key}", which is not in the run's state or input`);
  }
  const parsed = safeParse(schema, value);
  if (!parsed.success) throw new Error(`"${key}" must be ${schema.description}, not ${describe(value)}`);
  return parsed.data;
}

/** Reads a key that holds a list or an object. The error names the parts of the value that do not fit. */
export function readShaped<Value>(ctx: BodyContext, key: string, schema: z.ZodType<Value>): Value {
  const parsed = safeParse(schema, readValue(ctx, key, z.unknown()));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 10)
    .map(({ path, message }) => `${[key, ...path].join('.')}: ${message}`);
  throw new RunchartError('invalid-input', `"${key}" is malformed. ${problems.join('; ')}`);
}
