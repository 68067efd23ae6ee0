import { currentWorkspace } from '../navigation/address.ts';
import { toasts } from '../shell/toasts.tsx';
import { hasCode, Refusal } from './refusal.ts';
import { send } from './request.ts';
import { TabStorage } from './storage.ts';

/** A request keeps its key until it has succeeded, or for this long. Asking for the same again later is a new request. */
const keyLifeMs = 30 * 60_000;
const repeatDelaysMs = [400, 1200];
/** A request that took this long to fail is not repeated, so that the user gets the form back. */
const maxRepeatingMs = 5000;

const unconfirmedText = 'No reply came, so this may or may not have been done. Trying again will not do it twice.';
const repeatedText = 'This repeated an earlier request that got no reply, so the two count as one.';

interface Unconfirmed {
  key: string;
  expiresAt: number;
  /** The server has refused each request with this key, so none of them can have been done unseen. */
  isRefused?: boolean;
}

interface Options {
  /** This names what the user is responding to, such as one failure of a run. Each occasion has its own key. */
  occasion?: string;
  /** An unconfirmed request keeps its key for as long as the tab is open, and the caller says what became of it. */
  keepsKey?: boolean;
  workspace?: string;
}

const unconfirmed = new TabStorage<Unconfirmed>('request');

/** `crypto.randomUUID` is missing over plain HTTP. */
const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join('-');

/**
 * Posts to a route that takes an `Idempotency-Key`. If the reply is lost, the request is repeated with the same key,
 * at once and again when the user next asks for the same thing, so that the server acts on it only once. The user
 * is then told so, since they may have wanted it done a second time. A repeat goes to the same workspace, even if the
 * user has gone to another.
 */
export async function sendOnce<Reply>(
  path: string,
  body?: unknown,
  { occasion, keepsKey = false, workspace = currentWorkspace() ?? '' }: Options = {},
): Promise<Reply> {
  const request = JSON.stringify([workspace, path, body, occasion]);
  const began = Date.now();
  const earlier = unconfirmed.get(request);
  const key = earlier && (keepsKey || earlier.expiresAt > began) ? earlier.key : newKey();
  const followsLostReply = key === earlier?.key && !earlier.isRefused;
  const expiresAt = began + keyLifeMs;
  unconfirmed.set(request, { key, expiresAt });
  const headers = { 'Idempotency-Key': key, 'X-Workspace': encodeURIComponent(workspace) };

  for (let repeats = 0; ; repeats++) {
    try {
      const reply = await send<Reply>('POST', path, body, headers);
      unconfirmed.delete(request);
      if (followsLostReply && !keepsKey) toasts.trigger.shown({ tone: 'good', text: repeatedText });
      return reply;
    } catch (error) {
      // A repeat that is refused with 429 says nothing about the request before it.
      if (!hasCode(error, 'no-reply') && !(repeats > 0 && hasCode(error, 'too-many-requests'))) {
        if (repeats === 0 && !followsLostReply) unconfirmed.set(request, { key, expiresAt, isRefused: true });
        throw error;
      }
      const delayMs = repeatDelaysMs[repeats];
      if (delayMs === undefined || Date.now() - began > maxRepeatingMs) {
        throw new Refusal({ code: 'no-reply', detail: unconfirmedText });
      }
      await new Promise((resolve) => setTimeout(resolve, delayMs));
    }
  }
}
