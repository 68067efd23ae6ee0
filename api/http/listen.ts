import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Env, Hono } from 'hono';
import { limitSlowReaders } from './slow-readers.ts';

const graceMs = 2000;
/** These are Node's own defaults. It would apply the second to artifacts too, so a large one could never arrive. */
const headersTimeout = 60_000;
const requestTimeoutMs = 300_000;
/** An upload must gain this much in each such period. */
const minUploadBytes = 64 * 1024;

export type App = Pick<Hono<Env>, 'fetch'>;

export interface Listener {
  url: string;
  /** Takes no more connections, and gives the open ones a moment to finish. */
  close(): Promise<void>;
}

/** Serves an app. While it is still a promise, requests wait for it. A function is called at the first request. */
export async function listen(
  app: App | Promise<App> | (() => Promise<App>),
  host: string,
  port: number,
): Promise<Listener> {
  let listener: Promise<RequestListener> | undefined;
  const server = createServer({ headersTimeout, requestTimeout: 0 }, async (request, response) => {
    limitArrival(request);
    listener ??= listenerOf(typeof app === 'function' ? app() : app);
    const handle = await listener;
    // The handler would never learn of a client that left while it was loading.
    if (!request.socket.destroyed) handle(request, response);
  });
  limitSlowReaders(server);
  await once(server.listen(port, host), 'listening');
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), graceMs);
      await once(server.close(), 'close');
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}

/** Hangs up on a sender whose body takes too long. A worker's upload has as long as its bytes keep coming. */
function limitArrival(request: IncomingMessage): void {
  const { headers, socket, url } = request;
  if (headers['content-length'] === undefined && headers['transfer-encoding'] === undefined) return;
  const minBytes = url?.startsWith('/v1/work/uploads/') ? minUploadBytes : Number.POSITIVE_INFINITY;
  let bytesBefore = socket.bytesRead;
  const timer = setInterval(() => {
    if (request.complete) clearInterval(timer);
    else if (socket.bytesRead - bytesBefore < minBytes) socket.destroy();
    bytesBefore = socket.bytesRead;
  }, requestTimeoutMs).unref();
  const stop = (): void => {
    clearInterval(timer);
    socket.off('close', stop);
  };
  socket.once('close', stop);
  request.once('end', stop);
}

async function listenerOf(app: App | Promise<App>): Promise<RequestListener> {
  // A failure to make the app is reported to each request that waits for it, and must not also end the process.
  Promise.resolve(app).catch(() => {});
  const { getRequestListener } = await import('@hono/node-server');
  return getRequestListener(async (request, env) => (await app).fetch(request, env), { overrideGlobalObjects: false });
}
