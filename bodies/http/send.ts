import { describeRequest, type HttpRequest, type HttpResponse, PermanentError } from './message.ts';

const maxRedirects = 10;
const redirectStatuses = [301, 302, 303, 307, 308];
/** Only these headers follow a redirect to another origin, because any other may be a credential. */
const crossOriginHeaders = ['accept', 'content-type', 'user-agent'];

/**
 * Sends a request and follows its redirects. HTTP libraries remove only the well-known credentials at a redirect, and
 * would hand a header such as `X-Api-Key` to the next host.
 */
export async function send(
  first: HttpRequest,
  { signal, warn }: { signal: AbortSignal; warn(text: string): void },
): Promise<HttpResponse> {
  const { sendOnce } = await import('./transport.ts');
  let request = first;
  for (let count = 0; count <= maxRedirects; count++) {
    const response = await sendOnce(request, signal);
    const location = response.headers.get('Location');
    if (location === null || !redirectStatuses.includes(response.status)) return response;
    response.discard();
    const target = URL.parse(escapeBytes(location), request.url.href);
    if (!target || !/^https?:$/.test(target.protocol) || target.username || target.password) {
      throw new PermanentError(
        `${describeRequest(first)} was redirected to something that is no http or https address`,
      );
    }
    const next = redirected(request, response.status, target);
    // A 302 or 303 is the usual answer to a POST that succeeded. A 301 means that the address is out of date.
    if (response.status === 301 && next.method !== request.method) {
      warn(`${describeRequest(request)} has moved. The redirect became ${describeRequest(next)}, without the body.`);
    }
    request = next;
  }
  throw new PermanentError(`${describeRequest(first)} was redirected more than ${maxRedirects} times`);
}

/** A header arrives as one character per byte. Escaping those bytes keeps them as they were sent, in any encoding. */
function escapeBytes(location: string): string {
  return location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** The request to send next, as RFC 9110 section 15.4 describes it. */
function redirected({ method, url, headers, body }: HttpRequest, status: number, target: URL): HttpRequest {
  const kept = [...headers].filter(([name]) => target.origin === url.origin || crossOriginHeaders.includes(name));
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST';
  if (!becomesGet) return { method, url: target, headers: new Headers(kept), body };
  const withoutContent = kept.filter(([name]) => !name.startsWith('content-'));
  return { method: 'GET', url: target, headers: new Headers(withoutContent), body: undefined };
}
