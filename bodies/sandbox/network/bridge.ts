/**
 * This Node program runs inside a sandbox that has a `network`, and connects the sandbox's own loopback to the gateway.
 * The gateway runs outside the sandbox and allows or refuses each connection. The bridge enforces no rule itself, so a
 * sandboxed program gains nothing by replacing it.
 *
 * Its arguments are the gateway's socket, and the listed `host:port` addresses on the machine's loopback. It forwards
 * those ports, for clients that cannot use a proxy. It also serves an HTTP proxy, whose port it prints once it is
 * ready. It exits when its stdin closes.
 */
export const bridgeProgram = `
const fs = require('node:fs');
const http = require('node:http');
const net = require('node:net');
const { once } = require('node:events');
const { pipeline } = require('node:stream');
const [socketPath, ...forwarded] = process.argv.slice(1);
const ignore = () => {};
const withoutBrackets = (host) => host.replace(/[[\\]]/g, '');
const splitHostPort = (target) => /^(.*):(\\d+)$/.exec(target).slice(1);

async function throughGateway(target) {
  const createConnection = () => net.connect({ path: socketPath, allowHalfOpen: true });
  const request = http.request({ createConnection, method: 'CONNECT', path: target }).end();
  const [{ statusCode }, socket, head] = await once(request, 'connect');
  socket.unshift(head);
  if (statusCode === 200) return socket;
  socket.destroy();
  throw Object.assign(new Error('refused'), { statusCode });
}

// A loopback address that is not forwarded is tried inside the sandbox first, where the step may have started a server.
async function dial(target) {
  const [host, port] = splitHostPort(target);
  if (!/^(localhost|127[.\\d]+|0.0.0.0|\\[::1\\])$/.test(host) || forwarded.includes(target)) return throughGateway(target);
  const socket = net.connect({ host: withoutBrackets(host), port, allowHalfOpen: true });
  return once(socket, 'connect').then(() => socket, () => throughGateway(target));
}

const pipeBothWays = (client, remote) => pipeline(client, remote, client, () => remote.destroy());
const statusTextOf = (error) => (error.statusCode === 403 ? 'Forbidden by the sandbox' : 'Bad Gateway');

const proxy = http.createServer({ requestTimeout: 0 }, async (request, response) => {
  const fail = (error) =>
    response.headersSent ? response.destroy() : response.writeHead(error.statusCode ?? 502, statusTextOf(error)).end();
  try {
    const url = new URL(request.url);
    if (url.protocol !== 'http:') throw new Error('Only plain HTTP comes without a tunnel');
    const socket = await dial(url.hostname + ':' + (url.port || 80));
    const { 'proxy-connection': _, ...headers } = request.headers;
    const options = { method: request.method, path: url.pathname + url.search, createConnection: () => socket };
    const upstream = http.request({ ...options, headers: { ...headers, connection: 'close' } }, (reply) => {
      response.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
      pipeline(reply, response, ignore);
    });
    response.on('close', () => socket.destroy());
    request.pipe(upstream.on('error', fail));
  } catch (error) {
    fail(error);
  }
});
proxy.on('connect', async ({ url }, client, head) => {
  client.on('error', ignore);
  try {
    const remote = await dial(url);
    client.write('HTTP/1.1 200 OK\\r\\n\\r\\n');
    remote.write(head);
    pipeBothWays(client, remote);
  } catch (error) {
    client.end('HTTP/1.1 ' + (error.statusCode ?? 502) + ' ' + statusTextOf(error) + '\\r\\n\\r\\n');
  }
});

async function forward(target) {
  const [host, port] = splitHostPort(target);
  const server = net.createServer({ allowHalfOpen: true }, (client) => {
    client.on('error', ignore);
    throughGateway(target).then((remote) => pipeBothWays(client, remote), () => client.resetAndDestroy());
  });
  // A port below 1024 cannot be opened here, and is reached through the proxy alone.
  await once(server.listen(port, host === 'localhost' ? '127.0.0.1' : withoutBrackets(host)), 'listening').catch(ignore);
}

Promise.all(forwarded.map(forward)).then(() =>
  proxy.listen(0, '127.0.0.1', () => {
    fs.writeSync(1, String(proxy.address().port));
    // The launcher waits until stdout closes. /dev/null then takes file descriptor 1, so that no socket gets it.
    fs.closeSync(1);
    fs.openSync('/dev/null', 'w');
    process.stdin.on('error', ignore).on('close', () => process.exit()).resume();
  }),
);`;
