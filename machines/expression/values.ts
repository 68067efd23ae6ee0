import type { CelValue } from '@bufbuild/cel';
import { isObject, type Json } from '../json.ts';
import { describe } from '../template/wording.ts';
import { library } from './library.ts';

/** A run's values are frozen, so each is converted once, however many items and rounds read it. */
const converted = new WeakMap<object, CelValue>();

/** Converts JSON for the library, whose own conversion misreads keys called `constructor` and `$typeName`. */
export function toCel(value: Json): CelValue {
  if (typeof value !== 'object' || value === null) return value;
  const known = converted.get(value);
  if (known) return known;
  const { celList, celMap } = library();
  const result = isObject(value)
    ? celMap(new Map(Object.entries(value).map(([key, member]) => [key, toCel(member)])))
    : celList(value.map(toCel));
  if (Object.isFrozen(value)) converted.set(value, result);
  return result;
}

/** Returns the name of a value's type. All numbers have one type here, since they mix. */
export function typeOf(value: CelValue): string {
  const { name } = library().celType(value);
  return ['int', 'uint', 'double'].includes(name) ? 'number' : name;
}

export function describeValue(value: CelValue): string {
  if (typeof value === 'bigint') return describe(Number(value));
  if (typeof value !== 'object' || value === null) return describe(value);
  return typeOf(value) === 'map' ? 'an object' : `a ${typeOf(value)}`;
}
