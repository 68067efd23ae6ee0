import { useEffect, useRef, useState } from 'react';
import { toasts } from '../shell/toasts.tsx';
import { doubleClickMs, shieldFromSecondClick } from '../ui/shield.ts';
import { changes } from './pacing.ts';
import { hasCode } from './refusal.ts';

export interface Action {
  isBusy: boolean;
  /** This is the error of the last attempt. */
  error: string | undefined;
  /** The last attempt got no reply, so it may have succeeded. */
  isUncertain: boolean;
  /** Forgets the error. Call it when the user changes what the error was about. */
  clearError(): void;
  /** Does the work unless it is under way or has only just begun, so that a double click acts once. */
  perform(work: () => Promise<unknown>): Promise<void>;
}

/**
 * Runs a change that the user asks for. With `failure`, an error is shown in a toast that begins with those words.
 * Otherwise the caller shows `error`, and a toast takes over if the caller has left the screen.
 */
export function useAction(failure?: string): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const underWay = useRef(false);
  const toastText = useRef<string>(undefined);
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);

  const clearError = (): void => {
    setError(undefined);
    if (toastText.current) toasts.trigger.withdrawn({ text: toastText.current });
  };
  const report = (thrown: Error): void => {
    setError(thrown);
    if (!failure && isShown.current) return;
    // Without a reply, it would be wrong to say that the change was not made.
    const text = failure && !hasCode(thrown, 'no-reply') ? `${failure}. ${thrown.message}` : thrown.message;
    toastText.current = text;
    toasts.trigger.shown({ tone: 'bad', text });
  };
  const release = (): void => {
    underWay.current = false;
    setBusy(false);
  };

  return {
    isBusy,
    error: error?.message,
    isUncertain: hasCode(error, 'no-reply'),
    clearError,
    async perform(work) {
      if (underWay.current) return;
      underWay.current = true;
      const began = performance.now();
      shieldFromSecondClick();
      setBusy(true);
      clearError();
      try {
        await work();
      } catch (thrown) {
        report(thrown as Error);
      }
      changes.set((count) => count + 1);
      setTimeout(release, began + doubleClickMs - performance.now());
    },
  };
}
