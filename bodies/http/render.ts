import { placeholdersIn } from '../../machines/placeholders.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { RequestConfig } from './config.ts';
import { type HttpRequest, PermanentError } from './message.ts';
import { renderBody } from './request-body.ts';
import { encodeComponent } from './values.ts';

const methods = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

/** Builds the step's request. It also returns the secrets in its headers, so that errors can mask them. */
export async function renderRequest(
  ctx: BodyContext<RequestConfig>,
): Promise<{ request: HttpRequest; secrets: string[] }> {
  const { extras } = ctx.config as RequestConfig;
  const headers = new Headers({ 'User-Agent': 'runchart' });
  const secrets: string[] = [];
  for (const [name, template] of Object.entries(extras.headers ?? {})) {
    const value = ctx.render(String(template), { secrets: true }).trim();
    // `Headers` would refuse this too, but its error quotes the value, which may be a secret.
    if (/(?!\t)\p{Cc}/u.test(value)) {
      throw new PermanentError(`The header ${name} has a line break or control character`);
    }
    // `Headers` takes one character per byte, so this sends the value as UTF-8.
    headers.set(name, Buffer.from(value).toString('latin1'));
    const named = placeholdersIn(String(template)).filter(({ source }) => source === 'secret');
    secrets.push(...named.map(({ key }) => ctx.secret(key).trim()));
  }

  const body = await renderBody(ctx, headers.get('Content-Type'));
  if (body) headers.set('Content-Type', body.contentType);
  const method = ctx.render(extras.method ?? (body ? 'POST' : 'GET')).toUpperCase();
  if (!methods.includes(method)) throw new PermanentError(`The method must be one of ${methods.join(', ')}`);
  if (body && (method === 'GET' || method === 'HEAD')) {
    throw new PermanentError(`A ${method} request cannot have json or a body`);
  }
  return { request: { method, url: renderUrl(ctx, extras.url), headers, body: body?.content }, secrets };
}

function renderUrl(ctx: BodyContext, template: string): URL {
  const text = ctx.render(template, { encode: encodeComponent });
  // If the host is empty, the URL parser would take the first part of the path for the host.
  if (!/^https?:\/\/[^/\\]/i.test(text) || !URL.canParse(text)) {
    throw new PermanentError(
      `The url is not a valid address once its values are filled in: ${text.replace(/\?.*/s, '')}`,
    );
  }
  // The parser resolves "." and ".." even when they are encoded, which would let a value choose another path.
  if (/^[^?#]*\/\.\.?(?=[/?#]|$)/.test(text)) {
    throw new PermanentError('The path of the url has a part that is "." or ".."');
  }
  const url = new URL(text);
  if (url.username || url.password) {
    throw new PermanentError('The url has a user name or password. Send them in an Authorization header');
  }
  return url;
}
