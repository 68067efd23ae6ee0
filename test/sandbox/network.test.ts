import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, test, vi } from 'vitest';
import { logText, useEngine } from '../support/index.ts';
import { confined, describeSandbox, localServer, succeeding } from './sandbox.ts';

const host = useEngine();

/** Each of these reaches a server in its own way: through the proxy, through a tunnel, and directly. */
const ways = (address: string) => ['', '--proxytunnel', "--noproxy '*'"].map((way) => `curl -sf ${way} ${address}`);

describeSandbox('the network of a sandbox', () => {
  test('is closed by default', async () => {
    const server = await localServer('closed');
    expect((await host.run([confined(succeeding(...ways(server.host)))])).state.out).toBe('');
    expect(server.requests).toEqual([]);
  });

  test('reaches the listed server alone, and the log names the other once', async () => {
    const [listed, other] = [await localServer('listed'), await localServer('other')];
    const script = succeeding(...ways(listed.host), ...ways(other.host));
    const run = await host.run([confined(script, { sandbox: { network: [listed.host] } })]);
    expect(run.state.out).toBe(ways(listed.host).join('\n'));
    expect([listed.requests.length, other.requests.length]).toEqual([3, 0]);
    const refusals = (await logText(host.ws, run.id, 's')).match(/refused a connection to \S+\d/g);
    expect(refusals).toEqual([`refused a connection to ${other.host}`]);
  });

  test('carries large bodies whole, to any port of a host that is listed without one', async () => {
    const server = await localServer('');
    const sums = ways(server.host).map((curl) => `${curl} --data-binary @body | cksum || true`);
    const script = ['head -c 3000000 /dev/urandom >body; cksum <body', ...sums.slice(0, 2)].join('\n');
    const { state } = await host.run([confined(script, { sandbox: { network: ['127.0.0.1'] } })]);
    const [sent, ...received] = `${state.out}`.split('\n');
    expect(received).toEqual([sent, sent]);
  });

  test('lets a script reach a server of its own', async () => {
    const script = `node -e "http.createServer((_, r) => r.end('own', process.exit)).listen(8123, '127.0.0.1', () => console.log())" |
      { read; curl -sf 127.0.0.1:8123; }`;
    expect((await host.run([confined(script, { sandbox: { network: [] } })])).state.out).toBe('own');
  });

  test("goes through the engine's own proxy", async () => {
    const [proxy, server] = [await localServer('proxy'), await localServer('behind')];
    const asked: unknown[] = [];
    proxy.server.on('connect', ({ url }, client) => {
      asked.push(url);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, connect(Number(server.host.split(':')[1]), '127.0.0.1'), client, () => {});
    });
    vi.stubEnv('http_proxy', proxy.host);
    vi.stubEnv('no_proxy', 'other.test');
    const run = await host.run([confined('curl -sf Service.test', { sandbox: { network: ['service.test'] } })]);
    expect([run.state.out, asked]).toEqual(['behind', ['service.test:80']]);
  });
});
