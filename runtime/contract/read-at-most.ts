/** All of a stream, or undefined once it is longer than `maxBytes` bytes. It is then read no further. */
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
