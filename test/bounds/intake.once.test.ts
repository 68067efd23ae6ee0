import { setImmediate as turnOfEventLoop } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RequestBody } from '../../runtime/request-body.ts';

const MiB = 2 ** 20;
const chunk = new Uint8Array(MiB);
const requestOf = (body) => new Request('http://localhost/', { method: 'POST', body, duplex: 'half' });
const read = (body) => RequestBody.use(requestOf(body), async (each) => (await each.read(Infinity))?.length);

test('large bodies are handled a few at a time, in order, and small ones do not wait for them', async () => {
  const began = [];
  const finish = [];
  const handled = [0, 1, 2, 3].map((index) =>
    RequestBody.use(requestOf(chunk), async (body) => {
      await body.read(MiB);
      began.push(index);
      await new Promise((resolve) => finish.push(resolve));
    }),
  );
  expect(await read(new Uint8Array(5000))).toBe(5000);
  await turnOfEventLoop();
  expect(began).toEqual([0, 1]);
  while (finish.length > 0) {
    finish.shift()();
    await turnOfEventLoop();
  }
  await Promise.all(handled);
  expect(began).toEqual([0, 1, 2, 3]);
});

test('a sender that stalls holds up nobody, until the bodies in progress are too large together', async () => {
  let sender: ReadableStreamDefaultController;
  const stalled = read(new ReadableStream({ start: (stream) => (sender = stream) })).catch((error) => error.message);
  const send = async (count) => {
    for (let sent = 0; sent < count; sent++) sender.enqueue(chunk);
    await turnOfEventLoop();
  };
  await send(10);
  expect(await read(chunk)).toBe(MiB);

  await send(250);
  await expect(read(chunk)).rejects.toMatchObject({ code: 'busy', message: expect.stringContaining('256 MiB') });
  expect(await read('{}')).toBe(2);

  sender.error(new Error('gone'));
  expect(await stalled).toBe('gone');
  expect(await read(chunk)).toBe(MiB);
});
