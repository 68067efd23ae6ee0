import { retryAfterMs, serverTime } from '../http/retry-after.ts';

/** The parts of GitHub's answer that decide what happens next. */
export interface FailedResponse {
  /** The method of the request that was answered. */
  method: string;
  status: number;
  headers: Headers;
}

/** A request that failed. It keeps no reference to the request, because its headers hold the token. */
export class GitHubError extends Error {
  override readonly name = 'GitHubError';
  /** It is undefined if GitHub did not answer. */
  readonly status: number | undefined;
  /** The delay that the answer's Retry-After header asks for. */
  readonly retryAfterMs: number | undefined;
  readonly #response: FailedResponse | undefined;

  constructor(message: string, response?: FailedResponse) {
    super(message);
    this.status = response?.status;
    this.retryAfterMs = response && retryAfterMs(response.headers, Date.now());
    this.#response = response;
  }

  /** True if GitHub certainly did not act on the request. */
  get wasRefused(): boolean {
    return this.status !== undefined && this.status < 500 && this.status !== 408;
  }

  /**
   * Returns how long to wait before the step starts over, as GitHub's documentation on rate limits says. Returns
   * undefined if waiting would not help, or could repeat a write. `waits` is how often the step has waited already.
   */
  waitMs(waits: number): number | undefined {
    if (!this.#response) return undefined;
    const { method, status, headers } = this.#response;
    if (status >= 500 && method === 'GET') return this.retryAfterMs;
    if (status !== 403 && status !== 429) return undefined;
    if (this.retryAfterMs !== undefined) return this.retryAfterMs;
    const resetMs = Number(headers.get('x-ratelimit-reset')) * 1000;
    if (headers.get('x-ratelimit-remaining') === '0' && resetMs > 0) {
      return Math.max(0, resetMs - serverTime(headers, Date.now())) + 1000;
    }
    return status === 429 || /rate limit/i.test(this.message) ? 60_000 * 2 ** waits : undefined;
  }
}
