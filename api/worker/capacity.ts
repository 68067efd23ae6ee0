import type { CustomSlotSupplier, SlotInfo } from '@temporalio/worker';

/** Gives a call's turn to others, and returns the function that takes it back. */
export type LendTurn = () => () => Promise<void>;

/**
 * Bounds how many calls a worker executes at once. A call that is pinned to the worker waits here for its turn. Any
 * other is left in Temporal for another worker, because the shared queues are polled only while there is room.
 */
export class Capacity {
  readonly #limit: number;
  readonly #turns: (() => void)[] = [];
  readonly #polls = new Set<() => void>();
  /** This counts, by task queue, the calls that execute here or wait for their turn. */
  readonly #calls = new Map<string, number>();
  /** This counts, by task queue, the calls that have lent their turn. */
  readonly #lent = new Map<string, number>();
  #executing = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Calls `work` once fewer than the limit are executing. While it only waits, `work` may lend its turn to others. */
  async withTurn(taskQueue: string, work: (lendTurn: LendTurn) => Promise<void>): Promise<void> {
    let hasTurn = true;
    let isOver = false;
    await this.#takeTurn(taskQueue);
    const lendTurn: LendTurn = () => {
      if (!hasTurn || isOver) return async () => {};
      hasTurn = false;
      this.#lent.set(taskQueue, (this.#lent.get(taskQueue) ?? 0) + 1);
      this.#endTurn(taskQueue);
      return async () => {
        const taken = this.#takeTurn(taskQueue);
        this.#lent.set(taskQueue, (this.#lent.get(taskQueue) ?? 0) - 1);
        await taken;
        if (isOver) this.#endTurn(taskQueue);
        else hasTurn = true;
      };
    };
    try {
      await work(lendTurn);
    } finally {
      isOver = true;
      if (hasTurn) this.#endTurn(taskQueue);
    }
  }

  /** Temporal polls a queue only with a permit from this, and gives the permit back when the activity has ended. */
  supplierFor(taskQueue: string): CustomSlotSupplier<SlotInfo> {
    let permits = 0;
    const hasRoom = (): boolean => {
      // A permit stands for its call, unless the call has outlived its activity.
      const own = this.#calls.get(taskQueue) ?? 0;
      return (
        this.#executing + this.#turns.length - own + Math.max(own, permits - (this.#lent.get(taskQueue) ?? 0)) <
        this.#limit
      );
    };
    return {
      type: 'custom',
      reserveSlot: (_, signal) =>
        new Promise((resolve, reject) => {
          const tryToReserve = (): void => {
            if (!signal.aborted && !hasRoom()) return;
            this.#polls.delete(tryToReserve);
            signal.removeEventListener('abort', tryToReserve);
            if (signal.aborted) reject(signal.reason);
            else {
              permits++;
              resolve({});
            }
          };
          this.#polls.add(tryToReserve);
          signal.addEventListener('abort', tryToReserve);
          tryToReserve();
        }),
      tryReserveSlot: () => null,
      markSlotUsed: () => {},
      releaseSlot: () => {
        permits--;
        this.#count(taskQueue, 0);
      },
    };
  }

  async #takeTurn(taskQueue: string): Promise<void> {
    const isFree = this.#executing < this.#limit;
    if (isFree) this.#executing++;
    const turn = isFree ? undefined : new Promise<void>((resolve) => this.#turns.push(resolve));
    this.#count(taskQueue, 1);
    await turn;
  }

  #endTurn(taskQueue: string): void {
    const next = this.#turns.shift();
    if (next) next();
    else this.#executing--;
    this.#count(taskQueue, -1);
  }

  #count(taskQueue: string, change: number): void {
    this.#calls.set(taskQueue, (this.#calls.get(taskQueue) ?? 0) + change);
    for (const tryToReserve of [...this.#polls]) tryToReserve();
  }
}
