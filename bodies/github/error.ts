type Headers = Record<string, string | number | undefined>;

/** A request that failed. It holds nothing of the request, whose headers have the token. */
export class GitHubError extends Error {
  override readonly name = 'GitHubError';
  /** Undefined where no answer came. */
  readonly status: number | undefined;
  readonly #headers: Headers;

  constructor(message: string, response?: { status: number; headers: Headers }) {
    super(message);
    this.status = response?.status;
    this.#headers = response?.headers ?? {};
  }

  /** GitHub certainly did not act on it. */
  get wasRefused(): boolean {
    return this.status !== undefined && this.status < 500 && this.status !== 408;
  }

  /** For a rate limit, how long GitHub's documentation says to wait. `waits` is how often the step has already. */
  pauseMs(waits: number): number | undefined {
    if (this.status !== 403 && this.status !== 429) return undefined;
    const { 'retry-after': after, 'x-ratelimit-remaining': left, 'x-ratelimit-reset': reset, date } = this.#headers;
    if (Number(after) >= 0) return Number(after) * 1000;
    if (Number(left) === 0 && Number(reset) > 0) {
      // The reset is a time on GitHub's clock.
      return Math.max(0, Number(reset) * 1000 - (Date.parse(String(date)) || Date.now())) + 1000;
    }
    return this.status === 429 || /rate limit/i.test(this.message) ? 60_000 * 2 ** waits : undefined;
  }
}
