/** A call is known by the function that starts it. */
type Start = () => void;

/** Bounds how many bodies execute at once. Those that must wait are served in order. */
export class Slots {
  readonly #waiting = new Set<Start>();
  /** These calls have begun, and let others use their slots while they wait for something outside. */
  readonly #lenders = new Set<Start>();
  /** These lenders want their slots back, and go before the calls that have not begun. */
  readonly #returning = new Map<Start, () => void>();
  readonly #count: number;
  readonly #onFree: () => void;
  #inUse = 0;
  #drain: { ended: Promise<void>; end(): void } | undefined;

  constructor(count: number, onFree: () => void) {
    this.#count = count;
    this.#onFree = onFree;
  }

  get inUse(): number {
    return this.#inUse;
  }

  get free(): number {
    return this.#drain ? 0 : this.#count - this.#inUse;
  }

  /** Calls `start` when it has a slot, which may be at once. */
  acquire(start: Start): void {
    if (this.free === 0) {
      this.#waiting.add(start);
      return;
    }
    this.#inUse++;
    start();
  }

  /** Gives back the slot that `start` has, or its place in the queue. */
  release(start: Start): void {
    if (this.#waiting.delete(start)) return;
    if (this.#lenders.has(start)) this.#endLoan(start);
    else this.#passOn();
    this.#endDrainIfIdle();
  }

  /** Lets others use a call's slot. The function that this gives resolves once the call has one again, or is released. */
  lend(start: Start): () => Promise<void> {
    this.#lenders.add(start);
    this.#passOn();
    return async () => {
      if (!this.#lenders.has(start)) return;
      if (this.#inUse === this.#count) return new Promise((resolve) => this.#returning.set(start, resolve));
      this.#inUse++;
      this.#endLoan(start);
    };
  }

  /** Starts no call from now on, and resolves when all that have begun are released. */
  drain(): Promise<void> {
    if (this.#drain) return this.#drain.ended;
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#drain = { ended, end };
    this.#endDrainIfIdle();
    return ended;
  }

  #passOn(): void {
    const [lender] = this.#returning.keys();
    const [next] = this.#waiting;
    if (lender) {
      this.#endLoan(lender);
    } else if (next && !this.#drain) {
      this.#waiting.delete(next);
      // The next call starts from a fresh stack, because the caller may be about to stop that very call.
      queueMicrotask(next);
    } else {
      this.#inUse--;
      if (!this.#drain) this.#onFree();
    }
  }

  #endLoan(start: Start): void {
    this.#lenders.delete(start);
    this.#returning.get(start)?.();
    this.#returning.delete(start);
  }

  #endDrainIfIdle(): void {
    if (this.#inUse === 0 && this.#lenders.size === 0) this.#drain?.end();
  }
}
