import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../api/http/listen.ts';
import { until } from '../support/index.ts';

test("a worker's upload may take any time while it advances, and no other request may", async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const received = new Map<string, number>();
  const fetch = async ({ url, body }: Request): Promise<Response> => {
    const { pathname } = new URL(url);
    for await (const chunk of body) received.set(pathname, (received.get(pathname) ?? 0) + chunk.length);
    return new Response();
  };
  const { url, close } = await listen({ fetch }, '127.0.0.1', 0);
  onTestFinished(() => {
    vi.useRealTimers();
    return close();
  });
  const [advancing, stalled, other] = ['/v1/work/uploads/a/0', '/v1/work/uploads/b/0', '/v1/runs'].map((path) =>
    request(url + path, { method: 'PUT', agent: false }),
  );
  const hangUps = Promise.all([stalled, other].map((each) => once(each, 'error')));
  for (const senders of [[advancing, stalled, other], [advancing], [advancing]]) {
    received.clear();
    for (const each of senders) each.write(Buffer.alloc(300_000));
    await until(() => senders.every(({ path }) => received.get(path) === 300_000));
    vi.advanceTimersByTime(300_000);
  }
  await hangUps;
  const [response] = await once(advancing.end(), 'response');
  expect(response.resume().statusCode).toBe(200);
});
