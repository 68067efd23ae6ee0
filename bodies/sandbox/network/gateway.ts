// The gateway is a sandbox's only way out. It runs in the engine, on a Unix socket that is mounted into the sandbox,
// and answers nothing but CONNECT requests for the listed hosts.
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../../machines/errors.ts';
import { parseHost } from '../../../machines/template/sandbox.ts';
import { proxyFor } from '../../http/proxy.ts';
import { coversHost } from '../policy.ts';

export const gatewaySocket = 'gateway.sock';
/** A program must not be able to use up the engine's file descriptors, or fill the log with refusals. */
const maxConnections = 256;
const maxLogLines = 100;

export function isLoopback(name: string): boolean {
  return ['localhost', '127.0.0.1', '[::1]'].includes(name);
}

/** Starts a gateway whose socket is in `folder`, and returns the function that stops it. */
export async function openGateway(
  folder: string,
  hosts: readonly string[],
  log: (line: string) => void,
): Promise<() => Promise<void>> {
  const logged = new Set<string>();
  const clients = new Set<Duplex>();
  const refuse = (client: Duplex, status: string, line: string): void => {
    if (!logged.has(line) && logged.size < maxLogLines) {
      logged.add(line);
      log(line);
    }
    client.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n`);
    client.resume();
  };

  const server = http.createServer((_, response) => response.writeHead(405).end());
  server.maxConnections = maxConnections;
  server.on('connection', (client) => {
    clients.add(client);
    client.on('error', () => {}).once('close', () => clients.delete(client));
  });
  server.on('connect', async ({ url = '' }, client, head) => {
    const { name, port } = parseHost(url) ?? {};
    if (!name || !port || !hosts.some((host) => coversHost(host, url))) {
      const line = `The sandbox refused a connection to ${url.slice(0, 300)}. To allow it, list it under sandbox.network`;
      return refuse(client, '403 Forbidden', line);
    }
    try {
      const remote = await dial(name, port, client);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      remote.write(head);
      pipeline(client, remote, client, () => remote.destroy());
    } catch (error) {
      if (client.destroyed) return;
      refuse(client, '502 Bad Gateway', `The sandbox allows ${url}, but it cannot be reached: ${messageOf(error)}`);
    }
  });

  // A socket's path may have only 107 bytes, and this name for its folder is short wherever the home is.
  const descriptor = openSync(folder, 'r');
  const close = async (): Promise<void> => {
    for (const client of clients) client.destroy();
    await new Promise((resolve) => server.close(resolve));
    closeSync(descriptor);
  };
  await once(server.listen(`/proc/self/fd/${descriptor}/${gatewaySocket}`), 'listening').catch(async (error) => {
    await close();
    throw error;
  });
  return close;
}

/** Connects to a host, through the engine's own proxy if it has one. It gives up if the client leaves. */
async function dial(name: string, port: number, client: Duplex): Promise<Duplex> {
  const left = new AbortController();
  const abandon = (): void => left.abort();
  client.once('close', abandon);
  try {
    return await openConnection(name, port, left.signal);
  } finally {
    client.off('close', abandon);
  }
}

async function openConnection(name: string, port: number, signal: AbortSignal): Promise<Duplex> {
  const target = `${name}:${port}`;
  const proxy = isLoopback(name) ? undefined : proxyFor(new URL(`${port === 80 ? 'http' : 'https'}://${target}`));
  if (!proxy) {
    const socket = connect({ host: name.replace(/[[\]]/g, ''), port, allowHalfOpen: true, signal });
    await once(socket, 'connect');
    return socket;
  }
  const credentials = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { Host: target, ...(proxy.username && { 'Proxy-Authorization': `Basic ${credentials}` }) };
  const options = { method: 'CONNECT', path: target, headers, agent: false, signal };
  const request = (proxy.protocol === 'https:' ? https : http).request(proxy.origin, options);
  const [{ statusCode }, socket, head] = await once(request.end(), 'connect');
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the engine's proxy answered ${statusCode}`);
}
