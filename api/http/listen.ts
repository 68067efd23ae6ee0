import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Env, Hono } from 'hono';

const graceMs = 2000;

export type App = Pick<Hono<Env>, 'fetch'>;

export interface Listener {
  url: string;
  /** Takes no more connections, and gives the open ones a moment to finish. */
  close(): Promise<void>;
}

/** Serves an app. While it is still a promise, requests wait for it. */
export async function listen(app: App | Promise<App>, host: string, port: number): Promise<Listener> {
  const server = createServer(
    getRequestListener(async (request, env) => (await app).fetch(request, env), { overrideGlobalObjects: false }),
  );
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
