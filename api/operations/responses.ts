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
