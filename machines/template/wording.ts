/** This maps the type names of JSON Schema and zod to the words that the manual uses. */
export const typeNames: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

/** Formats a value for a message, as JSON of at most 80 characters. */
export function show(value: unknown): string {
  const text = JSON.stringify(typeof value === 'string' ? value.slice(0, 100) : value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 79).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Describes a value of the wrong type for a message, such as "a list" or "the number 3". */
export function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object' && value !== null) return 'an object';
  if (typeof value === 'string') return value === '' ? 'empty text' : `the text ${show(value)}`;
  return typeof value === 'number' ? `the number ${value}` : show(value);
}

/** Joins items as "a, b or c", and shortens a long list. */
export function listOf(items: readonly string[], conjunction: 'and' | 'or'): string {
  const shown = items.length > 40 ? [...items.slice(0, 30), `${items.length - 30} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** Formats a path as code would write it, such as `triggers[0].routeKey`. */
export function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => {
      if (typeof key === 'number') return `[${key}]`;
      return /^[\w$-]{1,80}$/.test(String(key)) ? `${index ? '.' : ''}${String(key)}` : `[${show(key)}]`;
    })
    .join('');
}

/** The candidates may be the keys of a huge input. A hint is not worth the time to compare them all. */
const maxCandidates = 5000;

/** Returns a sentence to append to a message, or empty text if no candidate is close. */
export function didYouMean(found: unknown, candidates: Iterable<string>): string {
  const meant = typeof found === 'string' ? nearMiss(found, candidates) : undefined;
  return meant === undefined ? '' : ` Did you mean ${show(meant)}?`;
}

/**
 * Returns the candidate that differs only in case and separators, or else by a few typos. A longer word may have more
 * typos.
 */
export function nearMiss(found: string, candidates: Iterable<string>): string | undefined {
  if (found.length > 64) return undefined;
  const word = simplified(found);
  let allowed = [3, 6, 16].filter((length) => word.length >= length).length;
  let best: string | undefined;
  let compared = 0;
  for (const candidate of candidates) {
    if (++compared > maxCandidates) break;
    if (candidate === found || candidate.length > 64) continue;
    const distance = editDistance(word, simplified(candidate), allowed);
    if (distance > allowed) continue;
    if (distance === 0) return candidate;
    best = candidate;
    allowed = distance - 1;
  }
  return best;
}

function simplified(word: string): string {
  return word.toLowerCase().replace(/[-_. ]/g, '');
}

/**
 * Counts the insertions, deletions, changes and swaps of neighbours that turn `a` into `b`. It stops counting past
 * `maxDistance`.
 */
function editDistance(a: string, b: string, maxDistance: number): number {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const [left, right] = [a.slice(same), b.slice(same)];
  if (!left || !right) return left.length + right.length;
  if (maxDistance === 0 || Math.abs(left.length - right.length) > maxDistance) return maxDistance + 1;
  const after = (fromLeft: number, fromRight: number): number =>
    1 + editDistance(left.slice(fromLeft), right.slice(fromRight), maxDistance - 1);
  const swapped = left[0] === right[1] && left[1] === right[0];
  return Math.min(after(1, 1), after(1, 0), after(0, 1), swapped ? after(2, 2) : maxDistance + 1);
}
