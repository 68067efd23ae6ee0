import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export type Balancer = Awaited<ReturnType<typeof startBalancer>>;

/** Gives a worker one address for all the nodes, whose ports change. Each new connection goes to the next node. */
export async function startBalancer(urls: () => string[]) {
  const sockets = new Set<Socket>();
  let turn = 0;
  let dropsReplies = false;
  const server = createServer({ noDelay: true }, (worker) => {
    const url = urls()[turn++ % urls().length];
    if (!url) return void worker.destroy();
    const node = connect({ port: Number(new URL(url).port), host: '127.0.0.1', noDelay: true });
    sockets.add(worker);
    worker.pipe(node);
    node.on('data', (data) => (dropsReplies ? worker.destroy() : worker.write(data)));
    node.on('error', () => {}).on('close', () => worker.end());
    worker.on('error', () => {}).on('close', () => sockets.delete(worker) && node.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** For this long requests arrive and take effect, and their connections close in place of a reply. */
    async dropReplies(ms: number) {
      dropsReplies = true;
      await sleep(ms);
      dropsReplies = false;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
