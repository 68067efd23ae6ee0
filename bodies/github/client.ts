// Loaded on first use, with Octokit. package.json pins three of its packages, whose later versions ask for Node 22.
import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { composePaginateRest } from '@octokit/plugin-paginate-rest';
import { throttling } from '@octokit/plugin-throttling';
import { messageOf } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { GitHubError } from './error.ts';
import { type GitHubSettings, gitHubSettings } from './settings.ts';

export type Params = Record<string, unknown>;

// It spaces writes as GitHub asks. Octokit's retry plugin is left out, since it repeats writes too.
const Throttled = Octokit.plugin(throttling);
const readPausesMs = [500, 2000];
const answerWithinMs = 60_000;

/** GitHub's REST API, for one call of a body. A failure is a `GitHubError`. Only reads are ever repeated. */
export class GitHub {
  readonly #ctx: BodyContext;
  readonly #settings: GitHubSettings = gitHubSettings();

  constructor(ctx: BodyContext) {
    this.#ctx = ctx;
    if (this.#settings.token) ctx.mask(this.#settings.token);
  }

  /** `beforeSending` is awaited when the request's turn has come. */
  async request(route: string, params: Params, beforeSending?: () => Promise<void>): Promise<Json> {
    return asJson((await this.#octokit(beforeSending).request(route, params)).data);
  }

  /** Follows the `Link` header, and gives each page's items. */
  async *pages(route: string, params: Params): AsyncIterable<readonly Json[]> {
    const sized = /[?&]per_page=/.test(route) ? params : { per_page: 100, ...params };
    for await (const { data } of composePaginateRest.iterator(this.#octokit(), route, sized)) {
      const items = asJson(data);
      if (!Array.isArray(items)) throw new Error(`${route} does not give a list, so it has no pages`);
      yield items;
    }
  }

  #octokit(beforeSending?: () => Promise<void>): Octokit {
    const { apiUrl, token } = this.#settings;
    const { signal, log } = this.#ctx;
    const logger = { debug() {}, info() {}, warn: (text: string) => log(text), error: (text: string) => log(text) };
    const send = async (url: string, init: RequestInit): Promise<Response> => {
      signal.throwIfAborted();
      await beforeSending?.();
      return fetch(url, { ...init, signal: AbortSignal.any([signal, AbortSignal.timeout(answerWithinMs)]) });
    };
    const octokit = new Throttled({
      ...{ auth: token, baseUrl: apiUrl, userAgent: 'runchart', log: logger },
      request: { fetch: send, log: logger },
      throttle: { id: apiUrl, onRateLimit: () => false, onSecondaryRateLimit: () => false },
    });
    octokit.hook.wrap('request', async (request, options) => {
      options.headers['x-github-api-version'] ??= '2022-11-28';
      const { method, url } = octokit.request.endpoint.parse(options);
      const what = `${method} ${this.#pathOf(url)}`;
      for (const pauseMs of method === 'GET' ? readPausesMs : []) {
        try {
          return await request(options);
        } catch (error) {
          const failure = this.#failure(what, error);
          if (failure.wasRefused) throw failure;
          await sleep(pauseMs, undefined, { signal });
        }
      }
      return Promise.resolve(request(options)).catch((error) => Promise.reject(this.#failure(what, error)));
    });
    return octokit;
  }

  /** Refuses an address that would take the token, or the request, somewhere else. */
  #pathOf(url: string): string {
    const { apiUrl } = this.#settings;
    if (new URL(url).origin !== new URL(apiUrl).origin) throw new Error(`${url} is not on ${apiUrl}`);
    const path = url.replace(apiUrl, '').split('?')[0] ?? '';
    if (/\/(\.|%2e){1,2}(\/|$)/i.test(path)) throw new Error(`The path ${path} has "." or ".." for a name`);
    return path;
  }

  #failure(what: string, error: unknown): GitHubError {
    const { response } = error as { response?: ConstructorParameters<typeof GitHubError>[1] };
    const said = messageOf(error).slice(0, 2000);
    if (!response) return new GitHubError(`GitHub did not answer ${what} at ${this.#settings.apiUrl}: ${said}`);
    const hint = !this.#settings.token && [401, 403, 404].includes(response.status) ? ' (GITHUB_TOKEN is not set)' : '';
    return new GitHubError(`GitHub answered ${what} with ${response.status}: ${said}${hint}`, response);
  }
}

/** Octokit gives an integer that a number cannot hold as a BigInt. Its digits are kept, as text. */
function asJson(data: unknown): Json {
  if (data instanceof ArrayBuffer) {
    if (data.byteLength === 0) return null;
    throw new Error('GitHub answered with binary data, which a run cannot hold');
  }
  if (data === '' || data === undefined) return null;
  return JSON.parse(JSON.stringify(data, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
}
