import { EventSourceParserStream } from 'eventsource-parser/stream';
import { createApp } from 'runchart';
import { onTestFinished } from 'vitest';
import { listen } from '../../api/http/listen.ts';
import type { Host } from '../support/index.ts';

export const token = 'test-token';

export interface Ask {
  /** Sent as it is when it is text or bytes, and otherwise as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Serves the host's engine on a loopback port until the test ends, and asks in the test's workspace. */
export async function serveApi(host: Host) {
  const listener = await listen(createApp(host.engine, { token }), '127.0.0.1', 0);
  const gone = new AbortController();
  onTestFinished(() => {
    gone.abort();
    return listener.close();
  });

  const request = (
    method: string,
    path: string,
    { body, headers, signal = AbortSignal.any([gone.signal]) }: Ask = {},
  ) =>
    fetch(listener.url + path, {
      method,
      signal,
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
      headers: { Authorization: `Bearer ${token}`, 'X-Workspace': host.ws.name, ...headers },
    });

  async function call(method: string, path: string, ask?: Ask) {
    const response = await request(method, path, ask);
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text === '' ? undefined : JSON.parse(text) };
  }

  return {
    url: listener.url,
    request,
    call,
    get: (path: string) => call('GET', path),
    post: (path: string, body?: unknown, headers?: Ask['headers']) => call('POST', path, { body, headers }),
    stream: (path: string, ask: Ask = {}) =>
      request('GET', path, { ...ask, headers: { Accept: 'text/event-stream', ...ask.headers } }),
  };
}

/** The server-sent events of a response, as they arrive. */
export async function* eventsOf(response: Response) {
  const events = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { id, data } of events ?? []) yield { id, data: JSON.parse(data) };
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}
