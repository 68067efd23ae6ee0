// This file finds values that make a `runWhen` hold, and values that do not.
import { asNumber, isObject, type Json, type JsonObject, own } from '../json.ts';
import { isOneOf, lookUp } from '../lookup.ts';
import type { RunWhen } from '../template/model.ts';

/** Returns the key of `values` that a dotted path reads from. */
export function rootOf(values: JsonObject, path: string): string | undefined {
  const roots = Object.keys(values).filter((key) => path === key || path.startsWith(`${key}.`));
  return roots.sort((a, b) => b.length - a.length)[0];
}

export function read(values: JsonObject, path: string): Json | undefined {
  return lookUp((key) => own(values, key), path);
}

/** Returns a copy in which the path has this value. An undefined value removes the path. */
export function withValue(values: JsonObject, path: string, value: Json | undefined): JsonObject {
  const key = rootOf(values, path) ?? path.split('.')[0] ?? path;
  const placed = key === path ? value : within(own(values, key), path.slice(key.length + 1), value);
  const entries = Object.entries({ ...values, [key]: placed });
  return Object.fromEntries(entries.flatMap(([name, each]) => (each === undefined ? [] : [[name, each]])));
}

function within(holder: Json | undefined, path: string, value: Json | undefined): Json | undefined {
  if (isObject(holder)) return withValue(holder, path, value);
  if (!Array.isArray(holder) || !/^\d+(\.|$)/.test(path))
    return value === undefined ? holder : withValue({}, path, value);
  return Object.values(withValue(Object.fromEntries(holder.entries()), path, value));
}

/** Returns a 1 or a 0 for each condition on this path, which says whether the condition holds for the value. */
export function conditionResults(conditions: readonly RunWhen[], path: string, value: Json | undefined): string {
  return conditions.flatMap((each) => (each.key === path ? Number(isOneOf(value, each.in)) : [])).join('');
}

/**
 * Returns versions of `base` that together make each condition both true and false, as far as `accepts` allows. In the
 * first, as many conditions as possible hold. `hints` is searched for candidate values, such as a schema's `enum`.
 */
export function variantsOf(
  base: JsonObject,
  conditions: readonly RunWhen[],
  hints: Json | undefined,
  accepts: (values: JsonObject) => boolean,
): JsonObject[] {
  const paths = [...new Set(conditions.map(({ key }) => key))];
  const choicesAt = (values: JsonObject, path: string): JsonObject[] => {
    const listed = conditions.flatMap((each) => (each.key === path ? each.in : []));
    const pool = [
      read(values, path),
      ...listed,
      ...listed.map(asNumber),
      ...namedIn(hints),
      true,
      false,
      0,
      1,
      'other',
    ];
    const byResults = new Map<string, JsonObject>();
    for (const value of [...pool, undefined]) {
      const results = conditionResults(conditions, path, value);
      const choice = byResults.has(results) ? undefined : withValue(values, path, value);
      if (choice && accepts(choice)) byResults.set(results, choice);
    }
    const holding = (results: string): number => results.replaceAll('0', '').length;
    return [...byResults].sort(([a], [b]) => holding(b) - holding(a)).map(([, choice]) => choice);
  };
  const mostHolding = paths.reduce((values, path) => choicesAt(values, path)[0] ?? values, base);
  const fewestHolding = paths.reduce((values, path) => choicesAt(values, path).at(-1) ?? values, base);
  const all = [mostHolding, fewestHolding, ...paths.flatMap((path) => choicesAt(mostHolding, path))];
  return [...new Map(all.map((values) => [JSON.stringify(values), values])).values()];
}

function namedIn(hints: Json | undefined): Json[] {
  if (typeof hints !== 'object' || hints === null) return [];
  return Object.entries(hints).flatMap(([key, value]) =>
    ['enum', 'const', 'options', 'minimum', 'maximum'].includes(key) ? value : namedIn(value),
  );
}
