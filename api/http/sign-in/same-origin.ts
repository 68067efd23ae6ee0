import { RequestError } from '../problem.ts';

/**
 * Refuses a request that a page of another origin made. A browser adds cookies to such a request by itself, so they do
 * not show that the person wanted it (cross-site request forgery). A client that is no browser sends neither header.
 */
export function requireSameOrigin({ headers, url }: Request, publicUrl: string | undefined): void {
  const site = headers.get('Sec-Fetch-Site');
  const origin = headers.get('Origin');
  // Browsers send `Sec-Fetch-Site` only over TLS and on loopback. Its value is `none` for an address that was typed.
  const isOurs =
    site === null
      ? origin === null || origin === new URL(publicUrl ?? url).origin
      : site === 'same-origin' || site === 'none';
  if (!isOurs) throw new RequestError('forbidden', 'A page of another site cannot act for someone who has signed in');
}
