import { z } from 'zod';

/** A field that is used as text, where YAML authors write `80` or `true` without quotes. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], { error: 'expected text, a number or a boolean' });
