import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { proxyFor } from '../../bodies/http/proxy.ts';
import { useEngine } from '../support/index.ts';
import { serve } from './http-server.ts';

const host = useEngine();
const run = (bodyKey: string, extras: object) => host.run([{ id: 'call', bodyKey, outputKey: 'reply', extras }]);

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, '');
});
afterEach(() => void vi.unstubAllEnvs());

test.each(['HTTP_PROXY', 'http_proxy'])('a request goes to %s, with its credentials', async (name) => {
  const [proxy, server] = [await serve(), await serve()];
  vi.stubEnv(name, proxy.url.replace('http://', 'ada:p%40ss@'));
  await run('http.request', { url: `${server.url}/a?b`, headers: { Host: 'shop.test' } });
  const headers = { host: 'shop.test', 'proxy-authorization': `Basic ${btoa('ada:p@ss')}` };
  expect([proxy.seen, server.seen]).toMatchObject([[{ url: `${server.url}/a?b`, headers }], []]);
});

test('each hop of a redirect chooses its own way, and only the proxy gets its password', async () => {
  const inside = await serve();
  const proxy = await serve((response) => response.writeHead(302, { Location: inside.url }).end());
  vi.stubEnv('HTTP_PROXY', proxy.url.replace('//', '//ada:pass@'));
  vi.stubEnv('no_proxy', new URL(inside.url).host);
  expect((await run('http.request', { url: (await serve()).url })).state.reply).toEqual({ status: 200, body: 'fine' });
  expect([proxy.seen.length, inside.seen[0]?.headers['proxy-authorization']]).toEqual([1, undefined]);
});

test('https asks HTTPS_PROXY for a tunnel, and a refusal names the proxy but not its password', async () => {
  const proxy = await serve();
  const target = new URL((await serve()).url).host;
  const asked: unknown[] = [];
  proxy.server.on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
  });
  vi.stubEnv('HTTPS_PROXY', proxy.url.replace('//', '//ada:hunter2@'));
  const { error } = await run('http.request', { url: `https://${target}` });
  expect([asked, error]).toEqual([[target], expect.stringMatching(/at the proxy 127.*407/)]);
  vi.stubEnv('HTTPS_PROXY', 'socks4://ada:hunter2@127.0.0.1');
  const refused = await run('http.request', { url: `https://${target}` });
  expect(refused.error).toContain('HTTPS_PROXY must be an http or https address');
  expect(`${error} ${refused.error}`).not.toContain('hunter2');
});

test('GitHub calls use the proxy, and fail on a reply that breaks off or holds GraphQL errors', async () => {
  const api = await serve();
  const proxy = await serve((response, { url = '' }) => {
    response.setHeader('Content-Type', 'application/json');
    if (url.endsWith('/graphql')) return response.end('{"errors": [{"message": "No such field"}]}');
    return url.endsWith('/user') ? response.end('{"id": 1}') : response.write('[', () => response.destroy());
  });
  vi.stubEnv('HTTP_PROXY', proxy.url);
  vi.stubEnv('GITHUB_API_URL', api.url);
  expect((await run('github.request', { route: 'GET /user' })).state.reply).toEqual({ id: 1 });
  expect((await run('github.request', { route: 'POST /graphql' })).error).toContain('No such field');
  expect((await run('github.request', { route: 'POST /markdown' })).error).toContain('broke off');
  expect(api.seen).toEqual([]);
});

test.each([
  ['a.test, *', 'http://example.test', true],
  ['example.test', 'http://api.example.test', true],
  ['example.test', 'http://myexample.test', false],
  ['.Example.test', 'http://example.test.', true],
  ['a.test *.example.test', 'http://api.example.test', true],
  ['example.test:80', 'http://example.test', true],
  ['example.test:80', 'http://example.test:8080', false],
  ['10.0.0.0/8', 'http://10.1.2.3', true],
  ['10.0.0.0/8,2.3,11.0.0.0/99', 'http://11.1.2.3', false],
  ['::1', 'http://[::1]:8080', true],
  ['[::1]:8080', 'http://[::1]:8080', true],
  ['fd00::/8', 'http://[fd00::5]', true],
  ['', 'http://localhost', false],
  ['', 'https://example.test', true],
])('with HTTP_PROXY and NO_PROXY=%s, %s is direct: %s', (exemptions, url, isDirect) => {
  vi.stubEnv('HTTP_PROXY', 'http://proxy.test');
  vi.stubEnv('NO_PROXY', exemptions);
  expect(proxyFor(new URL(url)) === undefined).toBe(isDirect);
});
