import type { Language } from '../languages/language.ts';

const identifier = /^[\p{ID_Start}_$#][\p{ID_Continue}$#]*$/u;
/** A longer text is an expression, and a longer name would not fit the database's index. */
const maxLength = 200;

/** The names in `a.b`, `a::b<T>` or `&mut a`. Any other expression has none. */
export function namesIn(text: string, language: Language): string[] | undefined {
  if (text.length > maxLength) return undefined;
  if (identifier.test(text)) return [text];
  const bare = text.replace(/^(?:[*&?\s]|'\w+|(?:mut|dyn|impl)\s)+/, '').replace(/(?:::)?<.*>/s, '');
  const names = language.split?.(bare);
  if (names) return names;
  const parts = bare.split(/\s*(?:[?!]?\.|::|\??->)\s*/);
  return parts.every((part) => identifier.test(part)) ? parts : undefined;
}

/** The same for a type, whose arguments Go and Python put in square brackets. `T[]` is not `T`. */
export function typeNamesIn(text: string, language: Language): string[] | undefined {
  return namesIn(text.replace(/(?<=\w)\[.+\]$/s, ''), language);
}
