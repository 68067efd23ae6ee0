import { nameClash } from '../machines/name-clash.ts';

/** A map of one kind of thing that plugins declare, such as bodies. It refuses a name that has been declared before. */
export class OwnedNames<Value> extends Map<string, Value> {
  readonly #kind: string;
  readonly #owners = new Map<string, string | undefined>();

  constructor(kind: string) {
    super();
    this.#kind = kind;
  }

  /** Keeps these names for the engine, without giving them values. */
  reserve(names: readonly string[]): void {
    for (const name of names) this.#owners.set(name, undefined);
  }

  override clear(): void {
    super.clear();
    this.#owners.clear();
  }

  /** `owner` is a plugin's name, or undefined for the engine itself. */
  add(owner: string | undefined, declared: Record<string, Value> = {}): void {
    for (const [name, value] of Object.entries(declared)) {
      if (this.#owners.has(name)) throw nameClash(this.#kind, name, this.#owners.get(name), owner);
      this.#owners.set(name, owner);
      this.set(name, value);
    }
  }
}
