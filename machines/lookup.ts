import { asText, isObject, type Json, own } from './json.ts';

/** Gives the value of a whole key, or undefined when there is none. */
export type KeyReader = (key: string) => Json | undefined;

/** Reads `a.b.0`: a key with that whole name if there is one, else the longest key that the rest reaches into. */
export function lookUp(read: KeyReader, path: string): Json | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1)) {
    const value = read(path.slice(0, end));
    if (value === undefined) continue;
    return end === path.length ? value : valueAt(value, path.slice(end + 1));
  }
  return undefined;
}

/** Whether reading one of these paths can give what is stored under the other: `a` and `a.b` overlap. */
export function overlaps(one: string, other: string): boolean {
  return one === other || one.startsWith(`${other}.`) || other.startsWith(`${one}.`);
}

/** Reaches into a value by a dotted path. */
export function valueAt(value: Json | undefined, path: string): Json | undefined {
  if (isObject(value)) return lookUp((key) => own(value, key), path);
  if (Array.isArray(value)) return lookUp((key) => (/^\d+$/.test(key) ? value[Number(key)] : undefined), path);
  return undefined;
}

/** Whether a value is one of the choices, compared as text. Among the choices `null` stands for absent. */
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
