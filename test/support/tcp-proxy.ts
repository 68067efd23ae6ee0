import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export type TcpProxy = Awaited<ReturnType<typeof startProxy>>;

/** Stands between a node and its database on loopback, and fails as a network does. */
export async function startProxy(databaseUrl: string) {
  const target = { host: '127.0.0.1', port: Number(new URL(databaseUrl).port), noDelay: true };
  const links = new Set<{ client: Socket; server: Socket; held?: (() => void)[] }>();
  let hangsNew = false;
  let trap: { text: string; sprung(): void } | undefined;

  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const link = { client, server: connect({ ...target, allowHalfOpen: true }), held: hangsNew ? [] : undefined };
    links.add(link);
    // A link that hangs passes nothing on, not even that one end has closed.
    const pass = (action: () => void) => (link.held ? link.held.push(action) : action());
    for (const [from, to] of [
      [client, link.server],
      [link.server, client],
    ]) {
      from.on('data', (chunk) => {
        pass(() => to.write(chunk));
        if (from !== client || !trap || !chunk.includes(trap.text)) return;
        link.held ??= [];
        trap.sprung();
        trap = undefined;
      });
      from.on('error', () => {});
      from.on('end', () => pass(() => to.end()));
      from.on('close', () => pass(() => links.delete(link) && to.end(() => to.destroy())));
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');

  function cut() {
    for (const { client, server } of links) {
      client.destroy();
      server.destroy();
    }
    links.clear();
  }

  return {
    url: Object.assign(new URL(databaseUrl), { port: (listener.address() as AddressInfo).port }).href,
    /** The open connections go silent without closing. */
    hang({ newOnesToo = false } = {}) {
      hangsNew = newOnesToo;
      for (const link of links) link.held ??= [];
    },
    /** The next connection to send this text goes silent once the server has been given it. */
    hangAfter: (text: string) =>
      new Promise<void>((sprung) => {
        trap = { text, sprung };
      }),
    /** Delivers, late, all that was held up. */
    resume() {
      hangsNew = false;
      for (const link of links) {
        const { held = [] } = link;
        link.held = undefined;
        for (const action of held) action();
      }
    },
    /** Closes the open connections at both ends. */
    cut,
    close() {
      listener.close();
      cut();
    },
  };
}
