import { RunchartError } from './errors.ts';
import { type Limits, overLimit } from './limits.ts';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads an own property. Use it for a key that a user wrote, which may be `constructor` or `__proto__`. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/**
 * Converts a value to the text that placeholders and comparisons use. Lists and objects become JSON, and `null` is
 * empty.
 */
export function asText(value: Json | undefined): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** Returns the number that a value is, or spells in decimal. Anything else gives undefined. */
export function asNumber(value: Json | undefined): number | undefined {
  const spelt = typeof value === 'string' && /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(value.trim());
  const number = spelt ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** Returns the size of a value as UTF-8 JSON. */
export function byteSize(value: Json): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** A list or an object takes several words of memory, however short its text is. */
const bytesPerContainer = 24;
const bytesPerScalar = 8;

/** Estimates what a value costs to hold: its size as JSON, and a fixed amount more for each list and object in it. */
export function sizeInMemory(value: Json): number {
  return byteSize(value) + bytesPerContainer * countContainers(value);
}

function countContainers(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 1;
  for (const member of Array.isArray(value) ? value : Object.values(value)) count += countContainers(member);
  return count;
}

/** Estimates `sizeInMemory` from the lengths of a value's texts, which is several times quicker than serialising it. */
export function roughSizeInMemory(value: unknown): number {
  if (typeof value === 'string') return bytesPerScalar + value.length;
  if (typeof value !== 'object' || value === null) return bytesPerScalar;
  let bytes = bytesPerContainer;
  if (Array.isArray(value)) for (const item of value) bytes += roughSizeInMemory(item);
  else for (const key in value) bytes += key.length + roughSizeInMemory((value as JsonObject)[key]);
  return bytes;
}

export function tooManyValues(name: string, limits: Limits): RunchartError {
  return new RunchartError('limit', overLimit(`The number of values in ${name}`, 'values', limits));
}

/**
 * Returns a frozen copy of a value that comes from outside, or throws an error that says which part is not JSON. As in
 * `JSON.stringify`, an undefined property is left out. `wrappers` is the number of outer levels that do not count as
 * nesting.
 */
export function toJson(value: unknown, name: string, limits: Limits, wrappers = 0): Json {
  const path: (string | number)[] = [];
  const ancestors: object[] = [];
  let count = 0;
  const refuse = (found: string): never => {
    throw new RunchartError('invalid-input', `${[name, ...path].join('.')} is ${found}, which is not JSON`);
  };
  const member = (key: string | number, item: unknown): Json => {
    path.push(key);
    const copied = copy(item);
    path.pop();
    return copied;
  };
  const copyObject = (item: object): JsonObject => {
    const copied: Record<string, Json> = {};
    for (const key of Object.keys(item)) {
      const entry: unknown = Reflect.get(item, key);
      if (entry === undefined) continue;
      // Assigning to a key that objects inherit, such as `__proto__`, might not make a property.
      if (key in copied) Object.defineProperty(copied, key, { value: member(key, entry), enumerable: true });
      else copied[key] = member(key, entry);
    }
    return copied;
  };
  const copy = (item: unknown): Json => {
    if (++count > limits.values) throw tooManyValues(name, limits);
    if (item === null || typeof item === 'string' || typeof item === 'boolean') return item;
    // Adding zero turns -0 into the 0 that it would be after a restart.
    if (typeof item === 'number') return Number.isFinite(item) ? item + 0 : refuse(String(item));
    if (typeof item === 'bigint') return refuse('a BigInt');
    if (typeof item !== 'object') return refuse(item === undefined ? 'undefined' : `a ${typeof item}`);
    if (ancestors.includes(item)) return refuse('a cycle');
    if (ancestors.length >= limits.nesting + wrappers) {
      throw new RunchartError('limit', overLimit(`The nesting of ${[name, path[0]].join('.')}`, 'nesting', limits));
    }
    const prototype = Object.getPrototypeOf(item);
    if (!Array.isArray(item) && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      return refuse(`a ${prototype.constructor?.name || 'class instance'}`);
    }
    ancestors.push(item);
    const copied = Array.isArray(item) ? Array.from(item, (entry, index) => member(index, entry)) : copyObject(item);
    ancestors.pop();
    return Object.freeze(copied);
  };
  return copy(value);
}

export function deepFreeze<T extends Json>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const item of Object.values(value)) deepFreeze(item);
  return Object.freeze(value);
}

/** Returns a deep copy that can be changed. Unlike `structuredClone`, it shares strings, so long ones cost nothing. */
export function thaw<T extends Json>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(thaw) as Json as T;
  const copy: Record<string, Json> = { ...(value as JsonObject) };
  for (const key of Object.keys(copy)) copy[key] = thaw(copy[key] as Json);
  return copy as T;
}

/** Lists the strings in a value, at any depth. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isObject(value) ? Object.values<Json>(value).flatMap(stringsIn) : [];
}
