import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../api/http/listen.ts';

const large = Buffer.alloc(100 * 2 ** 20);

async function arrivesWhole(response: IncomingMessage): Promise<boolean> {
  return once(response.resume(), 'end').then(
    () => true,
    () => false,
  );
}

test('past the limit on unread responses, only the readers that have been behind for longest are closed', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const fetch = (): Response => {
    const body = new ReadableStream({
      start(stream) {
        stream.enqueue(large);
        stream.close();
      },
    });
    return new Response(body);
  };
  const { url, close } = await listen({ fetch }, '127.0.0.1', 0);
  onTestFinished(() => {
    vi.useRealTimers();
    return close();
  });
  const responses: IncomingMessage[] = [];
  for (let count = 0; count < 4; count++) {
    const [response] = await once(get(url, { agent: false }), 'response');
    responses.push(response);
    vi.advanceTimersByTime(60_000);
  }
  expect(await Promise.all(responses.map(arrivesWhole))).toEqual([false, false, true, true]);
});
