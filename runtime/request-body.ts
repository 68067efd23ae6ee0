import { readAtMost } from './contract/read-at-most.ts';

/** Reads a request's body, or gives undefined if it is longer than `maxBytes`. The rest is then left unread. */
export async function readBody(request: Request, maxBytes: number): Promise<Buffer | undefined> {
  if (Number(request.headers.get('Content-Length')) > maxBytes) return undefined;
  // Cancelling the stream would drop the connection before the refusal is sent.
  return readAtMost(request.body?.values({ preventCancel: true }) ?? [], maxBytes);
}
