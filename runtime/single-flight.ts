/** Runs a job for each request, but never twice at once: all the requests that come during a run share the next. */
export class SingleFlight {
  readonly #job: () => Promise<void>;
  #running: Promise<void> | undefined;
  #next: Promise<void> | undefined;

  constructor(job: () => Promise<void>) {
    this.#job = job;
  }

  request(): Promise<void> {
    if (this.#next) return this.#next;
    if (!this.#running) return this.#run();
    const run = (): Promise<void> => {
      this.#next = undefined;
      return this.#run();
    };
    this.#next = this.#running.then(run, run);
    return this.#next;
  }

  /** Resolves when every run of the job that has been requested so far has succeeded or failed. */
  async drained(): Promise<void> {
    await Promise.allSettled([this.#running, this.#next]);
  }

  #run(): Promise<void> {
    this.#running = this.#job().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }
}
