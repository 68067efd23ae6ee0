import type { z } from 'zod';

/** Zod reports every problem, at several hundred bytes each. Past this many values, it is told to stop at the first. */
const maxValuesToReport = 10_000;

/** Parses a value that comes from outside. A long list of wrong items is refused without an issue for each. */
export function safeParse<Value>(
  schema: z.ZodType<Value>,
  value: unknown,
  context?: z.core.ParseContext<z.core.$ZodIssue>,
): z.ZodSafeParseResult<Value> {
  // Zod's own `validate` sets `abortEarly`, but its types leave the option out.
  const stoppingEarly = (): typeof context => ({ ...context, abortEarly: true }) as typeof context;
  return schema.safeParse(value, isLarge(value) ? stoppingEarly() : context);
}

function isLarge(value: unknown): boolean {
  const found = [value];
  // The loop also visits the values that it appends.
  for (const each of found) {
    if (typeof each !== 'object' || each === null) continue;
    const members = Array.isArray(each) ? each : Object.values(each);
    if (found.length + members.length > maxValuesToReport) return true;
    found.push(...members);
  }
  return false;
}
