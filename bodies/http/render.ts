import { isObject, type Json } from '../../machines/json.ts';
import { parsePlaceholders, placeholdersIn } from '../../machines/placeholders.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { RequestConfig } from './request.ts';
import { type Outgoing, RequestRefusal } from './send.ts';

export const headerName = /^[\w!#$%&'*+.^`|~-]+$/;
const methods = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

/** The step's request, with the secrets that its headers hold. */
export function renderRequest(ctx: BodyContext<RequestConfig>): { request: Outgoing; secrets: string[] } {
  const { extras } = ctx.config as RequestConfig;
  const isJson = extras.json !== undefined;
  const text = extras.body === undefined || extras.body === null ? undefined : ctx.render(String(extras.body));
  const body = isJson ? JSON.stringify(renderJson(ctx, extras.json as Json)) : text;

  const method = ctx.render(extras.method ?? (body === undefined ? 'GET' : 'POST')).toUpperCase();
  if (!methods.includes(method)) throw new RequestRefusal(`The method must be one of ${methods.join(', ')}`);
  if (body !== undefined && (method === 'GET' || method === 'HEAD')) {
    throw new RequestRefusal(`A ${method} request cannot have json or a body`);
  }

  const headers = new Headers({ 'User-Agent': 'runchart', ...(isJson && { 'Content-Type': 'application/json' }) });
  const secrets: string[] = [];
  for (const [name, given] of Object.entries(extras.headers ?? {})) {
    const value = ctx.render(String(given), { secrets: true }).trim();
    // The error of `Headers` would quote the value.
    if (/(?!\t)\p{Cc}/u.test(value))
      throw new RequestRefusal(`The header ${name} has a line break or control character`);
    // A header's value is bytes, given as a character each.
    headers.set(name, Buffer.from(value).toString('latin1'));
    const named = placeholdersIn(String(given)).filter(({ source }) => source === 'secret');
    secrets.push(...named.map(({ key }) => ctx.secret(key).trim()));
  }
  return { request: { method, url: renderUrl(ctx, extras.url), headers, body }, secrets };
}

function renderUrl(ctx: BodyContext, template: string): URL {
  // Going through UTF-8 replaces a lone surrogate, which `encodeURIComponent` would throw at.
  const text = ctx.render(template, { encode: (value) => encodeURIComponent(Buffer.from(value).toString()) });
  // With no host, a URL's parser takes the first part of the path for one.
  if (!/^https?:\/\/[^/\\]/i.test(text) || !URL.canParse(text)) {
    throw new RequestRefusal(
      `The url is not a valid address once its values are filled in: ${text.replace(/\?.*/s, '')}`,
    );
  }
  // No encoding keeps these from being resolved, which would let a value choose another path.
  if (/^[^?#]*\/\.\.?(?=[/?#]|$)/.test(text))
    throw new RequestRefusal('The path of the url has a part that is "." or ".."');
  const url = new URL(text);
  if (url.username || url.password) {
    throw new RequestRefusal('The url has a user name or password. Send them in an Authorization header');
  }
  return url;
}

/** A text that is one placeholder and nothing else keeps its value's type. */
export function renderJson(ctx: BodyContext, value: Json): Json {
  if (Array.isArray(value)) return value.map((item) => renderJson(ctx, item));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, renderJson(ctx, item)]));
  if (typeof value !== 'string') return value;
  const [only, ...others] = parsePlaceholders(value);
  const whole = typeof only === 'object' && others.length === 0 ? ctx.resolve(only) : undefined;
  return whole === undefined ? ctx.render(value) : whole;
}
