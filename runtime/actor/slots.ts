import { FairQueue } from '../fair-queue.ts';

/** A call is known by the function that starts it. */
type Start = () => void;

/**
 * Bounds how many bodies execute at once. A slot that is given back goes to the waiting workspace that holds the
 * fewest, so workspaces come to hold equal shares, and one that is alone holds them all.
 */
export class Slots {
  readonly #waiting = new FairQueue<Start>();
  /** These calls have begun, and let others use their slots while they wait for something outside. */
  readonly #lenders = new Set<Start>();
  /** These lenders want their slots back, and go before the calls that have not begun. */
  readonly #returning = new Map<Start, { workspace: string; resume(): void }>();
  /** This counts the slots of each workspace that holds any. */
  readonly #held = new Map<string, number>();
  readonly #count: number;
  readonly #onRelease: () => void;
  #inUse = 0;
  #drain: { ended: Promise<void>; end(): void } | undefined;

  /** `onRelease` is called whenever a slot has become free or has been passed on. */
  constructor(count: number, onRelease: () => void) {
    this.#count = count;
    this.#onRelease = onRelease;
  }

  get inUse(): number {
    return this.#inUse;
  }

  get free(): number {
    return this.#drain ? 0 : this.#count - this.#inUse;
  }

  heldBy(workspace: string): number {
    return this.#held.get(workspace) ?? 0;
  }

  /** Says how many more calls a workspace would need to fill its equal share. It needs none while it has some waiting. */
  unusedShareOf(workspace: string): number {
    if (this.#drain || this.#waiting.has(workspace)) return 0;
    const sharers = this.#held.size + (this.#held.has(workspace) ? 0 : 1);
    return Math.max(0, Math.ceil(this.#count / sharers) - this.heldBy(workspace));
  }

  /** Calls `start` when it has a slot, which may be at once. */
  acquire(workspace: string, start: Start): void {
    if (this.free === 0) {
      this.#waiting.add(workspace, start);
      return;
    }
    this.#addHeld(workspace, 1);
    start();
  }

  /** Gives back the slot that `start` has, or its place in the queue. */
  release(workspace: string, start: Start): void {
    if (this.#waiting.delete(workspace, start)) return;
    if (this.#lenders.has(start)) this.#endLoan(start);
    else this.#passOn(workspace);
    this.#endDrainIfIdle();
  }

  /** Lets others use a call's slot. The function that this gives resolves once the call has one again, or is released. */
  lend(workspace: string, start: Start): () => Promise<void> {
    this.#lenders.add(start);
    this.#passOn(workspace);
    return async () => {
      if (!this.#lenders.has(start)) return;
      if (this.#inUse === this.#count)
        return new Promise((resume) => this.#returning.set(start, { workspace, resume }));
      this.#addHeld(workspace, 1);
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

  #passOn(from: string): void {
    this.#addHeld(from, -1);
    const [returning] = this.#returning;
    const next = this.#drain ? undefined : this.#neediest();
    if (returning) {
      const [lender, { workspace }] = returning;
      this.#addHeld(workspace, 1);
      this.#endLoan(lender);
    } else if (next !== undefined) {
      this.#addHeld(next, 1);
      // The next call starts from a fresh stack, because the caller may be about to stop that very call.
      queueMicrotask(this.#waiting.take(next) as Start);
    }
    if (!this.#drain) this.#onRelease();
  }

  /** Of the waiting workspaces that hold the fewest slots, this gives the one whose turn is next. */
  #neediest(): string | undefined {
    let neediest: string | undefined;
    for (const workspace of this.#waiting.workspaces()) {
      if (!this.#held.has(workspace)) return workspace;
      if (neediest === undefined || this.heldBy(workspace) < this.heldBy(neediest)) neediest = workspace;
    }
    return neediest;
  }

  #addHeld(workspace: string, count: number): void {
    this.#inUse += count;
    const held = this.heldBy(workspace) + count;
    if (held === 0) this.#held.delete(workspace);
    else this.#held.set(workspace, held);
  }

  #endLoan(start: Start): void {
    this.#lenders.delete(start);
    this.#returning.get(start)?.resume();
    this.#returning.delete(start);
  }

  #endDrainIfIdle(): void {
    if (this.#inUse === 0 && this.#lenders.size === 0) this.#drain?.end();
  }
}
