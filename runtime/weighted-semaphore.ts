/** Admits work in the order of its arrival, up to a total weight. Work that is heavier than the total goes alone. */
export class WeightedSemaphore {
  readonly #capacity: number;
  readonly #waiting = new Set<{ weight: number; admit(): void }>();
  #held = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** Resolves with the function that gives the weight back. Calling that again does nothing. */
  async acquire(weight: number): Promise<() => void> {
    await new Promise<void>((admit) => {
      this.#waiting.add({ weight, admit });
      this.#admitWaiting();
    });
    let isHeld = true;
    return () => {
      if (isHeld) this.#held -= weight;
      isHeld = false;
      this.#admitWaiting();
    };
  }

  #admitWaiting(): void {
    for (const next of this.#waiting) {
      if (this.#held > 0 && this.#held + next.weight > this.#capacity) return;
      this.#waiting.delete(next);
      this.#held += next.weight;
      next.admit();
    }
  }
}
