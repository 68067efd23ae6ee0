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
  readonly #held = new Map<string, HeldCall>();
  readonly #arrivals = new EventEmitter();

  constructor(declarations: BodyDeclarations) {
    const run = (ctx: BodyContext): Promise<StepResult> => this.#hold(ctx);
    this.bodies = new Map([...declarations].map(([key, declared]) => [key, { ...declared, run, resume: undefined }]));
  }

  /** Returns the ids of the steps whose bodies the engine is executing. */
  get executing(): string[] {
    return [...this.#held.keys()];
  }

  /**
   * Waits for the engine to call a step's body, and runs `act` in its place. Resolves when `act` has returned or
   * thrown.
   */
  async release(stepId: string, act: BodyFunction, signal: AbortSignal): Promise<void> {
    let held = this.#held.get(stepId);
    for (; !held; held = this.#held.get(stepId)) await once(this.#arrivals, 'held', { signal });
    this.#held.delete(stepId);
    const result = Promise.resolve(held.ctx).then(act);
    held.resolve(result);
    await Promise.allSettled([result]);
  }

  #hold(ctx: BodyContext): Promise<StepResult> {
    return new Promise((resolve, reject) => {
      this.#held.set(ctx.stepId, { ctx, resolve });
      ctx.signal.addEventListener('abort', () => {
        this.#held.delete(ctx.stepId);
        reject(ctx.signal.reason);
      });
      this.#arrivals.emit('held');
    });
  }
}
