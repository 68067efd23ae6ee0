import type { Context } from 'hono';
import { insertPendingSignIn, takePendingSignIn } from '../../../db/sessions.ts';
import { asRefusal } from '../../../runtime/refusals.ts';
import { problemOf, problemResponse, RequestError } from '../problem.ts';
import type { Route } from '../route.ts';
import { consolePage } from '../routes/console.ts';
import { PrivateCookie } from './cookies.ts';
import { requireSameOrigin } from './same-origin.ts';
import { hashOf, newSecret, type Sessions, type SignInParts } from './sessions.ts';

/** A person has this long to sign in at the provider. */
const pendingLifetimeMs = 15 * 60_000;
const maxReturnToLength = 4000;

/** The routes that a browser passes through to sign in and out. */
export function signInRoutes({ settings, secret, publicUrl, orm }: SignInParts, sessions: Sessions): Route {
  const redirectUri = `${publicUrl}/auth/callback`;
  // This cookie ties a sign-in to the browser that began it, so that a link cannot sign its reader in as someone else.
  const browserCookie = new PrivateCookie('runchart-sign-in', publicUrl);

  async function begin(c: Context): Promise<Response> {
    const returnTo = returnAddress(publicUrl, c.req.query('returnTo') ?? '');
    // Several tabs may be signing in at once, so they share the cookie's secret.
    const browser = browserCookie.read(c.req.raw)?.match(/^[\w-]{43}$/)?.[0] ?? newSecret();
    const [state, nonce, codeVerifier] = [newSecret(), newSecret(), newSecret()];
    const { authorizationUrl } = await import('./provider.ts');
    const location = await authorizationUrl({ ...settings, secret }, redirectUri, { state, nonce, codeVerifier });
    const hash = hashOf(settings, browser, state);
    await insertPendingSignIn(orm, { hash, nonce, codeVerifier, returnTo }, pendingLifetimeMs);
    return redirect(location, browserCookie.header(browser, pendingLifetimeMs));
  }

  async function finish(c: Context): Promise<Response> {
    const state = c.req.query('state') ?? '';
    const pending = await takePendingSignIn(orm, hashOf(settings, browserCookie.read(c.req.raw) ?? '', state));
    if (!pending) {
      throw new RequestError(
        'invalid-request',
        'This sign-in has expired, was already used, or began in another browser. Sign in again.',
      );
    }
    const { identify } = await import('./provider.ts');
    // Behind a proxy, the request's own address is not the one that the provider knows.
    const person = await identify({ ...settings, secret }, new URL(redirectUri + new URL(c.req.url).search), {
      ...pending,
      state,
    });
    return redirect(pending.returnTo, await sessions.start(c.req.raw, person));
  }

  return (app, { logger }) => {
    /** A browser is shown a refusal on the console's sign-in page. */
    const orRefusal = (handle: (c: Context) => Promise<Response>) => (c: Context) =>
      handle(c).catch((thrown) => {
        const error = asRefusal(thrown);
        const problem = problemOf(error);
        if (problem.code === 'internal') logger.error({ err: error }, 'A sign-in failed');
        else logger.warn({ reason: problem.detail }, 'A sign-in was refused');
        if (!c.req.header('Accept')?.includes('text/html')) return problemResponse(problem);
        return consolePage(
          '../',
          { singleSignOnUrl: `${publicUrl}/auth/sign-in`, refusal: problem.detail },
          problem.status,
        );
      });
    app.get('/auth/sign-in', orRefusal(begin));
    app.get('/auth/callback', orRefusal(finish));
    app.post('/auth/sign-out', async (c) => {
      requireSameOrigin(c.req.raw, publicUrl);
      return c.body(null, 204, { 'Set-Cookie': await sessions.end(c.req.raw) });
    });
  };
}

/** Resolves the page to come back to, and refuses any that is not the console's. */
function returnAddress(publicUrl: string, given: string): string {
  const root = `${publicUrl}/`;
  const address = URL.canParse(given, root) ? new URL(given, root).href : '';
  if (address.startsWith(root) && address.length <= maxReturnToLength) return address;
  throw new RequestError(
    'invalid-request',
    `returnTo must be an address below ${root}, of up to ${maxReturnToLength} characters`,
  );
}

function redirect(location: string, cookie: string): Response {
  const headers = {
    Location: location,
    'Set-Cookie': cookie,
    'Cache-Control': 'no-store',
    'Referrer-Policy': 'no-referrer',
  };
  return new Response(null, { status: 303, headers });
}
