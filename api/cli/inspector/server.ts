import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import { messageOf } from '../../../machines/errors.ts';
import { adminToken } from '../../http/access.ts';
import { listen } from '../../http/listen.ts';
import type { Connection } from '../connection/connection.ts';
import { pageFor } from './html.ts';

const headers = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
  // The address is the credential, so Stately's page must not be told where its visitor came from.
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-store',
};

/**
 * Serves one run's page on loopback, does `work`, and goes on serving until `stop`. The browser talks to this process
 * alone, so it never holds the token of the engine behind it.
 */
export async function withInspector<Result>(
  connection: Connection,
  runId: string,
  stop: AbortSignal,
  work: (url: string) => Promise<Result>,
): Promise<Result> {
  const run = await connection.repeatable((workspace) => workspace.getRun(runId));
  const blocks = run.steps.some(({ block }) => block) || undefined;
  const script = await readFile(new URL('page.js', import.meta.url), 'utf8');
  const secret = randomBytes(24).toString('base64url');
  const authenticate = adminToken(secret, 'inspector');

  const app = new Hono();
  app.use('/:secret/*', async (c, next) => {
    if (!(await authenticate(c.req.param('secret'), c.req.raw))) return c.notFound();
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
    return next();
  });
  app.notFound((c) => c.text('Open the whole address that runchart printed.', 404));
  app.get('/:secret/', (c) => c.html(pageFor(run)));
  app.get('/:secret/page.js', (c) => c.body(script, 200, { 'Content-Type': 'text/javascript' }));
  app.get('/:secret/transitions', (c) =>
    streamSSE(c, async (stream) => {
      const signal = AbortSignal.any([stop, c.req.raw.signal]);
      let sent = 0;
      try {
        await connection.repeatable(async (workspace) => {
          // After a reconnect the replay starts from the beginning, and gives the same transitions again.
          let seen = 0;
          for await (const transition of workspace.replay(runId, { blocks, signal })) {
            if (++seen <= sent) continue;
            sent = seen;
            await stream.writeSSE({ data: JSON.stringify(transition) });
          }
        });
        await stream.writeSSE({ event: 'end', data: 'The run has ended' });
      } catch (error) {
        if (!signal.aborted) await stream.writeSSE({ event: 'error', data: messageOf(error) });
      }
    }),
  );

  const listener = await listen(app, '127.0.0.1', 0);
  try {
    const result = await work(`${listener.url}/${secret}/`);
    if (!stop.aborted) await once(stop, 'abort');
    return result;
  } finally {
    await listener.close();
  }
}
