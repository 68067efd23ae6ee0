import { byteSize, type Json } from '../json.ts';
import { schemaLimits } from '../limits.ts';

export class OverBudgetError extends Error {}

/** Counts the steps of checking one value. It reads no clock, so the same schema and value always give the same result. */
export class Budget {
  readonly #value: Json;
  #spent = 0;
  #allowed: number = schemaLimits.baseSteps;

  constructor(value: Json) {
    this.#value = value;
  }

  spend(steps: number): void {
    this.#spent += steps;
    if (this.#spent > this.#allowed) this.#extend();
  }

  /** A larger value is allowed more steps. Few checks get this far, so the value is measured only now. */
  #extend(): void {
    const { baseSteps, stepsPerByte, maxSteps } = schemaLimits;
    this.#allowed = Math.min(maxSteps, baseSteps + stepsPerByte * byteSize(this.#value));
    if (this.#spent > this.#allowed) throw new OverBudgetError(`it is over the limit of ${this.#allowed} steps`);
  }
}
