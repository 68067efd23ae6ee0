import { MIMEType } from 'node:util';
import { hasCode, messageOf, RunchartError } from '../../machines/errors.ts';
import type { Json, JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import { parseJsonWithin } from '../../machines/parse-json.ts';
import { readMultipart } from './multipart.ts';

const maxFormFields = 100_000;
const maxLegacyEscapes = 250_000;

/** What the log keeps of a webhook's request. No other header is stored, so no credential is. */
export type WebhookBody = {
  contentType: string | null;
  body: string;
  /** The parts of a multipart form. They are stored too, because `body` is text and cannot hold a binary file. */
  parts?: JsonObject;
};

/** Turns the uncompressed bytes of a request into what the log keeps. */
export async function decodeBody(bytes: Buffer, contentType: string | null): Promise<WebhookBody> {
  const { essence, charset } = mediaType(contentType);
  if (essence === 'multipart/form-data' && bytes.length > 0) {
    return { contentType, body: bytes.toString(), parts: await readParts(bytes, contentType ?? '') };
  }
  try {
    return { contentType, body: decode(bytes, charset) };
  } catch (error) {
    throw invalid(`The webhook's body cannot be read as ${charset} text. Name its charset in Content-Type`, error);
  }
}

/** A run's `payload`: the value of JSON, the fields of a form, or else the text itself. */
export function parsePayload({ contentType, body, parts }: WebhookBody, limits: Limits): Json {
  if (parts) return parts;
  if (body.trim() === '') return {};
  const { essence, charset } = mediaType(contentType);
  const isForm = essence === 'application/x-www-form-urlencoded';
  if (isForm && !looksLikeJson(body)) return unwrapForm(groupByName(readForm(body, charset)), limits);
  // JSON is read under any label, because `curl -d` calls it a form and `fetch` calls it plain text.
  try {
    return parseJsonWithin(limits, body, 'payload');
  } catch (error) {
    if (hasCode(error, 'limit')) throw error;
    const meantAsJson = isForm || /[/+]json$/.test(essence) || (essence === '' && looksLikeJson(body));
    if (meantAsJson) throw invalid("The webhook's body is neither a form nor JSON", error);
    return body;
  }
}

const looksLikeJson = (text: string): boolean => /^\s*[{[]/.test(text);

const invalid = (problem: string, cause: unknown): RunchartError =>
  new RunchartError('invalid-input', `${problem}: ${messageOf(cause)}`);

/** A Content-Type that is missing or malformed has an empty essence. */
function mediaType(contentType: string | null): { essence: string; charset: string } {
  try {
    const { essence, params } = new MIMEType(contentType ?? '');
    return { essence, charset: params.get('charset')?.toLowerCase() || 'utf-8' };
  } catch {
    return { essence: '', charset: 'utf-8' };
  }
}

function decode(bytes: Uint8Array, charset: string): string {
  // The label `utf-16` leaves the byte order to the byte-order mark, and TextDecoder assumes little-endian.
  const decoder = new TextDecoder(charset === 'utf-16' && bytes[0] === 0xfe ? 'utf-16be' : charset, { fatal: true });
  // Without `stream`, Node 20 reads windows-1252 as Latin-1, which loses the euro sign and curly quotes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** A form's percent-escapes are bytes in its charset, and URLSearchParams reads only UTF-8. */
function readForm(body: string, charset: string): URLSearchParams {
  requireAtMost(maxFormFields, body, '&', 'fields');
  // URLSearchParams would take thirty bytes of memory for each plus sign.
  const spaced = body.replaceAll('+', ' ');
  if (/^utf-?8$/.test(charset)) return new URLSearchParams(spaced);
  requireAtMost(maxLegacyEscapes, body, '%', 'escapes in a charset other than UTF-8');
  try {
    const toUtf8 = (escaped: string): string =>
      encodeURIComponent(decode(Buffer.from(unescapeBytes(escaped), 'latin1'), charset));
    return new URLSearchParams(spaced.replace(/%[\w%.~*@ -]+/g, toUtf8));
  } catch (error) {
    throw invalid(`The webhook's form cannot be read as ${charset} text`, error);
  }
}

function requireAtMost(max: number, form: string, separator: string, parts: string): void {
  if (form.split(separator, max + 1).length <= max) return;
  throw new RunchartError('limit', `The webhook's form is over the limit of ${max} ${parts}`);
}

const unescapeBytes = (text: string): string =>
  text.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

async function readParts(bytes: Buffer, contentType: string): Promise<JsonObject> {
  try {
    return groupByName(await readMultipart(bytes, contentType));
  } catch (error) {
    throw invalid("The webhook's multipart form cannot be read", error);
  }
}

/** A field that is repeated becomes a list. */
function groupByName(entries: Iterable<[string, Json]>): JsonObject {
  const fields = new Map<string, Json[]>();
  for (const [name, value] of entries) {
    if (!fields.has(name)) fields.set(name, []);
    fields.get(name)?.push(value);
  }
  return Object.fromEntries(
    [...fields].map(([name, values]) => [name, values.length > 1 ? values : (values[0] ?? '')]),
  );
}

/** GitHub and Slack send their JSON in a form's field `payload`. Any other form stands for its fields. */
function unwrapForm(fields: JsonObject, limits: Limits): Json {
  const [payload] = [fields.payload].flat();
  if (typeof payload !== 'string' || !looksLikeJson(payload)) return fields;
  try {
    return parseJsonWithin(limits, payload, 'payload');
  } catch (error) {
    if (hasCode(error, 'limit')) throw error;
    throw invalid('The form\'s field "payload" is not JSON', error);
  }
}
