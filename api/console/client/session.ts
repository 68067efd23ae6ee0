import { createStore } from '@xstate/store';
import { decoded, navigate, root } from '../navigation/address.ts';
import { type SignInOptions, signInMetaName } from './sign-in-options.ts';

/** The key includes the app's path, because several apps may be mounted on one host. */
const storageKey = `runchart:${root}:token`;
const otherTabs = new BroadcastChannel(`runchart:${root}:signed-out`);

export const signInOptions: SignInOptions = JSON.parse(
  document.querySelector<HTMLMetaElement>(`meta[name="${signInMetaName}"]`)?.content ?? '{}',
);

const { singleSignOnUrl, byHost, refusal = null } = signInOptions;
const storedToken = localStorage.getItem(storageKey);

export const session = createStore({
  context: {
    token: storedToken,
    /** A script cannot see a session's cookie, so the console assumes that there is one until a request is refused. */
    isSignedIn: refusal === null && Boolean(storedToken || singleSignOnUrl || byHost),
    /** This says why the user is not signed in. */
    refusal,
    isConnected: true,
  },
  on: {
    signedIn(context, { token }: { token: string }, enqueue) {
      // Such text could not even be sent in a header.
      if (!/^[\x21-\x7e]+$/.test(token)) {
        return { ...context, token: null, isSignedIn: false, refusal: 'That text is not a token' };
      }
      enqueue.effect(() => localStorage.setItem(storageKey, token));
      return { ...context, token, isSignedIn: true, refusal: null };
    },
    signedOut(context, { refusal }: { refusal: string | null }, enqueue) {
      enqueue.effect(() => localStorage.removeItem(storageKey));
      return { ...context, token: null, isSignedIn: false, refusal };
    },
    reached: (context, { isConnected }: { isConnected: boolean }) =>
      isConnected === context.isConnected ? undefined : { ...context, isConnected },
  },
});

otherTabs.addEventListener('message', () => session.trigger.signedOut({ refusal: null }));

/** Signs out in every tab. If the server cannot end the session, it throws, and the user stays signed in. */
export async function signOut(): Promise<void> {
  if (singleSignOnUrl) {
    const { ok, status } = await fetch(`${root}auth/sign-out`, { method: 'POST' });
    if (!ok) throw new Error(`The reply was ${status}`);
  }
  otherTabs.postMessage(null);
  session.trigger.signedOut({ refusal: null });
}

/** Goes to the provider, which sends the browser back to the current page. */
export function beginSingleSignOn(): void {
  // A stored token would be used in place of the new session.
  localStorage.removeItem(storageKey);
  const returnTo = `./${location.pathname.slice(root.length)}${location.search}`;
  location.assign(`${singleSignOnUrl}?${new URLSearchParams({ returnTo })}`);
}

/** Signs in with `#token=…`, and removes it from the address bar so that it is not copied with a link. */
export function takeTokenFromAddress(): void {
  const token = location.hash.match(/^#token=(.*)$/)?.[1];
  if (token === undefined) return;
  navigate(location.pathname + location.search, { replace: true });
  session.trigger.signedIn({ token: decoded(token) });
}

/** The page that shows a refused sign-in has the callback's address, which is not one to reload or come back to. */
export function leaveCallbackAddress(): void {
  if (refusal !== null) navigate(root, { replace: true });
}
