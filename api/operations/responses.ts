import type { Readable } from 'node:stream';
import { z } from 'zod';
import type { ResponseDescription } from '../../runtime/contract/operation-route.ts';

/** Describes a JSON response. */
export function json(description: string, schema: z.ZodType): ResponseDescription {
  return { description, content: { 'application/json': { schema } } };
}

/** Describes a response that is JSON, or server-sent events if the request accepts them. */
export function jsonOrEvents(description: string, schema: z.ZodType): ResponseDescription {
  return { description, content: { 'application/json': { schema }, 'text/event-stream': { schema: z.string() } } };
}

/** Reads only as fast as the client does. `Readable.toWeb` of Node 20 would gather a slow client's file in memory. */
export function webStreamOf(content: Readable): ReadableStream {
  const chunks = content[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void content.destroy(),
  });
}
