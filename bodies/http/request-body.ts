import { asText, isObject, type Json, type JsonObject } from '../../machines/json.ts';
import { parsePlaceholders } from '../../machines/placeholders.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import type { RequestConfig } from './config.ts';
import { PermanentError } from './message.ts';
import { encodeComponent, renderJson } from './values.ts';

const urlEncoded = 'application/x-www-form-urlencoded';
const multipart = 'multipart/form-data';

export interface RequestBody {
  content: string | Uint8Array;
  contentType: string;
}

/** Encodes the step's `json` or `body`, if it has one. `declaredType` is the Content-Type header that the step sets. */
export async function renderBody(
  ctx: BodyContext<RequestConfig>,
  declaredType: string | null,
): Promise<RequestBody | undefined> {
  const { json, body } = (ctx.config as RequestConfig).extras;
  const mediaType = declaredType?.split(';')[0]?.trim().toLowerCase();
  const isForm = mediaType === urlEncoded || mediaType === multipart;

  if (json !== undefined || isObject(body)) {
    const value = renderJson(ctx, (json === undefined ? body : json) as Json);
    if (json !== undefined && !isForm) {
      return { content: JSON.stringify(value), contentType: declaredType ?? 'application/json' };
    }
    if (!isObject(value)) throw new PermanentError('The Content-Type is that of a form, so json must be an object');
    if (declaredType && !isForm) {
      throw new PermanentError(`An object under body is sent as a form, not as ${mediaType}. For JSON, use json`);
    }
    if (mediaType === multipart) return encodeMultipart(value);
    return { content: new URLSearchParams(fieldsOf(value)).toString(), contentType: declaredType ?? urlEncoded };
  }

  if (body === undefined || body === null) return undefined;
  // In `a={{x}}&b=1` a value is one field. A placeholder that stands alone is a whole form, which is encoded already.
  const encodesValues = mediaType === urlEncoded && parsePlaceholders(String(body).trim()).length > 1;
  const content = ctx.render(String(body), { encode: encodesValues ? encodeComponent : undefined });
  return { content, contentType: declaredType ?? 'text/plain;charset=UTF-8' };
}

/** A list repeats its field's name for each item. */
function fieldsOf(form: JsonObject): [string, string][] {
  return Object.entries(form).flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value]).map((item): [string, string] => [name, asText(item)]),
  );
}

async function encodeMultipart(form: JsonObject): Promise<RequestBody> {
  const data = new FormData();
  for (const [name, value] of fieldsOf(form)) data.append(name, value);
  // A Response serializes the form, and its Content-Type names the boundary that it chose.
  const encoded = new Response(data);
  const content = new Uint8Array(await encoded.arrayBuffer());
  return { content, contentType: encoded.headers.get('Content-Type') ?? multipart };
}
