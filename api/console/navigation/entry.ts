// What is remembered with each entry of the browser's history, so that Back and Forward show a page as it was left.
import { createAtom } from '@xstate/store';
import { useStore } from '../client/use-store.ts';

/** This says where the window was scrolled to. If a link led away, `link` has its place in the window. */
export interface Position {
  scrollY: number;
  link?: { href: string; top: number };
}

interface Entry {
  values: Record<string, unknown>;
  position?: Position;
}

const left = new Map<string, Entry>();
const current = createAtom<Entry>({ values: {} });
let currentKey = keyOfEntry();

// A page's content arrives after the browser would have scrolled.
history.scrollRestoration = 'manual';

function keyOfEntry(): string {
  if (!history.state?.key) history.replaceState({ key: String(Math.random()) }, '');
  return history.state.key;
}

/** Call this when the browser has moved to another entry, while the earlier page is still on the screen. */
export function switchEntry(): void {
  const focused = document.activeElement;
  const href = focused?.closest('main') && focused.getAttribute('href');
  const link = focused && href ? { href, top: focused.getBoundingClientRect().top } : undefined;
  left.set(currentKey, { ...current.get(), position: { scrollY, link } });
  currentKey = keyOfEntry();
  current.set(left.get(currentKey) ?? { values: {} });
}

/** Gives the position at which the current entry was left, if the user has been here before. */
export function useEarlierPosition(): Position | undefined {
  return useStore(current).position;
}

/** This works like `useState`, but the value belongs to the history entry. Components that give one name share it. */
export function useEntryState<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const value = (useStore(current).values[name] as Value | undefined) ?? initial;
  return [value, (next) => current.set((entry) => ({ ...entry, values: { ...entry.values, [name]: next } }))];
}
