import { createAtom } from '@xstate/store';
import { useStore } from '../client/use-store.ts';
import { switchEntry } from './entry.ts';

export type Query = Record<string, string | number | boolean | undefined>;

/** Where the app is mounted, with a slash at its end. The server says so in the page's `<base>`. */
export const root = new URL(document.baseURI).pathname;

const address = createAtom(new URL(location.href));
addEventListener('popstate', () => {
  switchEntry();
  address.set(new URL(location.href));
});

export function useAddress(): URL {
  return useStore(address);
}

/** What a page shows is in its address, so that it can be reloaded and passed on. */
export function useParam(name: string): string | undefined {
  return useAddress().searchParams.get(name) ?? undefined;
}

export function currentWorkspace(): string | undefined {
  return address.get().searchParams.get('workspace') || undefined;
}

/** Builds a path from ids, which may be any text. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

/** Reads percent-encoded text. What a person typed may have a bare `%`. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The address of a page in the current workspace. */
export function hrefOf(page: string, query: Query = {}): string {
  return withQuery(root + page, { workspace: currentWorkspace(), ...query });
}

/** The current address, with these parameters changed. */
export function hrefWith(query: Query): string {
  const { pathname, searchParams } = address.get();
  return withQuery(pathname, { ...Object.fromEntries(searchParams), ...query });
}

export function navigate(href: string, { replace = false } = {}): void {
  if (replace) {
    history.replaceState(history.state, '', href);
  } else {
    history.pushState(null, '', href);
    switchEntry();
  }
  address.set(new URL(location.href));
}

export function setParams(query: Query): void {
  navigate(hrefWith(query), { replace: true });
}
