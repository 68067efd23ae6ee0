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
    // A token that cannot be checked counts as revoked. Its reader connects again, and is told which it was.
    if (await isRevoked?.().catch(() => true)) void leave();
  };

  const body = new ReadableStream<Uint8Array>(
    {
      // The first bytes carry the headers past proxies that would hold them back.
      start: (stream) => stream.enqueue(encoder.encode(': open\n\n')),
      async pull(stream) {
        const keepAlive = setInterval(() => {
          if (!gone.signal.aborted && stream.desiredSize === 0) stream.enqueue(encoder.encode(': keep-alive\n\n'));
        }, keepAliveMs);
        const watch = isRevoked && setInterval(recheck, recheckMs);
        // It is too late for a status. A reader that connects again gets the refusal, or the rest.
        const next = await events.next().catch(report);
        clearInterval(keepAlive);
        clearInterval(watch);
        // A busy stream never waits long enough for the timer.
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
