import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { pass, useEngine } from '../support/index.ts';
import { deliver, form, sign } from './sender.ts';

const host = useEngine({ limits: { webhookBytes: 10_000 } });
const inputOf = async ({ body }) => (await host.ws.getRun(body.runId)).input;
const typed = (type: string) => ({ 'Content-Type': type });
const encoded = (name: string) => ({ 'Content-Encoding': name });
const bytes = (text: string) => Buffer.from(text, 'latin1');
const multipartType = typed('multipart/form-data; boundary="cut"');
const multipart = (...parts: string[]) =>
  bytes(`${parts.map((part) => `--cut\r\nContent-Disposition: form-data; ${part}\r\n`).join('')}--cut--\r\n`);

async function webhook() {
  const api = await serveApi(host);
  const id = await host.save({ on: ['webhook'], steps: [pass('a')] });
  return (await api.get(`/v1/templates/${id}/triggers`)).body.items[0];
}

test.each([
  ['gzip', gzipSync],
  ['X-GZIP', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotliCompressSync],
  ['gzip, br', (text) => brotliCompressSync(gzipSync(text))],
  ['identity', Buffer.from],
])('%s is read under either signature, up to the limit', async (name, compress) => {
  const hook = await webhook();
  const text = '{"city":"Århus"}';
  const send = (body: string, signed: string | Buffer) =>
    deliver(hook, compress(body), { ...encoded(name), 'X-Hub-Signature-256': sign(signed, hook.token) });
  for (const signed of [text, compress(text)]) {
    expect(await inputOf(await send(text, signed))).toMatchObject({ payload: { city: 'Århus' }, raw_body: text });
  }
  expect((await send(text, 'something else')).status).toBe(401);
  const full = '{}'.padEnd(10_000);
  expect([(await send(full, full)).status, (await send(`${full} `, `${full} `)).status]).toEqual([202, 413]);
});

test.each([
  ['application/atom+xml', '<a b="c">é</a>', '<a b="c">é</a>'],
  ['application/cloudevents+json', '{"a":1}', { a: 1 }],
  ['text/plain', '[warning] disk', '[warning] disk'],
  ['text/plain', '{"a":1}', { a: 1 }],
  ['', 'hello', 'hello'],
  ['text/xml; charset="ISO-8859-1"', bytes('<a>\xe9</a>'), '<a>é</a>'],
  ['text/plain; charset=windows-1252', bytes('\x80 5'), '€ 5'],
  ['application/json; charset=utf-16', Buffer.from('\ufeff["é"]', 'utf16le'), ['é']],
  ['text/plain; charset=UTF-16', Buffer.from('\ufeffé', 'utf16le').swap16(), 'é'],
  [`${form['Content-Type']}; charset=windows-1252`, 'a=%80+caf%E9%2B%26&b=1', { a: '€ café+&', b: '1' }],
  [`${form['Content-Type']}; charset=shift_jis`, 'a=%83A', { a: 'ア' }],
])('a body of the type "%s" is read', async (type, body, payload) => {
  expect((await inputOf(await deliver(await webhook(), body, typed(type)))).payload).toEqual(payload);
});

test('a multipart form keeps its fields and files, also in a replay', async () => {
  const body = multipart(
    'name="tag"\r\n\r\na',
    'name="tag"\r\n\r\n\xc3\xa9',
    'name="note"; filename="n.txt"\r\nContent-Type: text/plain\r\n\r\nhi\r\n',
    'name="image"; filename="i.png"\r\nContent-Type: image/png\r\n\r\n\x89\xff\x00',
  );
  const payload = {
    tag: ['a', 'é'],
    note: { filename: 'n.txt', content_type: 'text/plain', size: 4, text: 'hi\r\n' },
    image: { filename: 'i.png', content_type: 'image/png', size: 3, base64: 'if8A' },
  };
  const answer = await deliver(await webhook(), body, multipartType);
  expect((await inputOf(answer)).payload).toEqual(payload);
  expect((await inputOf({ body: await host.ws.replayDelivery(answer.body.deliveryId) })).payload).toEqual(payload);
});

test('a multipart form may have unquoted names, as .NET writes them', async () => {
  const answer = await deliver(await webhook(), multipart('name=tag\r\n\r\na'), multipartType);
  expect((await inputOf(answer)).payload).toEqual({ tag: 'a' });
});

test.each([
  [/not valid gzip/, gzipSync('{"a":1}').subarray(0, -4), encoded('gzip')],
  [/"zstd". Send gzip/, '{}', encoded('zstd')],
  [/more than 2 encodings/, '{}', encoded('gzip,gzip,gzip')],
  [/nor JSON/, '{"a":', typed('application/vnd.api+json')],
  [/as klingon text/, 'a', typed('text/plain; charset=klingon')],
  [/Name its charset/, bytes('<a>\xe9</a>'), typed('text/xml')],
  [/multipart form cannot be read/, multipart('name="a"\r\n\r\nb').subarray(0, -9), multipartType],
  [/multipart form cannot be read/, multipart('name="a"; filename="a"\r\n\r\nb').subarray(0, -9), multipartType],
  [/multipart form cannot be read/, 'no boundary in here', multipartType],
  [/"a" is not UTF-8/, multipart('name="a"\r\n\r\n\xe9'), multipartType],
])('a body is refused with %s', async (cause, body, headers) => {
  const answer = await deliver(await webhook(), body, headers);
  expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringMatching(cause) } });
  expect((await host.ws.listRuns()).items).toEqual([]);
});
