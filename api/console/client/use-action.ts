import { useRef, useState } from 'react';
import { toasts } from '../shell/toasts.tsx';
import { changes } from './pacing.ts';

export interface Action {
  isBusy: boolean;
  /** Why the last try came to nothing. */
  error: string | undefined;
  /** Does the work, unless the last is still under way: a double click is one click. */
  perform(work: () => Promise<unknown>): Promise<void>;
}

/** A change that the user asks for. With `failure`, a refusal is told in a toast that begins with those words. */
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
