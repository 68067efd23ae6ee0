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

  /** Gives back the slot that `start` has, or its place in the queue. */
  release(start: () => void): void {
    if (this.#waiting.delete(start)) return;
    const [next] = this.#waiting;
    if (next) {
      this.#waiting.delete(next);
      // The next call starts from a fresh stack, because the caller may be about to stop that very call.
      queueMicrotask(next);
    } else {
      this.#free++;
      this.#onFree();
    }
  }
}
