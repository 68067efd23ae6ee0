import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, inflateRaw } from 'node:zlib';
import { messageOf } from '../../machines/errors.ts';
import { asText, type Json, tooManyValues } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import { hasMoreValues, parseJson } from '../../machines/parse-json.ts';
import { Masker } from '../../runtime/contract/masker.ts';
import { readAtMost } from '../../runtime/contract/read-at-most.ts';
import { type HttpResponse, networkError, PermanentError } from './message.ts';

const maxExcerptLength = 500;
const maxErrorBodyBytes = 64 * 1024;
const maxContentEncodings = 5;

type Decompressor = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

const decompressors = new Map<string, Decompressor>([
  ['gzip', promisify(gunzip)],
  ['x-gzip', promisify(gunzip)],
  ['br', promisify(brotliDecompress)],
  // RFC 9110 notes that some servers leave out the zlib header, whose first byte ends in 8.
  ['deflate', (bytes, options) => promisify(bytes.readUInt8() % 16 === 8 ? inflate : inflateRaw)(bytes, options)],
]);

/** Returns the decompressed body. If that is larger than `maxBytes`, it stops reading and returns undefined. */
export async function readBytes({ body, headers }: HttpResponse, maxBytes: number): Promise<Buffer | undefined> {
  let bytes = await readAtMost(body, maxBytes).catch((error) => {
    throw networkError('The response broke off', error);
  });
  if (!bytes?.length) return bytes;
  const header = headers.get('Content-Encoding')?.toLowerCase() ?? '';
  // Some servers wrongly put their character set in this header.
  const encodings = header.split(/[\s,]+/).filter((name) => !/^(identity|none|utf-?8|)$/.test(name));
  for (const encoding of encodings.reverse()) {
    const decompress = decompressors.get(encoding);
    if (!decompress || encodings.length > maxContentEncodings) {
      throw new PermanentError(`The response has the Content-Encoding "${header}", which cannot be read`);
    }
    try {
      bytes = await decompress(bytes, { maxOutputLength: maxBytes });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
      throw new Error(`The response is not valid ${encoding}: ${messageOf(error)}`);
    }
  }
  return bytes;
}

/** Returns the body as text, or parsed if its Content-Type says JSON. Returns undefined if it is over `maxBytes`. */
export async function readBody(response: HttpResponse, maxBytes: number, limits?: Limits): Promise<Json | undefined> {
  const bytes = await readBytes(response, maxBytes);
  if (!bytes) return undefined;
  const contentType = response.headers.get('Content-Type') ?? '';
  const charset = /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1] ?? '';
  // Node 20's own TextDecoder gets the euro sign and the curly quotes of windows-1252 wrong.
  const { legacyHookDecode, normalizeEncoding } = await import('@exodus/bytes/encoding.js');
  const text = legacyHookDecode(bytes, normalizeEncoding(charset) ?? 'utf-8');
  if (!/^[^;]*[/+]json\s*(;|$)/i.test(contentType)) return text;
  if (limits && hasMoreValues(text, limits.values))
    throw new PermanentError(tooManyValues('the response', limits).message);
  try {
    return parseJson(text);
  } catch {
    // The request has had its effect, so a body with the wrong Content-Type is no reason to send it again.
    return text;
  }
}

/** Returns the start of an error response. Services quote what they were sent, so secrets are masked before the cut. */
export async function excerptOf(response: HttpResponse, secrets: string[]): Promise<string> {
  const body = await readBody(response, maxErrorBodyBytes).catch(() => undefined);
  const masker = new Masker();
  for (const secret of secrets) {
    for (const form of [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]) masker.add(form);
  }
  const text = masker.mask(asText(body).trim());
  return text.length > maxExcerptLength ? `${text.slice(0, maxExcerptLength)}…` : text;
}
