import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Env, Hono } from 'hono';

const graceMs = 2000;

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
  const server = createServer(async (request, response) => {
    listener ??= listenerOf(typeof app === 'function' ? app() : app);
    const handle = await listener;
    // The handler would never learn of a client that left while it was loading.
    if (!request.socket.destroyed) handle(request, response);
  });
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

async function listenerOf(app: App | Promise<App>): Promise<RequestListener> {
  // A failure to make the app is reported to each request that waits for it, and must not also end the process.
  Promise.resolve(app).catch(() => {});
  const { getRequestListener } = await import('@hono/node-server');
  return getRequestListener(async (request, env) => (await app).fetch(request, env), { overrideGlobalObjects: false });
}
