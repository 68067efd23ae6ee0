import { EventEmitter, once } from 'node:events';
import type { BodyDeclarations } from '../../machines/template/declaration.ts';
import type { Body, BodyFunction } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { StepResult } from '../../runtime/contract/step-result.ts';

interface HeldCall {
  ctx: BodyContext;
  resolve(result: Promise<StepResult>): void;
}

/** Stands in for every body, and holds each call until the test path says how it ends. */
export class BodyStubs {
  readonly bodies: Map<string, Body>;
  /** The calls are held by idempotency key, which differs for each step, item and round. */
  readonly #held = new Map<string, HeldCall>();
  readonly #arrivals = new EventEmitter();

  constructor(declarations: BodyDeclarations) {
    const run = (ctx: BodyContext): Promise<StepResult> => this.#hold(ctx);
    this.bodies = new Map([...declarations].map(([key, declared]) => [key, { ...declared, run, resume: undefined }]));
  }

  /** Returns the contexts of the bodies that the engine is executing. */
  get executing(): BodyContext[] {
    return [...this.#held.values()].map(({ ctx }) => ctx);
  }

  /**
   * Waits for the engine to call a step's body, and runs `act` in its place. Resolves when `act` has returned or
   * thrown.
   */
  async release(key: string, act: BodyFunction, signal: AbortSignal): Promise<void> {
    let held = this.#held.get(key);
    for (; !held; held = this.#held.get(key)) await once(this.#arrivals, 'held', { signal });
    this.#held.delete(key);
    const result = Promise.resolve(held.ctx).then(act);
    held.resolve(result);
    await Promise.allSettled([result]);
  }

  #hold(ctx: BodyContext): Promise<StepResult> {
    return new Promise((resolve, reject) => {
      this.#held.set(ctx.idempotencyKey, { ctx, resolve });
      ctx.signal.addEventListener('abort', () => {
        // The next attempt has the same key, and may already be held.
        if (this.#held.get(ctx.idempotencyKey)?.ctx === ctx) this.#held.delete(ctx.idempotencyKey);
        reject(ctx.signal.reason);
      });
      this.#arrivals.emit('held');
    });
  }
}
