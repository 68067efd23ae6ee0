import { describeRequest, networkError } from './response.ts';

export interface Outgoing {
  method: string;
  url: URL;
  headers: Headers;
  body: string | undefined;
}

/** Another attempt would end the same way. */
export class RequestRefusal extends Error {
  override readonly name = 'RequestRefusal';
}

const maxRedirects = 10;
const redirects = [301, 302, 303, 307, 308];
/** Any other header may be a credential. */
const headersForAnyOrigin = ['accept', 'content-type', 'user-agent'];

/** Follows redirects itself: `fetch` would hand a header such as `X-Api-Key` to whichever host it is sent on to. */
export async function send(first: Outgoing, signal: AbortSignal): Promise<Response> {
  let request = first;
  for (let count = 0; count <= maxRedirects; count++) {
    const { url, ...rest } = request;
    const response = await fetch(url, { ...rest, signal, redirect: 'manual' }).catch((error) => {
      throw networkError(`${describeRequest(first)} failed`, error);
    });
    const location = response.headers.get('Location');
    if (location === null || !redirects.includes(response.status)) return response;
    await response.body?.cancel();
    const target = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (!target || !/^https?:$/.test(target.protocol) || target.username || target.password) {
      throw new RequestRefusal(
        `${describeRequest(first)} was redirected to something that is no http or https address`,
      );
    }
    request = redirected(request, response.status, target);
  }
  throw new RequestRefusal(`${describeRequest(first)} was redirected more than ${maxRedirects} times`);
}

function redirected({ method, url, headers, body }: Outgoing, status: number, target: URL): Outgoing {
  const kept = new Headers(
    [...headers].filter(([name]) => target.origin === url.origin || headersForAnyOrigin.includes(name)),
  );
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST';
  if (!becomesGet) return { method, url: target, headers: kept, body };
  kept.delete('Content-Type');
  return { method: 'GET', url: target, headers: kept, body: undefined };
}
