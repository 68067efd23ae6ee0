import { useRef, useState } from 'react';
import { toasts } from '../shell/toasts.tsx';
import { changes } from './pacing.ts';

export interface Action {
  isBusy: boolean;
  /** This is the error of the last attempt. */
  error: string | undefined;
  /** Does the work unless it is already under way, so that a double click acts once. */
  perform(work: () => Promise<unknown>): Promise<void>;
}

/** Runs a change that the user asks for. With `failure`, an error is shown in a toast that begins with those words. */
export function useAction(failure?: string): Action {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const underWay = useRef(false);
  return {
    isBusy,
    error,
    async perform(work) {
      if (underWay.current) return;
      underWay.current = true;
      setBusy(true);
      setError(undefined);
      try {
        await work();
      } catch (thrown) {
        const { message } = thrown as Error;
        setError(message);
        if (failure) toasts.trigger.shown({ tone: 'bad', text: `${failure}. ${message}` });
      }
      underWay.current = false;
      setBusy(false);
      changes.set((count) => count + 1);
    },
  };
}
