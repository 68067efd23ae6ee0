// Sends requests with undici. This file is loaded on first use.
import { unescape as percentDecode } from 'node:querystring';
import { Agent, buildConnector, type Dispatcher, errors, fetch, ProxyAgent, type RequestInit } from 'undici';
import { describeRequest, type HttpRequest, type HttpResponse, networkError, PermanentError } from './message.ts';
import { proxyFor } from './proxy.ts';

// A certificate must match the host in the URL. With a `servername`, undici would check it against a Host header.
const connect = buildConnector({});
const direct = new Agent({ connect: ({ servername, ...options }, callback) => connect(options, callback) });
const proxyAgents = new Map<string, ProxyAgent>();

/** Resolves when the response's headers have arrived. It follows no redirect. */
export async function sendOnce(request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  const { method, url } = request;
  const proxy = proxyFor(url);
  try {
    const { statusCode, headers, body } = await (proxy ? agentFor(proxy) : direct).request({
      method,
      origin: url.origin,
      path: url.pathname + url.search,
      headers: { accept: '*/*', 'accept-encoding': 'gzip, deflate, br', ...Object.fromEntries(request.headers) },
      body: request.body,
      signal,
    });
    // An error in a body that nobody reads must not become an uncaught exception. A reader still gets it.
    body.on('error', () => {});
    const fields = Object.entries(headers).flatMap(([name, values = []]) =>
      [values].flat().map((value): [string, string] => [name, value]),
    );
    return { status: statusCode, headers: new Headers(fields), body, discard: () => void body.destroy() };
  } catch (error) {
    const failure = networkError(
      `${describeRequest(request)} failed${proxy ? ` at the proxy ${proxy.host}` : ''}`,
      error,
    );
    const isMalformed =
      error instanceof errors.InvalidArgumentError || error instanceof errors.RequestContentLengthMismatchError;
    throw isMalformed ? new PermanentError(failure.message) : failure;
  }
}

function agentFor(proxy: URL): Dispatcher {
  const credentials = Buffer.from(percentDecode(`${proxy.username}:${proxy.password}`)).toString('base64');
  const agent =
    proxyAgents.get(proxy.href) ??
    new ProxyAgent({
      uri: proxy.origin,
      token: proxy.username || proxy.password ? `Basic ${credentials}` : undefined,
      // Many proxies allow CONNECT to port 443 only, so a plain http request is forwarded without a tunnel.
      proxyTunnel: false,
      // This makes the agent ignore a Host header when it checks the certificate.
      requestTls: {},
    });
  proxyAgents.set(proxy.href, agent);
  return agent;
}

/** This is `fetch` for a library that takes one. It uses the environment's proxies, and follows no redirect with a key. */
export const fetchThroughProxy = ((address: string | URL, init: RequestInit) => {
  const proxy = proxyFor(new URL(address));
  return fetch(address, { ...init, redirect: 'manual', dispatcher: proxy ? agentFor(proxy) : direct });
}) as unknown as typeof globalThis.fetch;
