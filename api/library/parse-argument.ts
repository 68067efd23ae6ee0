import type { z } from 'zod';
import { issuesInWords, RunchartError } from '../../machines/errors.ts';
import { safeParse } from '../../machines/safe-parse.ts';

/** Parses what a caller passed, or refuses it by name. */
export function parseArgument<Parsed>(schema: z.ZodType<Parsed>, given: unknown, subject: string): Parsed {
  const parsed = safeParse(schema, given);
  if (parsed.success) return parsed.data;
  throw new RunchartError('invalid-input', `Wrong ${subject}. ${issuesInWords(parsed.error)}`);
}
