import type { z } from 'zod';
import { describe } from '../machines/template/wording.ts';
import type { BodyContext } from '../runtime/contract/body-context.ts';

/** A key that a body reads, or an error that names it. The schema's description says what it must be. */
export function readValue<Value>(ctx: BodyContext, key: string, schema: z.ZodType<Value>): Value {
  const value = ctx.read(key);
  if (value === undefined || value === null) {
    throw new Error(`This step reads "${key}", which is not in the run's state or input`);
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Error(`"${key}" must be ${schema.description}, not ${describe(value)}`);
  return parsed.data;
}
