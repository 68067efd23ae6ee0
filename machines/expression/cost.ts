import type { CelValue } from '@bufbuild/cel';
import { expressionLimits } from '../limits.ts';
import { library } from './library.ts';

const charactersPerUnit = 8;

/** A meter counts the work of one evaluation. It reads no clock, so the same values always give the same result. */
export class CostMeter {
  #spent = 0;

  get spent(): number {
    return this.#spent;
  }

  charge(units: number): void {
    this.#spent += units;
    if (this.#spent > expressionLimits.cost)
      throw new Error(`it is over the limit of ${expressionLimits.cost} operations`);
  }

  /** Charges for reading a text or bytes from end to end. Any other value costs one unit. */
  chargeText(value: CelValue): void {
    this.charge(typeof value === 'string' || value instanceof Uint8Array ? 1 + value.length / charactersPerUnit : 1);
  }

  /** Charges for visiting a value and everything in it. */
  chargeWhole(value: CelValue): void {
    const { isCelList, isCelMap } = library();
    this.chargeText(value);
    if (isCelList(value) || isCelMap(value)) for (const member of value.values()) this.chargeWhole(member);
  }

  /**
   * Charges for a regular expression, whose time is at worst the length of the text times the size of its program. A
   * count such as `{50}` multiplies that size, and RE2 refuses nested counts whose product is over 1000.
   */
  chargeMatch(text: string, pattern: string): void {
    const counts = [...pattern.matchAll(/\{(?:\d+,)?(\d+),?\}/g)].map(([, count]) => Math.max(1, Number(count)));
    const size =
      pattern.length *
      Math.min(
        1000,
        counts.reduce((product, count) => product * count, 1),
      );
    this.charge(100 + size * (20 + text.length / charactersPerUnit));
  }
}
