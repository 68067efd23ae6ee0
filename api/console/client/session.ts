import { createStore } from '@xstate/store';
import { decoded, navigate, root } from '../navigation/address.ts';

/** The key includes the app's path, because several apps may be mounted on one host. */
const storageKey = `runchart:${root}:token`;

export const session = createStore({
  context: {
    token: localStorage.getItem(storageKey),
    /** This says why the last token was dropped. */
    refusal: null as string | null,
    isConnected: true,
  },
  on: {
    signedIn(context, { token }: { token: string }, enqueue) {
      // Such text could not even be sent in a header.
      if (!/^[\x21-\x7e]+$/.test(token)) return { ...context, token: null, refusal: 'That text is not a token' };
      enqueue.effect(() => localStorage.setItem(storageKey, token));
      return { ...context, token, refusal: null };
    },
    signedOut(context, { refusal }: { refusal: string | null }, enqueue) {
      enqueue.effect(() => localStorage.removeItem(storageKey));
      return { ...context, token: null, refusal };
    },
    reached: (context, { isConnected }: { isConnected: boolean }) =>
      isConnected === context.isConnected ? undefined : { ...context, isConnected },
  },
});

/** Signs in with `#token=…`, and removes it from the address bar so that it is not copied with a link. */
export function takeTokenFromAddress(): void {
  const token = location.hash.match(/^#token=(.*)$/)?.[1];
  if (token === undefined) return;
  navigate(location.pathname + location.search, { replace: true });
  session.trigger.signedIn({ token: decoded(token) });
}
