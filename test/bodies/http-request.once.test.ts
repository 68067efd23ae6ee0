import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { until, useEngine } from '../support/index.ts';
import { serve } from './http-server.ts';

const host = useEngine({ limits: { outputBytes: 10_000 } });
const secret = 's3cr"et/value';
const withSecret = { headers: { 'X-Api-Key': '{{$secret.API_KEY}}', Authorization: 'Bearer {{$secret.API_KEY}}' } };
const twice = { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } };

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

test('a Host header is sent, and does not follow a redirect to another origin', async () => {
  const other = await serve();
  const first = await serve((response) => response.writeHead(302, { Location: other.url }).end());
  await host.run(template({ url: first.url, headers: { Host: 'shop.test' } }));
  expect([first.seen[0]?.headers.host, other.seen[0]?.headers.host]).toEqual(['shop.test', new URL(other.url).host]);
});

test.each([
  [301, 'POST', 'GET', 1],
  [302, 'POST', 'GET', 0],
  [302, 'PUT', 'PUT', 0],
  [303, 'PUT', 'GET', 0],
  [308, 'POST', 'POST', 0],
])('a %i turns %s into %s, with %i warnings', async (status, method, next, warnings) => {
  const { url, seen } = await serve((response, { url }) =>
    (url === '/' ? response.writeHead(status, { Location: '/new' }) : response).end(),
  );
  const run = await host.run(template({ url, method, body: 'abc', headers: { 'Content-Length': 3 } }));
  expect([seen[1]?.method, seen[1]?.body, run.warnings.length]).toEqual([next, next === 'GET' ? '' : 'abc', warnings]);
});

test.each([
  ['utf8', '/k%C3%B6ln?a=%C3%B6'],
  ['latin1', '/k%F6ln?a=%F6'],
] as const)('a Location in raw %s keeps its bytes', async (encoding, path) => {
  const Location = Buffer.from('/köln?a=ö', encoding).toString('latin1');
  const { url, seen } = await serve((response, { url }) =>
    (url === '/' ? response.writeHead(302, { Location }) : response).end(),
  );
  await host.run(template({ url }));
  expect(seen[1]?.url).toBe(path);
});

test.each([
  [429, '120', 120_000],
  [403, '120', 120_000],
  [503, 'Fri, 02 Jan 2026 00:01:30 GMT', 90_000],
  [503, 'Friday, 02-Jan-26 00:01:30 GMT', 90_000],
  [503, 'Fri Jan  2 00:01:30 2026', 90_000],
  [503, 'Thu, 01 Jan 2026 00:00:00 GMT', 0],
  [503, '-5', undefined],
])('a %i with Retry-After: %s asks for a delay of %s ms', async (status, value, retryAfterMs) => {
  const headers = { 'Retry-After': value, Date: 'Fri, 02 Jan 2026 00:00:00 GMT' };
  const { url } = await serve((response) => response.writeHead(status, headers).end());
  const { items } = await host.ws.history((await host.run(template({ url }))).id);
  const failed = items.find(({ type }) => type === 'step.failed');
  expect([failed?.retry, failed?.retryAfterMs]).toEqual([true, retryAfterMs]);
});

test('the next attempt waits for Retry-After, unless that is over a day', async () => {
  const times: number[] = [];
  const { url } = await serve((response, { url = '' }) => {
    times.push(Date.now());
    response.writeHead(429, { 'Retry-After': url.slice(1) }).end();
  });
  await host.run(template({ url: `${url}/0.3` }, twice));
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(299);
  const run = await host.run(template({ url: `${url}/86401` }, twice));
  expect([run.error, times.length]).toEqual([expect.stringContaining('more than a day'), 3]);
});

test.each([
  ['text/plain; charset=ISO-8859-1', Buffer.from('crème', 'latin1'), 'crème', 0],
  ['text/plain;charset="windows-1252"', Buffer.from([0x80, 0x93]), '€“', 0],
  ['text/html; charset=Shift_JIS', Buffer.from([0x93, 0xfa]), '日', 0],
  ['application/json', Buffer.from('\uFEFF["é"]', 'utf16le'), ['é'], 0],
  ['text/plain; charset=utf8mb4', Buffer.from('é'), 'é', 0],
  ['image/png', Buffer.from([0x89, 0x50]), '\uFFFDP', 1],
])('a response of the type %s is decoded', async (type, bytes, body, warnings) => {
  const { url } = await serve((response) => response.writeHead(200, { 'Content-Type': type }).end(bytes));
  const run = await host.run(template({ url }));
  expect([run.state.reply, run.warnings.length]).toEqual([{ status: 200, body }, warnings]);
});

test.each([
  ['gzip', gzipSync('fine'), undefined],
  ['deflate', deflateSync('fine'), undefined],
  ['deflate', deflateRawSync('fine'), undefined],
  ['GZIP, br', brotliCompressSync(gzipSync('fine')), undefined],
  ['gzip', gzipSync('fine').subarray(0, -6), 'not valid gzip'],
  ['gzip', gzipSync('x'.repeat(10_001)), 'limits.outputBytes'],
  ['compress', Buffer.from('fine'), 'cannot be read'],
])('a response in %s is read whole or fails (%#)', async (encoding, bytes, error) => {
  const { url } = await serve((response) => response.writeHead(200, { 'Content-Encoding': encoding }).end(bytes));
  expect(await host.run(template({ url }))).toMatchObject(
    error ? { error: expect.stringContaining(error) } : { state: { reply: { body: 'fine' } } },
  );
});

const formType = 'application/x-www-form-urlencoded';
const asForm = { headers: { 'Content-Type': formType } };
const fields = { note: '{{note}}', tag: ['x', 2] };
test.each([
  { body: fields },
  { json: fields, ...asForm },
  { body: 'note={{note}}&tag=x&tag=2', ...asForm },
  { body: '{{whole}}', ...asForm },
  { body: fields, headers: { 'Content-Type': 'multipart/form-data' } },
])('%j is sent as a form', async (extras) => {
  const { url, seen } = await serve();
  await host.run(template({ url, ...extras }), { input: { note: 'a&b=+é', whole: 'note=a%26b%3D%2Bé&tag=x&tag=2' } });
  const [{ body, headers }] = seen;
  const form = await new Response(body, { headers: { 'Content-Type': String(headers['content-type']) } }).formData();
  expect([form.getAll('note'), form.getAll('tag')]).toEqual([['a&b=+é'], ['x', '2']]);
});
