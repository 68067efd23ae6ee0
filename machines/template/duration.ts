import { z } from 'zod';

const unitMs: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const syntax = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/**
 * Accepts a number of milliseconds, or a text such as `90s`, and gives milliseconds that fit the schema.
 *
 * @example duration(z.int().min(1)).parse('1.5s') // 1500
 */
export function duration(milliseconds: z.ZodType<number, number>): z.ZodType<number, number | string> {
  const schema = z.preprocess((value, check) => {
    if (typeof value !== 'string' || !Number.isNaN(Number(value))) return value;
    const [, amount, unit = ''] = syntax.exec(value) ?? [];
    if (amount !== undefined) return Math.round(Number(amount) * (unitMs[unit] ?? 1));
    const message = 'must be a number of milliseconds, or a duration such as 500ms, 90s, 10m, 2h or 3d';
    check.addIssue({ code: 'custom', message });
    return value;
  }, milliseconds);
  return schema.meta({ type: ['number', 'string'], pattern: syntax.source }) as z.ZodType<number, number | string>;
}
