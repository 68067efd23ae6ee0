import { z } from 'zod';
import type { Agent } from './definitions.ts';

const count = z.number().min(0).max(1e12);

export const usageSchema = z.strictObject({
  costCents: count.optional().describe('What it cost, in US cents. Leave it out if you know only the tokens.'),
  inputTokens: count.optional(),
  outputTokens: count.optional(),
  tokens: count.optional().describe('All tokens together. Default: the sum of the two above.'),
});

export type Usage = z.infer<typeof usageSchema>;

export interface Cost {
  cents: number;
  tokens: number;
}

/** Stores `cost`, which brings all that the meter has charged to `total`. */
type Charge = (cost: Cost, total: Cost) => Promise<void>;

/** A cost that the agent reports wins over its price. Tokens that are neither input nor output count as output. */
export function costOf(usage: Usage, price: Agent['price']): Cost {
  const { inputTokens = 0, outputTokens = 0, costCents } = usage;
  const tokens = Math.max(usage.tokens ?? 0, inputTokens + outputTokens);
  const { input, output } = typeof price === 'object' ? price : { input: price ?? 0, output: price ?? 0 };
  return { cents: costCents ?? (inputTokens * input + (tokens - inputTokens) * output) / 1e6, tokens };
}

/**
 * Counts what one start of a program has used. Several sources can report the same work, so each keeps its own total,
 * and the task is charged up to the highest.
 */
export class Meter {
  readonly #price: Agent['price'];
  readonly #charge: Charge;
  readonly #totals = new Map<string, Cost>();
  #statedCents: number | undefined;
  #charged: Cost = { cents: 0, tokens: 0 };
  #charging: Promise<void> = Promise.resolve();

  constructor(price: Agent['price'], charge: Charge) {
    this.#price = price;
    this.#charge = charge;
  }

  /** Adds what was used since this source's last report. */
  add(source: string, usage: Usage): void {
    const { cents, tokens } = costOf(usage, this.#price);
    const before = this.#totals.get(source) ?? { cents: 0, tokens: 0 };
    this.#totals.set(source, { cents: before.cents + cents, tokens: before.tokens + tokens });
    this.#settleSoon();
  }

  /** Sets the agent's own figure for all of its work so far. From then on its tokens are not priced. */
  stateTotal(cents: number): void {
    this.#statedCents = cents;
    this.#settleSoon();
  }

  /** Resolves once everything reported is stored. What a failure leaves unstored is sent with the next call. */
  settle(): Promise<void> {
    this.#charging = this.#charging.catch(() => {}).then(() => this.#chargeUnstored());
    return this.#charging;
  }

  #settleSoon(): void {
    this.settle().catch(() => {});
  }

  async #chargeUnstored(): Promise<void> {
    const totals = [...this.#totals.values()];
    const charged = this.#charged;
    const cents = Math.max(charged.cents, this.#statedCents ?? Math.max(...totals.map((total) => total.cents)));
    const tokens = Math.max(charged.tokens, ...totals.map((total) => total.tokens));
    if (cents === charged.cents && tokens === charged.tokens) return;
    await this.#charge({ cents: cents - charged.cents, tokens: tokens - charged.tokens }, { cents, tokens });
    this.#charged = { cents, tokens };
  }
}
