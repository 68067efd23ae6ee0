import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Agent, type Dispatcher } from 'undici';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { Ticket } from '../../runtime/remote/protocol.ts';
import type { Problem } from '../http/problem.ts';
import { errorOf, type ServerAddress, UnreachableError } from '../http/transport.ts';

const maxPauseMs = 2000;
const outageCodes: readonly string[] = ['database-unavailable', 'busy', 'engine-closed'];

/** Says whether the same request may work later. A failure of the server itself may have been the database's. */
export function isOutage(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  const { code = '', status = 0 } = error as { code?: string; status?: number };
  return outageCodes.includes(code) || status >= 500 || status === 429;
}

/** Says whether the server has turned this worker away, for its token or its version, and not only one request. */
export function isRejection(error: unknown): boolean {
  return ['unauthorized', 'forbidden'].includes((error as { code?: string }).code ?? '');
}

/** Says whether a request was refused for its size or its shape, so that the call is still the worker's. */
export function isRefusedContent(error: unknown): boolean {
  return ['limit', 'invalid-request'].includes((error as { code?: string }).code ?? '');
}

/** A worker's connection to the server. Every request is safe to repeat, so connections are kept open. */
export class Server {
  readonly #address: ServerAddress;
  readonly #headers: Record<string, string>;
  readonly #logger: Logger;
  // A node that has died keeps its runs until its lease ends, and a request about one of them waits that long.
  readonly #agent = new Agent({ headersTimeout: 120_000, bodyTimeout: 120_000 });
  #isAway = false;

  constructor(address: ServerAddress, workspace: string | undefined, logger: Logger) {
    this.#address = address;
    this.#logger = logger;
    this.#headers = {
      Authorization: `Bearer ${address.token}`,
      ...(workspace !== undefined && { 'X-Workspace': encodeURIComponent(workspace) }),
    };
  }

  /** Sends a request once. */
  async post<Result>(name: string, body: object, signal?: AbortSignal): Promise<Result> {
    const reply = await this.#request({ method: 'POST', path: name, body: JSON.stringify(body), signal });
    return ((await reply.json().catch((error) => this.#unreachable(error))) as { result: Result }).result;
  }

  /** Sends a request until the server has answered it, however long it is away. */
  async postUntilAnswered<Result>(name: string, body: object, signal: AbortSignal): Promise<Result> {
    for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, maxPauseMs)) {
      try {
        const result = await this.post<Result>(name, body, signal);
        if (this.#isAway) this.#logger.info('The server is back');
        this.#isAway = false;
        return result;
      } catch (error) {
        signal.throwIfAborted();
        if (!isOutage(error)) throw error;
        if (!this.#isAway) this.#logger.warn(`${messageOf(error)}. Steps go on, and their output waits`);
        this.#isAway = true;
      }
      await sleep(pauseMs, undefined, { signal });
    }
  }

  async upload(ticket: Ticket, path: string, content: Readable, signal: AbortSignal): Promise<void> {
    const fields = Object.entries(ticket).map(([name, value]): [string, string] => [name, String(value)]);
    const headers = { 'X-Ticket': String(new URLSearchParams(fields)) };
    // A failure to read the file is the step's own, and must not pass for an outage that is waited out.
    let readError: unknown;
    async function* read(): AsyncGenerator<Uint8Array> {
      try {
        yield* content;
      } catch (error) {
        readError = error;
        throw error;
      }
    }
    const body = Readable.from(read(), { objectMode: false });
    const reply = await this.#request({ method: 'PUT', path, body, headers, signal }).catch((error) => {
      throw readError ?? error;
    });
    await reply.dump();
  }

  async download(name: string, body: object, signal: AbortSignal): Promise<Readable> {
    const reply = await this.#request({ method: 'POST', path: name, body: JSON.stringify(body), signal });
    async function* read(): AsyncGenerator<Uint8Array> {
      try {
        yield* reply;
      } catch (cause) {
        throw new RunchartError('storage-unavailable', `The download broke off: ${messageOf(cause)}`, { cause });
      }
    }
    return Readable.from(read(), { objectMode: false }).once('close', () => reply.on('error', () => {}).destroy());
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #request(
    options: Omit<Dispatcher.RequestOptions, 'headers'> & { headers?: object },
  ): Promise<Dispatcher.ResponseData['body']> {
    const { origin, pathname: path } = new URL(`${this.#address.url.replace(/\/+$/, '')}/v1/work/${options.path}`);
    const { statusCode, headers, body } = await this.#agent
      .request({ ...options, origin, path, headers: { ...this.#headers, ...options.headers } })
      .catch((error) => this.#unreachable(error));
    if (statusCode === 200) return body;
    const text = await body.text().catch((error) => this.#unreachable(error));
    if (headers['content-type'] === 'application/problem+json')
      throw errorOf(JSON.parse(text) as Problem, this.#address.url);
    if (statusCode === 413)
      throw new RunchartError('limit', 'A proxy before the server refuses a request of this size');
    return this.#unreachable(new Error(`the reply was ${statusCode}`));
  }

  #unreachable(error: NodeJS.ErrnoException): never {
    throw new UnreachableError(this.#address.url, error.message || (error.code ?? ''), true);
  }
}
