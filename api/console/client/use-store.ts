import type { Readable } from '@xstate/store';
import { useCallback, useSyncExternalStore } from 'react';

/** The value of a store or an atom, kept current. */
export function useStore<Value>(store: Readable<Value>): Value {
  const subscribe = useCallback((changed: () => void) => store.subscribe(changed).unsubscribe, [store]);
  return useSyncExternalStore(subscribe, () => store.get());
}
