/** Bounds how many bodies execute at once. Those that must wait are served in order. */
export class Slots {
  readonly #waiting = new Set<() => void>();
  readonly #onFree: () => void;
  #free: number;

  constructor(count: number, onFree: () => void) {
    this.#free = count;
    this.#onFree = onFree;
  }

  get free(): number {
    return this.#free;
  }

  /** Calls `start` when it has a slot, which may be at once. */
  acquire(start: () => void): void {
    if (this.#free === 0) {
      this.#waiting.add(start);
      return;
    }
    this.#free--;
    start();
  }

  /** Gives back the slot that `start` has, or its place in the line. */
  release(start: () => void): void {
    if (this.#waiting.delete(start)) return;
    const [next] = this.#waiting;
    if (next) {
      this.#waiting.delete(next);
      // Not from this stack: it may be stopping the very call that is next.
      queueMicrotask(next);
    } else {
      this.#free++;
      this.#onFree();
    }
  }
}
