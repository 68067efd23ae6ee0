import { messageOf } from '../../machines/errors.ts';
import { asText, type Json } from '../../machines/json.ts';
import { parseJson } from '../../machines/parse-json.ts';
import { Masker } from '../../runtime/contract/masker.ts';
import { readAtMost } from '../../runtime/contract/read-at-most.ts';
import type { Outgoing } from './send.ts';

const maxExcerptLength = 500;
const maxErrorBodyBytes = 64 * 1024;

/** Without the query, which is where services take their keys. */
export function describeRequest({ method, url }: Outgoing): string {
  return `${method} ${url.origin}${url.pathname}`;
}

/** `fetch` says only "fetch failed" or "terminated", and keeps the reason in `cause`. */
export function networkError(subject: string, error: unknown): Error {
  const cause: NodeJS.ErrnoException | undefined =
    error instanceof Error && error.cause instanceof Error ? error.cause : undefined;
  return new Error(`${subject}: ${cause?.message || cause?.code || messageOf(error)}`);
}

/** The body, parsed where it is JSON and says so. Gives nothing, and reads no further, once it is over `maxBytes`. */
export async function readBody(response: Response, maxBytes: number): Promise<Json | undefined> {
  const bytes = await readAtMost(response.body ?? [], maxBytes).catch((error) => {
    throw networkError('The response broke off', error);
  });
  if (!bytes) return undefined;
  const text = new TextDecoder().decode(bytes);
  if (!/^[^;]*[/+]json\s*(;|$)/i.test(response.headers.get('Content-Type') ?? '')) return text;
  try {
    return parseJson(text);
  } catch {
    // The request has had its effect, so a body with the wrong label is no reason to send it again.
    return text;
  }
}

/** The start of a refusal's body. Services quote what they were sent, so secrets go before it is cut. */
export async function excerptOf(response: Response, secrets: string[]): Promise<string> {
  const body = await readBody(response, maxErrorBodyBytes).catch(() => undefined);
  const masker = new Masker();
  for (const secret of secrets) {
    for (const form of [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]) masker.add(form);
  }
  const text = masker.mask(asText(body).trim());
  return text.length > maxExcerptLength ? `${text.slice(0, maxExcerptLength)}…` : text;
}
