import type { Language } from '../languages/language.ts';

const identifier = /^[\p{ID_Start}_$#][\p{ID_Continue}$#]*$/u;
/** Longer text is taken for an expression. A name that long would not fit the database's index either. */
const maxLength = 200;

/** Returns the names in `a.b`, `a::b<T>` or `&mut a`. Any other expression has none. */
export function namesIn(text: string, language: Language): string[] | undefined {
  if (text.length > maxLength) return undefined;
  if (identifier.test(text)) return [text];
  const bare = text.replace(/^(?:[*&?\s]|'\w+|(?:mut|dyn|impl)\s)+/, '').replace(/(?:::)?<.*>/s, '');
  const names = language.split?.(bare);
  if (names) return names;
  const parts = bare.split(/\s*(?:[?!]?\.|::|\??->)\s*/);
  return parts.every((part) => identifier.test(part)) ? parts : undefined;
}

/** Returns the names in a type, whose arguments Go and Python put in square brackets. `T[]` does not name `T`. */
export function typeNamesIn(text: string, language: Language): string[] | undefined {
  return namesIn(text.replace(/(?<=\w)\[.+\]$/s, ''), language);
}
