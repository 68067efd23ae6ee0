import { z } from 'zod';
import { type Usage, usageSchema } from '../usage.ts';

const count = usageSchema.shape.tokens;
const tokenCounts = z.object({
  inputTokens: count,
  outputTokens: count,
  totalTokens: count,
  cachedReadTokens: count.nullable(),
  cachedWriteTokens: count.nullable(),
});

export function usageOf(given: unknown): Usage {
  const counts = tokenCounts.safeParse(given).data ?? {};
  const { inputTokens = 0, outputTokens = 0, totalTokens: tokens = 0 } = counts;
  const cached = (counts.cachedReadTokens ?? 0) + (counts.cachedWriteTokens ?? 0);
  // Some agents count cached tokens as input. Others count them separately, and they must not be priced as output.
  const apart = inputTokens + cached + outputTokens <= tokens;
  return { inputTokens: inputTokens + (apart ? cached : 0), outputTokens, tokens };
}

/** Returns a cost in US cents, unless it is in another currency or is no sensible amount. */
export function centsOf(cost: { amount: number; currency: string } | null | undefined): number | undefined {
  const cents = cost?.currency.toUpperCase() === 'USD' ? count.safeParse(cost.amount * 100).data : undefined;
  // In floating point, 0.07 dollars are 7.000000000000001 cents.
  return cents === undefined ? undefined : Number(cents.toFixed(8));
}
