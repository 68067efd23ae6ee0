// Sends the remote client's requests, and turns what goes wrong into errors that say whether the server may have acted.
import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { type ErrorCode, messageOf, RunchartError } from '../../machines/errors.ts';
import { parseJson } from '../../machines/parse-json.ts';
import type { RemoteReply } from '../../runtime/contract/operation-route.ts';
import { type Problem, RequestError } from './problem.ts';
import { sendRequest } from './send-request.ts';

export interface ServerAddress {
  url: string;
  token: string;
}

/** The server gave no answer. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
  /** This is false only if the server certainly did nothing, in which case the request is safe to repeat. */
  readonly mayHaveActed: boolean;

  constructor(url: string, reason: string, mayHaveActed: boolean) {
    super(`Runchart at ${url} does not answer: ${reason}`);
    this.mayHaveActed = mayHaveActed;
  }
}

interface RequestOptions {
  query?: Record<string, unknown>;
  body?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Transport {
  send(method: string, path: string, options: RequestOptions): Promise<RemoteReply>;
  download(path: string): Promise<IncomingMessage>;
  /** Yields the data of server-sent events up to the last one, and throws if the stream is cut off before it. */
  stream<Data>(
    path: string,
    isLast: (data: Data) => boolean,
    signal?: AbortSignal,
    query?: Record<string, unknown>,
  ): AsyncGenerator<Data>;
}

export function createTransport(server: ServerAddress, workspace: string | undefined, stop?: AbortSignal): Transport {
  const throwUnreachable = (error: unknown): never => {
    stop?.throwIfAborted();
    const { code } = error as NodeJS.ErrnoException;
    // When every address of a name refuses, the error has a code but no message.
    throw new UnreachableError(server.url, messageOf(error) || String(code), code !== 'ECONNREFUSED');
  };

  async function request(method: string, path: string, options: RequestOptions): Promise<IncomingMessage> {
    const given = Object.entries(options.query ?? {}).filter(([, value]) => value !== undefined && value !== null);
    const query = new URLSearchParams(given.map(([name, value]): [string, string] => [name, queryText(value)]));
    const response = await sendRequest(`${server.url.replace(/\/+$/, '')}${path}?${query}`, {
      method,
      body: options.body,
      signal: options.signal ?? stop,
      headers: {
        Authorization: `Bearer ${server.token}`,
        ...(workspace !== undefined && { 'X-Workspace': encodeURIComponent(workspace) }),
        ...(options.body !== undefined && { 'Content-Type': 'text/plain;charset=UTF-8' }),
        ...options.headers,
      },
    }).catch(throwUnreachable);
    const { statusCode = 0, statusMessage, headers } = response;
    if (statusCode >= 200 && statusCode < 300) return response;
    const text = await readText(response).catch(throwUnreachable);
    if (headers['content-type'] !== 'application/problem+json') {
      throw new UnreachableError(server.url, `the reply was ${statusCode} ${statusMessage}`, true);
    }
    throw errorOf(read<Problem>(text), server.url);
  }

  function read<Value>(text: string): Value {
    try {
      return parseJson(text) as Value;
    } catch {
      throw new UnreachableError(server.url, 'the reply was not JSON', true);
    }
  }

  return {
    async send(method, path, options) {
      const response = await request(method, path, options);
      const text = await readText(response).catch(throwUnreachable);
      const status = Number(response.statusCode);
      return { status, body: status === 204 ? undefined : read(text) };
    },

    download: (path) => request('GET', path, {}),

    async *stream<Data>(
      path: string,
      isLast: (data: Data) => boolean,
      signal?: AbortSignal,
      query?: Record<string, unknown>,
    ) {
      const response = await request('GET', path, { signal, query, headers: { Accept: 'text/event-stream' } });
      const events: EventSourceMessage[] = [];
      const parser = createParser({ onEvent: (event) => events.push(event) });
      try {
        for await (const text of response.setEncoding('utf8')) {
          parser.feed(text);
          for (const event of events.splice(0)) {
            const data = read<Data>(event.data);
            yield data;
            if (isLast(data)) return;
          }
        }
      } catch (error) {
        signal?.throwIfAborted();
        throwUnreachable(error);
      }
      throw new UnreachableError(server.url, 'it closed the connection', false);
    },
  };
}

function queryText(value: unknown): string {
  if (value instanceof Date) return String(value.toJSON());
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Turns a server's refusal back into the error that its engine threw. */
export function errorOf({ code, detail, issues, status }: Problem, url: string): Error {
  switch (code) {
    case 'engine-closed':
      return new UnreachableError(url, 'it is shutting down', false);
    case 'invalid-request':
    case 'unauthorized':
    case 'provider-unavailable':
    case 'internal':
      return new RequestError(code, detail, status);
    default:
      return new RunchartError(code satisfies ErrorCode, detail, { issues });
  }
}
