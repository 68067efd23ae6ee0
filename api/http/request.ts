import type { z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { hasCode, issuesInWords, messageOf } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import { parseJsonWithin } from '../../machines/parse-json.ts';
import { safeParse } from '../../machines/safe-parse.ts';
import type { RequestBody } from '../../runtime/request-body.ts';
import { RequestError } from './problem.ts';

/** Reads the body as text. The content type is ignored, because `curl -d` labels every body as a form. */
export async function readText(body: RequestBody, limits: Limits): Promise<string> {
  try {
    const bytes = await body.read(limits.requestBytes);
    if (bytes) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    if (hasCode(error, 'busy')) throw error;
    throw new RequestError('invalid-request', `The request's body cannot be read: ${messageOf(error)}`);
  }
  throw new RequestError('limit', overLimit('The request', 'requestBytes', limits), 413);
}

/** Reads the body as a stream of bytes, with no limit on its size. */
export async function* readBytes(c: Context): AsyncGenerator<Uint8Array> {
  try {
    // Cancelling the stream would drop the connection before a refusal is sent.
    yield* c.req.raw.body?.values({ preventCancel: true }) ?? [];
  } catch (error) {
    throw new RequestError('invalid-request', `The request's body cannot be read: ${messageOf(error)}`);
  }
}

/** Reads the body as JSON, and returns undefined if it is empty. */
export async function readJson(body: RequestBody, limits: Limits): Promise<Json | undefined> {
  const text = await readText(body, limits);
  if (text.trim() === '') return undefined;
  try {
    return parseJsonWithin(limits, text, 'the request');
  } catch (error) {
    if (hasCode(error, 'limit')) throw new RequestError('limit', error.message, 413);
    throw new RequestError('invalid-request', `The request's body is not JSON: ${messageOf(error)}`);
  }
}

/** Reads the query's parameters. An empty one counts as absent, because that is how a form sends a blank field. */
export function readQuery(c: Context): Record<string, string> {
  const entries = [...new URL(c.req.url).searchParams].filter(([, value]) => value !== '');
  const query = Object.fromEntries(entries);
  const repeated = entries.find(([key, value]) => query[key] !== value);
  if (repeated) throw new RequestError('invalid-request', `The query gives "${repeated[0]}" more than once`);
  return query;
}

/** A workspace's name may be any text and a header may not, so the name is percent-encoded. */
export function readWorkspace(c: Context): string | undefined {
  try {
    return decodeURIComponent(c.req.header('X-Workspace') ?? '') || undefined;
  } catch {
    throw new RequestError('invalid-request', 'X-Workspace must be percent-encoded: write % as %25');
  }
}

export function validate<Value>(schema: z.ZodType<Value>, value: unknown, part: 'body' | 'query'): Value {
  const result = safeParse(schema, value, { error: (issue) => (issue.input === undefined ? 'Required' : undefined) });
  if (result.success) return result.data;
  throw new RequestError('invalid-request', issuesInWords(result.error, [part]));
}
