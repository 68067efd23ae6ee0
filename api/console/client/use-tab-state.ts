import { createAtom } from '@xstate/store';
import { use, useMemo } from 'react';
import { currentWorkspace } from '../navigation/address.ts';
import { CallerContext } from './caller.ts';
import { TabStorage } from './storage.ts';
import { useStore } from './use-store.ts';

const storage = new TabStorage<unknown>('state');
const writes = createAtom(0);

type Update<Value> = (change: (value: Value | undefined) => Value | undefined) => void;

/**
 * State that outlasts its component, a reload and a new sign-in. It belongs to one tab, user and workspace, and every
 * component that gives this name sees it. Setting it to undefined forgets it. The value is that of the last render, and
 * `read` gives what is stored at the moment of the call.
 */
export function useTabState<Value>(
  name: string,
): [value: Value | undefined, update: Update<Value>, read: () => Value | undefined] {
  const caller = use(CallerContext);
  const key = JSON.stringify([caller.name, caller.workspace ?? currentWorkspace() ?? 'default', name]);
  const read = (): Value | undefined => storage.get(key) as Value | undefined;
  const writeCount = useStore(writes);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each write may have changed the value
  const value = useMemo(read, [key, writeCount]);
  const update: Update<Value> = (change) => {
    const next = change(read());
    if (next === undefined) storage.delete(key);
    else storage.set(key, next);
    writes.set((count) => count + 1);
  };
  return [value, update, read];
}
