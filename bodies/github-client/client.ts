// This file and Octokit are loaded on first use. package.json pins three Octokit packages, whose later versions need
// Node 22.
import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { throttling } from '@octokit/plugin-throttling';
import { messageOf } from '../../machines/errors.ts';
import { type Json, tooManyValues } from '../../machines/json.ts';
import { hasMoreValues } from '../../machines/parse-json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { withTimeout } from '../../runtime/contract/with-timeout.ts';
import { readBytes } from '../http/response.ts';
import { send } from '../http/send.ts';
import { GitHubError } from './error.ts';
import { type Page, readPage } from './page.ts';
import { escapeForOctokit } from './route.ts';
import { type GitHubSettings, gitHubSettings } from './settings.ts';

export type Params = Record<string, unknown>;

// The plugin spaces out writes, as GitHub asks. Octokit's retry plugin is not used, because it repeats writes too.
const ThrottledOctokit = Octokit.plugin(throttling);
const readRetryDelaysMs = [500, 2000];
const requestTimeoutMs = 60_000;
/** This is the size of the largest file that GitHub's API serves. */
const maxResponseBytes = 100 * 1024 * 1024;

/** A client of GitHub's REST API, for one call of a body. It throws a `GitHubError`, and never repeats a write. */
export class GitHub {
  readonly #ctx: BodyContext;
  readonly #settings: GitHubSettings;

  constructor(ctx: BodyContext) {
    this.#ctx = ctx;
    this.#settings = gitHubSettings(ctx.engineSecret);
    if (this.#settings.token) ctx.mask(this.#settings.token);
  }

  /** Returns the reply's data. `beforeSending` is awaited after any throttling, just before the request is sent. */
  async request(route: string, params: Params, beforeSending?: () => Promise<void>): Promise<Json> {
    return asJson((await this.#octokit(beforeSending).request(route, params)).data);
  }

  /** Returns the address that a request would go to. */
  urlOf(route: string, params: Params): URL {
    return new URL(this.#octokit().request.endpoint(route, params).url);
  }

  /** Yields each page of a list, following the `Link` header. */
  async *pages(route: string, params: Params): AsyncIterable<Page> {
    const octokit = this.#octokit();
    let next = route;
    let nextParams = /[?&]per_page=/.test(route) ? params : { per_page: 100, ...params };
    for (;;) {
      const reply = await octokit.request(next, nextParams).catch((error) => {
        // This is how GitHub answers for the commits of a repository that has none.
        if (error.status === 409 && /repository is empty/i.test(error.message)) return undefined;
        throw error;
      });
      if (!reply) return;
      yield readPage(route, asJson(reply.data));
      const [, origin, path] = /<(\w+:\/\/[^/<>]+)([^<>]*)>;\s*rel="next"/.exec(reply.headers.link ?? '') ?? [];
      if (path === undefined) return;
      next = `GET ${origin}${escapeForOctokit(path)}`;
      nextParams = { headers: params.headers, mediaType: params.mediaType };
    }
  }

  #octokit(beforeSending?: () => Promise<void>): Octokit {
    const { apiUrl, token } = this.#settings;
    const { signal, log } = this.#ctx;
    const logger = { debug() {}, info() {}, warn: (text: string) => log(text), error: (text: string) => log(text) };
    const fetch = async (url: string, init: FetchOptions): Promise<Response> => {
      signal.throwIfAborted();
      await beforeSending?.();
      return this.#fetch(url, init);
    };
    const octokit = new ThrottledOctokit({
      auth: token,
      baseUrl: apiUrl,
      userAgent: 'runchart',
      log: logger,
      request: { fetch, log: logger },
      throttle: { id: apiUrl, onRateLimit: () => false, onSecondaryRateLimit: () => false },
    });
    octokit.hook.wrap('request', async (request, options) => {
      options.headers['x-github-api-version'] ??= '2022-11-28';
      const { method, url } = octokit.request.endpoint.parse(options);
      const path = this.#checkedPath(url);
      for (let retries = 0; ; retries++) {
        try {
          return await request(options);
        } catch (cause) {
          const error = this.#toError(method, path, cause);
          const delayMs = method === 'GET' ? readRetryDelaysMs[retries] : undefined;
          if (delayMs === undefined || error.wasRefused || error.retryAfterMs !== undefined) throw error;
          await sleep(delayMs, undefined, { signal });
        }
      }
    });
    return octokit;
  }

  /** The whole body is read here, because Octokit would take one that breaks off for an empty one. */
  async #fetch(url: string, { method, headers, body }: FetchOptions): Promise<Response> {
    const signal = withTimeout(this.#ctx.signal, requestTimeoutMs);
    const request = { method, url: new URL(url), headers: new Headers(headers), body };
    const response = await send(request, { signal, warn: this.#ctx.warn });
    const bytes = await readBytes(response, maxResponseBytes);
    if (!bytes) throw new Error(`The response is larger than ${maxResponseBytes} bytes`);
    const { limits } = this.#ctx;
    if (hasMoreValues(bytes.toString('latin1'), limits.values)) throw tooManyValues('the response', limits);
    return new Response(bytes.length > 0 ? bytes : null, { status: response.status, headers: response.headers });
  }

  /** Returns the path of an address. Throws if the address would take the token or the request somewhere else. */
  #checkedPath(url: string): string {
    const { apiUrl } = this.#settings;
    if (new URL(url).origin !== new URL(apiUrl).origin) throw new Error(`${url} is not on ${apiUrl}`);
    const path = url.replace(apiUrl, '').split('?')[0] ?? '';
    if (/\/(\.|%2e){1,2}(\/|$)/i.test(path)) throw new Error(`The path ${path} has "." or ".." for a name`);
    return path;
  }

  #toError(method: string, path: string, cause: unknown): GitHubError {
    const { response } = cause as { response?: { status: number; headers: Record<string, string> } };
    const reason = messageOf(cause).slice(0, 2000);
    if (!response)
      return new GitHubError(`GitHub did not answer ${method} ${path} at ${this.#settings.apiUrl}: ${reason}`);
    const { status } = response;
    const hint = !this.#settings.token && [401, 403, 404].includes(status) ? ' (GITHUB_TOKEN is not set)' : '';
    const message = `GitHub answered ${method} ${path} with ${status}: ${reason}${hint}`;
    return new GitHubError(message, { method, status, headers: new Headers(response.headers) });
  }
}

/** What Octokit passes to `fetch`. */
interface FetchOptions {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

/** Octokit parses an integer that is too large for a number as a BigInt. Its digits are kept, as text. */
function asJson(data: unknown): Json {
  if (data instanceof ArrayBuffer) {
    if (data.byteLength === 0) return null;
    throw new Error('GitHub answered with binary data, which a run cannot hold');
  }
  if (data === '' || data === undefined) return null;
  return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
}
