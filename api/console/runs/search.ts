import type { Query } from '../navigation/address.ts';

/** This is what the text in the search box asks for. `unclear` text is neither a run's id nor names an input. */
export type Search = { type: 'id'; id: string } | { type: 'filter'; filter: Query } | { type: 'unclear'; text: string };

/** Reads a run's id, whole or short, or inputs such as `branch=main version=2.4`. A value may hold spaces. */
export function parseSearch(typed: string): Search {
  const text = typed.trim();
  if (text === '') return { type: 'filter', filter: {} };
  if (/^[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})?$/i.test(text)) return { type: 'id', id: text.toLowerCase() };
  if (!/^[^\s=]+=/.test(text)) return { type: 'unclear', text };
  const pairs = text.split(/\s+(?=[^\s=]+=)/).map((pair) => pair.split(/=(.*)/s, 2));
  return { type: 'filter', filter: { input: JSON.stringify(Object.fromEntries(pairs)) } };
}
