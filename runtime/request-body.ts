/** A request's body, or undefined if it is longer than `most`. The rest is then left unread. */
export async function readBody(request: Request, most: number): Promise<Buffer | undefined> {
  if (Number(request.headers.get('Content-Length')) > most) return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Cancelling the stream would drop the connection before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > most) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
