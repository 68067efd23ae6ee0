/** Reads a whole stream. If it is longer than `maxBytes`, this stops reading and gives undefined. */
export async function readAtMost(
  stream: AsyncIterable<Uint8Array> | [],
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
