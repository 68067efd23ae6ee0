import { z } from 'zod';
import { messageOf, RunchartError } from './errors.ts';
import type { JsonSchema } from './template/model.ts';

/** In code, a zod schema can stand wherever a JSON Schema does. */
export type Schema = JsonSchema | z.ZodType;

/**
 * Converts a zod schema to the JSON Schema of the values that it accepts, and returns any other value as it is. Only the
 * JSON Schema is stored, so a check that it cannot express is refused. Dropping that check would let wrong values pass.
 */
export function asJsonSchema<Other>(schema: Other | z.ZodType): Other | JsonSchema {
  if (!(schema instanceof z.ZodType)) return schema;
  try {
    return z.toJSONSchema(schema, { io: 'input', override: ({ zodSchema }) => refuseCode(zodSchema) }) as JsonSchema;
  } catch (error) {
    throw new RunchartError('invalid-input', `This zod schema cannot be stored as a JSON Schema: ${messageOf(error)}`);
  }
}

function refuseCode({ _zod: { def } }: z.core.$ZodTypes): void {
  const checks = def.checks?.map((check) => check._zod.def.check) ?? [];
  if (def.type === 'pipe' || checks.includes('custom') || checks.includes('overwrite')) {
    throw new Error('it runs code, as refine, transform, pipe and trim do. Move that code to a body');
  }
}
