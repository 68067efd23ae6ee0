import { byteSize, deepFreeze, isObject, type Json, type JsonObject, sizeInMemory } from '../json.ts';
import type { Reducer } from '../template/model.ts';
import { asList, reduce } from './reducers.ts';

/** The size of `[]` and of `{}`. */
const emptyBytes = sizeInMemory([]);

/**
 * The value of one key of a run's state, with its size. Adding to a list or a map costs only what is added: the result
 * points to the earlier value, and the two are joined when the result is first read.
 */
export class StateValue {
  /** This is the value's `sizeInMemory`. */
  readonly bytes: number;
  readonly #kind: 'list' | 'map' | 'other';
  /** While there is an earlier value, this holds only what was added to that. */
  #part: Json;
  #earlier: StateValue | undefined;
  /** The sizes of a map's members, by key. Each merge hands them on to its result, which spares a copy. */
  #memberBytes: Map<string, number> | undefined;

  private constructor(part: Json, bytes: number, earlier?: StateValue) {
    this.bytes = bytes;
    this.#kind = Array.isArray(part) ? 'list' : isObject(part) ? 'map' : 'other';
    this.#part = deepFreeze(part);
    this.#earlier = earlier;
  }

  static of(value: Json): StateValue {
    return new StateValue(value, sizeInMemory(value));
  }

  /** Returns the value, frozen. */
  read(): Json {
    if (!this.#earlier) return this.#part;
    const parts: Json[] = [];
    for (let each: StateValue | undefined = this; each; each = each.#earlier) parts.push(each.#part);
    parts.reverse();
    this.#part = Object.freeze(
      this.#kind === 'list' ? parts.flat() : Object.fromEntries((parts as JsonObject[]).flatMap(Object.entries)),
    );
    this.#earlier = undefined;
    return this.#part;
  }

  /** Gives what `reduce` gives for this value, and throws where that does. */
  reduce(reducer: Reducer, key: string, value: Json): StateValue {
    if (reducer === 'override') return StateValue.of(value);
    if (this.#kind === 'list' && (reducer === 'append' || reducer === 'mergeLists')) return this.#append(asList(value));
    if (this.#kind === 'map' && reducer === 'mergeMaps' && isObject(value)) return this.#merge(value);
    return StateValue.of(reduce(reducer, key, this.read(), value));
  }

  #append(items: readonly Json[]): StateValue {
    if (items.length === 0) return this;
    const comma = this.bytes > emptyBytes ? 1 : 0;
    return new StateValue(items, this.bytes + comma + sizeInMemory(items) - emptyBytes, this);
  }

  #merge(members: JsonObject): StateValue {
    const sizes = this.#memberBytes ?? new Map(sizesOf(this.read() as JsonObject));
    this.#memberBytes = undefined;
    let { bytes } = this;
    for (const [key, size] of sizesOf(members)) {
      const comma = sizes.size > 0 && !sizes.has(key) ? 1 : 0;
      bytes += comma + size - (sizes.get(key) ?? 0);
      sizes.set(key, size);
    }
    const merged = new StateValue(members, bytes, this);
    merged.#memberBytes = sizes;
    return merged;
  }
}

/** Measures each member as `"key":value`. */
function sizesOf(members: JsonObject): [key: string, bytes: number][] {
  return Object.entries(members).map(([key, value]) => [key, byteSize(key) + 1 + sizeInMemory(value)]);
}
