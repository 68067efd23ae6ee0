import { messageOf } from '../../machines/errors.ts';

export interface HttpRequest {
  method: string;
  url: URL;
  headers: Headers;
  body: string | Uint8Array | undefined;
}

export interface HttpResponse {
  status: number;
  headers: Headers;
  /** The bytes as they arrive, which may be compressed. Either read them all or call `discard`. */
  body: AsyncIterable<Uint8Array>;
  /** Stops the download of the body. */
  discard(): void;
}

/** A failure that is not retried, because another attempt would end the same way. */
export class PermanentError extends Error {
  override readonly name = 'PermanentError';
}

/** Names a request in logs and errors. The query is left out, because some services take their keys there. */
export function describeRequest({ method, url }: HttpRequest): string {
  return `${method} ${url.origin}${url.pathname}`;
}

/** When every address of a host refuses the connection, Node's error has a code and no message. */
export function networkError(subject: string, error: unknown): Error {
  return new Error(`${subject}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`);
}
