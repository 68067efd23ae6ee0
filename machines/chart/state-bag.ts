import type { Json, JsonObject } from '../json.ts';
import type { Reducer } from '../template/model.ts';
import { ReducerError, reduce } from './reducers.ts';
import { StateValue } from './state-value.ts';

/** A key that has been removed has the value `null` here. */
type Entries = ReadonlyMap<string, StateValue | null>;

const maxRecent = 24;

/**
 * A state bag holds a run's state. It is an immutable map, and a write is cheap however much the map holds. A write
 * copies only a small map of recent entries, which is merged into the base map when it is full.
 */
export class StateBag {
  static readonly empty = new StateBag(new Map(), new Map(), 0);

  /** This is the approximate size of the state as JSON. */
  readonly bytes: number;
  readonly #base: Entries;
  readonly #recent: Entries;
  #plain: JsonObject | undefined;

  private constructor(base: Entries, recent: Entries, bytes: number) {
    this.#base = base;
    this.#recent = recent;
    this.bytes = bytes;
  }

  static from(state: JsonObject): StateBag {
    const entries = new Map(Object.entries(state).map(([key, value]) => [key, entryOf(value)]));
    const bytes = [...entries].reduce((sum, [key, entry]) => sum + bytesOf(key, entry), 0);
    return new StateBag(entries, new Map(), bytes);
  }

  get(key: string): Json | undefined {
    return this.#entry(key)?.read();
  }

  /** Setting `undefined` removes the key. */
  set(key: string, value: Json | undefined): StateBag {
    return this.with(key, entryOf(value));
  }

  /** Combines a value with what the key holds. Throws if the reducer refuses it. */
  reduce(reducer: Reducer, key: string, value: Json): StateBag {
    const present = this.#entry(key);
    return this.with(key, present?.reduce(reducer, key, value) ?? entryOf(reduce(reducer, key, undefined, value)));
  }

  /** Works like `reduce`, but returns this same bag if the value does not fit. */
  reduceIfFits(reducer: Reducer, key: string, value: Json): StateBag {
    try {
      return this.reduce(reducer, key, value);
    } catch (error) {
      if (error instanceof ReducerError) return this;
      throw error;
    }
  }

  /** Returns this state with every key of the other set on top. No value is read or measured again. */
  overlaidWith(other: StateBag): StateBag {
    let state: StateBag = this;
    for (const [key, entry] of other.#all()) if (entry) state = state.with(key, entry);
    return state;
  }

  /** Returns the state as a frozen object. */
  toJSON(): JsonObject {
    if (this.#plain) return this.#plain;
    const members: [string, Json][] = [];
    for (const [key, entry] of this.#all()) if (entry) members.push([key, entry.read()]);
    this.#plain = Object.freeze(Object.fromEntries(members));
    return this.#plain;
  }

  private with(key: string, entry: StateValue | null): StateBag {
    const bytes = this.bytes - bytesOf(key, this.#entry(key)) + bytesOf(key, entry);
    const full = this.#recent.size >= maxRecent;
    const recent = new Map(full ? undefined : this.#recent).set(key, entry);
    return new StateBag(full ? this.#all() : this.#base, recent, bytes);
  }

  #entry(key: string): StateValue | null {
    return (this.#recent.has(key) ? this.#recent : this.#base).get(key) ?? null;
  }

  #all(): Entries {
    const all = new Map(this.#base);
    for (const [key, entry] of this.#recent) all.set(key, entry);
    return all;
  }
}

function entryOf(value: Json | undefined): StateValue | null {
  return value === undefined ? null : StateValue.of(value);
}

function bytesOf(key: string, entry: StateValue | null): number {
  return entry ? key.length + entry.bytes + 4 : 0;
}
