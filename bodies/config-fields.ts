import { z } from 'zod';
import { isObject } from '../machines/json.ts';

/**
 * Accepts text, a number or a boolean. It suits a text field in which YAML authors write `80` or `true` without quotes.
 */
export const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text, a number or a boolean' });

/** Accepts an object whose keys the author chooses. `z.record` would silently drop a key called `__proto__`. */
export function recordOf<Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const { $schema, ...additionalProperties } = z.toJSONSchema(value);
  return z
    .unknown()
    .superRefine((record, check) => {
      if (!isObject(record)) return check.addIssue({ code: 'custom', message: 'must be an object', continue: false });
      for (const [key, member] of Object.entries(record)) {
        const message = value.safeParse(member).error?.issues[0]?.message;
        if (message) check.addIssue({ code: 'custom', message, path: [key] });
      }
    })
    .meta({ type: 'object', additionalProperties }) as z.ZodType<Record<string, Value>>;
}
