import type { Context } from 'hono';
import type { Logger } from 'pino';
import { RunchartError } from '../../machines/errors.ts';
import { callerOf } from './access.ts';

const keepAliveMs = 15_000;
const recheckMs = 1000;

export interface ServerSentEvent {
  id?: number;
  data: unknown;
}

export function wantsStream(c: Context): boolean {
  return /\btext\/event-stream\b/i.test(c.req.header('Accept') ?? '');
}

/**
 * Sends events at the pace of their reader. The source's signal aborts when the reader has gone,
 * or its token was revoked.
 */
export function eventStream(
  c: Context,
  logger: Logger,
  source: (signal: AbortSignal) => AsyncGenerator<ServerSentEvent>,
): Response {
  const gone = new AbortController();
  const events = source(gone.signal);
  const encoder = new TextEncoder();
  const leave = async (): Promise<void> => {
    gone.abort();
    await events.return(undefined).catch(report);
  };
  const report = (error: unknown): void => {
    if (!gone.signal.aborted && !(error instanceof RunchartError)) logger.error({ err: error }, 'A stream failed');
  };
  c.req.raw.signal.addEventListener('abort', leave, { once: true });

  const isRevoked = callerOf(c)?.isRevoked;
  let checkedAt = performance.now();
  const recheck = async (): Promise<void> => {
    checkedAt = performance.now();
    // A token that cannot be checked counts as revoked. When the reader reconnects, it gets the real error.
    if (await isRevoked?.().catch(() => true)) void leave();
  };

  const body = new ReadableStream<Uint8Array>(
    {
      // Some proxies hold the headers back until the body begins, so a comment is sent at once.
      start: (stream) => stream.enqueue(encoder.encode(': open\n\n')),
      async pull(stream) {
        const keepAlive = setInterval(() => {
          if (!gone.signal.aborted && stream.desiredSize === 0) stream.enqueue(encoder.encode(': keep-alive\n\n'));
        }, keepAliveMs);
        const watch = isRevoked && setInterval(recheck, recheckMs);
        // The status has been sent, so an error can only close the stream. The reader sees it on reconnecting.
        const next = await events.next().catch(report);
        clearInterval(keepAlive);
        clearInterval(watch);
        // A busy stream clears the timer before it fires, so the token is checked here too.
        if (performance.now() - checkedAt > recheckMs) await recheck();
        if (!next || next.done || gone.signal.aborted) return stream.close();
        const { id, data } = next.value;
        stream.enqueue(encoder.encode(`${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`));
      },
      cancel: leave,
    },
    // Nothing is read ahead, so a body that nobody reads, such as a HEAD request's, starts no watch.
    { highWaterMark: 0 },
  );
  return c.body(body, 200, {
    'Content-Type': 'text/event-stream',
    'Cache-Control': 'no-cache, no-transform',
    'X-Accel-Buffering': 'no',
  });
}
