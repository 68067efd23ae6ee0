import { root } from '../navigation/address.ts';

/** A JSON value that this tab keeps through a reload. Where the browser has no room for it, it lasts until the reload. */
export class TabStorage<Value> {
  readonly #name: string;
  readonly #unstored = new Map<string, Value>();

  constructor(name: string) {
    this.#name = name;
  }

  get(key: string): Value | undefined {
    return this.#unstored.get(key) ?? JSON.parse(sessionStorage.getItem(this.#itemName(key)) ?? 'null') ?? undefined;
  }

  set(key: string, value: Value): void {
    this.delete(key);
    try {
      sessionStorage.setItem(this.#itemName(key), JSON.stringify(value));
    } catch {
      this.#unstored.set(key, value);
    }
  }

  delete(key: string): void {
    this.#unstored.delete(key);
    sessionStorage.removeItem(this.#itemName(key));
  }

  #itemName(key: string): string {
    return `runchart:${root}:${this.#name}:${key}`;
  }
}
