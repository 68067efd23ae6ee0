import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until, useEngine } from '../support/index.ts';

const host = useEngine({ limits: { outputBytes: 10_000 } });
const secret = 's3cr"et/value';
const withSecret = { headers: { 'X-Api-Key': '{{$secret.API_KEY}}', Authorization: 'Bearer {{$secret.API_KEY}}' } };
const twice = { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } };

/** A server on loopback that keeps what it was sent. */
async function serve(reply: (response: ServerResponse, request: IncomingMessage) => unknown = (r) => r.end('fine')) {
  const seen: { method?: string; url?: string; headers: IncomingMessage['headers']; body: string }[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ method: request.method, url: request.url, headers: request.headers, body: await text(request) });
    reply(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

function template(extras: object, fields: object = {}) {
  vi.stubEnv('API_KEY', secret);
  onTestFinished(() => void vi.unstubAllEnvs());
  return {
    secrets: ['API_KEY'],
    steps: [{ id: 'call', bodyKey: 'http.request', outputKey: 'reply', extras, ...fields }],
  };
}

const asJson = { 'Content-Type': 'application/json; charset=utf-8' };

test('values stay data in the url, the headers and the json', async () => {
  const { url, seen } = await serve((response) =>
    response.writeHead(201, asJson).end('\uFEFF{"id": 9007199254740993}'),
  );
  const title = 'a/b?c&d=#"é" {{other}}';
  const json = JSON.parse(
    '{"title": "{{title}}", "in": ["{{count}}", "n={{count}}", "{{tags}}", "{{no?}}"], "__proto__": 1}',
  );
  const run = await host.run(
    template({ url: `${url}/x/{{title}}?q={{title}}`, headers: { Title: '{{title}}' }, json }),
    {
      input: { title, count: 3, tags: ['a'] },
    },
  );
  expect(run.state.reply).toEqual({ status: 201, body: { id: '9007199254740993' } });
  const encoded = encodeURIComponent(title);
  expect(seen).toMatchObject([
    { method: 'POST', url: `/x/${encoded}?q=${encoded}`, headers: { 'content-type': 'application/json' } },
  ]);
  expect(Buffer.from(String(seen[0]?.headers.title), 'latin1').toString()).toBe(title);
  expect(seen[0]?.body).toBe(`{"title":${JSON.stringify(title)},"in":[3,"n=3",["a"],""],"__proto__":1}`);
});

test('a text body is sent as it is, and a text response is kept as text', async () => {
  const { url, seen } = await serve((response) => response.end('123'));
  const run = await host.run(template({ method: 'put', url, body: 'Hello {{name}}' }), { input: { name: '"x"' } });
  expect([run.state.reply, seen]).toMatchObject([{ status: 200, body: '123' }, [{ method: 'PUT', body: 'Hello "x"' }]]);
});

test.each([
  [{ path: '/a/{{value}}/b' }, '..', 'a part that is "." or ".."'],
  [{ headers: { Note: '{{value}}' } }, 'a\r\nX-Other: 1', 'The header Note has a line break'],
  [{ method: '{{value}}' }, 'CONNECT', 'The method must be one of'],
])('nothing is sent for %j with %j', async ({ path = '', ...extras }, value, error) => {
  const { url, seen } = await serve();
  const run = await host.run(template({ url: url + path, ...extras }, twice), { input: { value } });
  expect([run.error, run.steps.at(-1)?.attempts, seen]).toEqual([expect.stringContaining(error), 1, []]);
});

test.each([
  [{ url: 'http://127.0.0.1/{{$secret.API_KEY}}' }, 'extras.url names one'],
  [{ url: 'http://127.0.0.1', json: { a: ['{{$secret.API_KEY}}'] } }, 'extras.json names one'],
  [{ url: 'http://127.0.0.1', json: {}, body: 'x' }, 'either extras.json or extras.body'],
  [{ url: '{{address}}' }, 'cannot give the whole address'],
])('the template with %j is refused', async (extras, message) => {
  await expect(host.save(template(extras))).rejects.toThrow(message);
});

test.each([
  [400, 1],
  [404, 1],
  [408, 2],
  [429, 2],
  [503, 2],
])('the status %i fails the step after %i attempts', async (status, attempts) => {
  const { url, seen } = await serve((response) => response.writeHead(status).end('Not now'));
  const run = await host.run(template({ url: `${url}/a?key=1` }, twice));
  expect([run.error, seen.length]).toEqual([expect.stringContaining(`GET ${url}/a gave ${status}: Not now`), attempts]);
});

test('a secret that a refusal quotes is in no error, log or history, even where the text is cut', async () => {
  const { url, seen } = await serve((response, { headers }) =>
    response.writeHead(401, asJson).end(JSON.stringify([headers.authorization, 'x'.repeat(478), headers['x-api-key']])),
  );
  const run = await host.run(template({ url, ...withSecret }));
  expect(seen[0]?.headers['x-api-key']).toBe(secret);
  expect(run.error).toContain('Bearer ***');
  expect(JSON.stringify([run, await host.ws.logs(run.id), await host.ws.history(run.id)])).not.toContain('s3c');
});

test('headers follow a redirect within an origin, and not to another or back from it', async () => {
  const other = await serve((response) => response.writeHead(303, { Location: `${first.url}/back` }).end());
  const first = await serve((response, { url }) => {
    const Location = { '/': '/moved', '/moved': other.url }[String(url)];
    (Location ? response.writeHead(307, { Location }) : response).end('arrived');
  });
  const run = await host.run(template({ url: first.url, json: 1, ...withSecret }));
  expect(run.state.reply).toEqual({ status: 200, body: 'arrived' });
  expect(first.seen.map(({ method, body, headers }) => [method, body, headers['x-api-key']])).toEqual([
    ['POST', '1', secret],
    ['POST', '1', secret],
    ['GET', '', undefined],
  ]);
  expect(other.seen).toMatchObject([{ method: 'POST', body: '1' }]);
  expect(JSON.stringify(other.seen)).not.toContain('s3c');
});

test('a loop of redirects ends', async () => {
  const { url } = await serve((response) => response.writeHead(302, { Location: '/' }).end());
  expect((await host.run(template({ url }))).error).toContain('redirected more than 10 times');
});

test('a response that never ends is dropped at the output limit', async () => {
  let closed = false;
  const { url } = await serve((response) => response.on('close', () => (closed = true)).write('x'.repeat(20_000)));
  const run = await host.run(template({ url }, twice));
  expect([run.error, run.steps.at(-1)?.attempts]).toEqual([expect.stringContaining('limits.outputBytes'), 1]);
  await until(() => closed);
});

test('a broken connection fails the attempt, and says why', async () => {
  const { url, seen } = await serve((response) => response.destroy());
  const run = await host.run(template({ url }, twice));
  expect([run.error, seen.length]).toEqual([expect.stringContaining(`GET ${url}/ failed: other side closed`), 2]);
});

test('cancelling the run closes the connection', async () => {
  let closed = false;
  const { url, seen } = await serve((response) => response.on('close', () => (closed = true)));
  const id = await host.start(template({ url }));
  await until(() => seen.length);
  expect((await host.ws.cancel(id)).status).toBe('cancelled');
  await until(() => closed);
});

test('a dry run sends nothing', async () => {
  const { url, seen } = await serve();
  expect([(await host.run(template({ url }), { dryRun: true })).status, seen]).toEqual(['completed', []]);
});
