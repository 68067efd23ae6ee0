// Node's `fetch` takes as long to load as Node takes to start, which a command that makes one request would feel.
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';

const connectTimeoutMs = 10_000;
const silenceTimeoutMs = 300_000;

interface RequestParts {
  method?: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  signal?: AbortSignal;
}

/**
 * Sends one request, and follows no redirect. It has a connection of its own, because with a reused one that the server
 * has just closed, we could not tell whether the request arrived.
 */
export async function sendRequest(url: string, { body, ...options }: RequestParts): Promise<IncomingMessage> {
  const send = /^https:/i.test(url) ? (await import('node:https')).request : httpRequest;
  return new Promise((resolve, reject) => {
    const request = send(url, { ...options, agent: false, timeout: connectTimeoutMs }, resolve);
    // This timeout takes the place of the first one once the socket has connected.
    request.setTimeout(silenceTimeoutMs, () => request.destroy(new Error('it timed out')));
    request.on('error', reject).end(body);
  });
}
