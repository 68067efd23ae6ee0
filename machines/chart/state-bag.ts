import { deepFreeze, type Json, type JsonObject, sizeInMemory } from '../json.ts';

interface Entry {
  value: Json | undefined;
  bytes: number;
}

const maxRecent = 24;

/**
 * A state bag holds a run's state. It is an immutable map, and a write is cheap however much the map holds. A write
 * copies only a small map of recent entries, which is merged into the base map when it is full.
 */
export class StateBag {
  static readonly empty = new StateBag(new Map(), new Map(), 0);

  /** This is the approximate size of the state as JSON. */
  readonly bytes: number;
  readonly #base: ReadonlyMap<string, Entry>;
  readonly #recent: ReadonlyMap<string, Entry>;
  #plain: JsonObject | undefined;

  private constructor(base: ReadonlyMap<string, Entry>, recent: ReadonlyMap<string, Entry>, bytes: number) {
    this.#base = base;
    this.#recent = recent;
    this.bytes = bytes;
  }

  static from(state: JsonObject): StateBag {
    const entries = new Map(Object.entries(state).map(([key, value]) => [key, entryOf(key, value)]));
    const bytes = [...entries.values()].reduce((sum, entry) => sum + entry.bytes, 0);
    return new StateBag(entries, new Map(), bytes);
  }

  get(key: string): Json | undefined {
    return this.#entry(key)?.value;
  }

  /** Setting `undefined` removes the key. */
  set(key: string, value: Json | undefined): StateBag {
    const entry = entryOf(key, value);
    const bytes = this.bytes - (this.#entry(key)?.bytes ?? 0) + entry.bytes;
    const full = this.#recent.size >= maxRecent;
    const recent = new Map(full ? undefined : this.#recent).set(key, entry);
    return new StateBag(full ? this.#all() : this.#base, recent, bytes);
  }

  /** Returns the state as a frozen object. */
  toJSON(): JsonObject {
    this.#plain ??= Object.freeze(
      Object.fromEntries([...this.#all()].flatMap(([key, { value }]) => (value === undefined ? [] : [[key, value]]))),
    );
    return this.#plain;
  }

  #entry(key: string): Entry | undefined {
    return this.#recent.get(key) ?? this.#base.get(key);
  }

  #all(): Map<string, Entry> {
    const all = new Map(this.#base);
    for (const [key, entry] of this.#recent) all.set(key, entry);
    return all;
  }
}

function entryOf(key: string, value: Json | undefined): Entry {
  return value === undefined
    ? { value, bytes: 0 }
    : { value: deepFreeze(value), bytes: key.length + sizeInMemory(value) + 4 };
}
