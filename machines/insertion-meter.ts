import { RunchartError } from './errors.ts';
import { byteSize, type Json } from './json.ts';
import { type Limits, overLimit } from './limits.ts';

/** Adds up the values that placeholders insert. A short template can name one large value thousands of times. */
export class InsertionMeter {
  readonly #limits: Limits;
  bytes = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Counts a placeholder's value and returns it. Throws `limit` once the total is too large. */
  add<Value extends Json | undefined>(value: Value): Value {
    this.bytes += typeof value === 'string' ? Buffer.byteLength(value) : byteSize(value ?? null);
    if (this.bytes <= this.#limits.insertedBytes) return value;
    throw new RunchartError('limit', overLimit('What the placeholders insert', 'insertedBytes', this.#limits));
  }
}
