// Helpers for the placeholders in a request's settings, shared by http.request and github.request.
import { isObject, type Json } from '../../machines/json.ts';
import { parsePlaceholders } from '../../machines/placeholders.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';

/** Renders every string in a JSON value. A string that is exactly one placeholder keeps the type of its value. */
export function renderJson(ctx: BodyContext, value: Json): Json {
  if (Array.isArray(value)) return value.map((item) => renderJson(ctx, item));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, renderJson(ctx, item)]));
  }
  if (typeof value !== 'string') return value;
  const [first, ...others] = parsePlaceholders(value);
  const resolved = typeof first === 'object' && others.length === 0 ? ctx.resolve(first) : undefined;
  return resolved === undefined ? ctx.render(value) : resolved;
}

/** Encodes a value as one component of a URL. The round trip through UTF-8 replaces lone surrogates, which would throw. */
export function encodeComponent(value: string): string {
  return encodeURIComponent(Buffer.from(value).toString());
}
