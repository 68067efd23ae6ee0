import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import type { Json, JsonObject } from '../../machines/json.ts';

/** Parsing blocks the event loop, and a small part costs nearly as much as a large one. */
const maxParts = 10_000;

/** The parts of a `multipart/form-data` body in order, each with its name. It throws if the body is malformed. */
export async function readMultipart(bytes: Buffer, contentType: string): Promise<[string, Json][]> {
  const { Busboy } = await import('@fastify/busboy');
  // By default the parser cuts a field off at 1 MiB. The whole body has been checked against its limit already.
  const limits = { fieldSize: bytes.length, parts: maxParts };
  const parser = new Busboy({ headers: { 'content-type': contentType }, limits, preservePath: true });
  const parts: [string, Json | Promise<Json>][] = [];
  const hasReplacementCharacter = bytes.includes('\ufffd');
  await new Promise((resolve, reject) => {
    parser.on('field', (name, value) => {
      // The parser replaces bytes that it cannot decode, without an error.
      if (value.includes('\ufffd') && !hasReplacementCharacter) reject(new Error(`the field "${name}" is not UTF-8`));
      parts.push([name, value]);
    });
    parser.on('file', (name, stream, filename, _encoding, type) => {
      const file = buffer(stream).then((content) => describeFile(filename, type, content));
      file.catch(reject);
      parts.push([name, file]);
    });
    parser.on('partsLimit', () => reject(new Error(`it has more than ${maxParts} parts`)));
    parser.on('finish', resolve).on('error', reject).end(bytes);
  });
  return Promise.all(parts.map(async ([name, value]): Promise<[string, Json]> => [name ?? '', await value]));
}

function describeFile(filename: string | undefined, type: string, bytes: Buffer): JsonObject {
  const content: JsonObject = isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
  return { filename: filename ?? null, content_type: type, size: bytes.length, ...content };
}
