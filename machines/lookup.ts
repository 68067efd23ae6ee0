import { asText, isObject, type Json, own } from './json.ts';

/** A key reader returns the value of a whole key, or undefined if there is none. */
export type KeyReader = (key: string) => Json | undefined;

/** Only a whole path is tried as a longer key than this. Trying every prefix of a huge path would take quadratic time. */
const maxPrefixLength = 1024;

/**
 * Reads a dotted path such as `a.b.0`. The longest prefix that is a key is read, and the rest is looked up in its
 * value.
 */
export function lookUp(read: KeyReader, path: string): Json | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', Math.min(end - 1, maxPrefixLength))) {
    const value = read(path.slice(0, end));
    if (value === undefined) continue;
    return end === path.length ? value : valueAt(value, path.slice(end + 1));
  }
  return undefined;
}

/** Says whether two dotted paths are equal, or one contains the other, as `a` contains `a.b`. */
export function overlaps(one: string, other: string): boolean {
  return one === other || one.startsWith(`${other}.`) || other.startsWith(`${one}.`);
}

/** Returns the part of a value that a dotted path names. */
export function valueAt(value: Json | undefined, path: string): Json | undefined {
  if (isObject(value)) return lookUp((key) => own(value, key), path);
  if (Array.isArray(value)) return lookUp((key) => (/^\d+$/.test(key) ? value[Number(key)] : undefined), path);
  return undefined;
}

/** Says whether a value is one of the choices, compared as text. A choice of `null` matches an absent value. */
export function isOneOf(value: Json | undefined, choices: readonly Json[]): boolean {
  if (value === undefined || value === null) return choices.includes(null);
  const text = asText(value);
  return choices.some((choice) => choice !== null && asText(choice) === text);
}

/** Maps a dotted path to the value, or the list of values, that it must have. */
export type Match = Readonly<Record<string, Json>>;

export function matches(match: Match | undefined, data: Json): boolean {
  return Object.entries(match ?? {}).every(([path, wanted]) =>
    isOneOf(valueAt(data, path), Array.isArray(wanted) ? wanted : [wanted]),
  );
}
