/**
 * The calls that were stopped and whose bodies have not returned yet. The node keeps them, and not the run's actor,
 * because an actor leaves memory as soon as its run waits, for example between two attempts of a step.
 */
export class StoppingCalls {
  readonly #byRun = new Map<string, Set<{ step: string; exited: Promise<void> }>>();

  add(runId: string, step: string, exited: Promise<void>): void {
    const call = { step, exited };
    const calls = this.#byRun.get(runId) ?? new Set();
    this.#byRun.set(runId, calls.add(call));
    void exited.then(() => {
      calls.delete(call);
      if (calls.size === 0) this.#byRun.delete(runId);
    });
  }

  /** Resolves when the run's stopped calls, or those of one step, have returned. Gives undefined if there are none. */
  exitOf(runId: string, step?: string): Promise<unknown> | undefined {
    const calls = this.#byRun.get(runId);
    if (!calls) return undefined;
    const wanted = [...calls].filter((call) => step === undefined || call.step === step);
    return wanted.length > 0 ? Promise.all(wanted.map(({ exited }) => exited)) : undefined;
  }

  async drained(): Promise<void> {
    await Promise.all([...this.#byRun.keys()].map((runId) => this.exitOf(runId)));
  }
}
