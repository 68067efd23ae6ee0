import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, inflateRaw } from 'node:zlib';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';

type Decompressor = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

const decompressors = new Map<string, Decompressor>([
  ['gzip', promisify(gunzip)],
  ['x-gzip', promisify(gunzip)],
  ['br', promisify(brotliDecompress)],
  // Some senders, .NET among them, leave out the zlib header that HTTP's `deflate` calls for.
  ['deflate', (bytes, options) => promisify(hasZlibHeader(bytes) ? inflate : inflateRaw)(bytes, options)],
]);
/** These mean that the body is not compressed. Some senders put their charset in Content-Encoding by mistake. */
const uncompressed = /^(|identity|none|utf-?8)$/;
const maxEncodings = 2;

const hasZlibHeader = (bytes: Buffer): boolean => bytes.length > 1 && (bytes.readUInt16BE() & 0x0f00) === 0x0800;

/** Undoes a webhook's Content-Encoding. It stops as soon as the result is over `limits.webhookBytes`. */
export async function decompress(sent: Buffer, contentEncoding: string | null, limits: Limits): Promise<Buffer> {
  const encodings = (contentEncoding ?? '')
    .split(',')
    .map((name) => name.trim().toLowerCase())
    .filter((name) => !uncompressed.test(name));
  const refusal = (why: string): RunchartError => new RunchartError('invalid-input', `The webhook's body ${why}`);
  if (encodings.length > maxEncodings) throw refusal(`has more than ${maxEncodings} encodings in Content-Encoding`);

  let bytes = sent;
  for (const name of encodings.reverse()) {
    const decompressor = decompressors.get(name);
    if (!decompressor) throw refusal(`has the Content-Encoding "${name.slice(0, 50)}". Send gzip, deflate or br`);
    if (bytes.length === 0) break;
    bytes = await decompressor(bytes, { maxOutputLength: Math.min(limits.webhookBytes, 2 ** 32) }).catch((error) => {
      if (error.code !== 'ERR_BUFFER_TOO_LARGE') throw refusal(`is not valid ${name}: ${messageOf(error)}`);
      throw new RunchartError('limit', overLimit("The webhook's decompressed body", 'webhookBytes', limits));
    });
  }
  return bytes;
}
