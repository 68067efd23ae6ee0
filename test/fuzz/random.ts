/** A fast seeded generator. Each input has one of its own, so that its number alone brings it back. */
export class Random {
  #state: number;

  constructor(seed: number, index: number) {
    this.#state = Math.imul(seed, 0x2c1b3c6d) ^ Math.imul(index + 1, 0x297a2d39);
  }

  below(count: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) % count;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  /** Joins from one to `max` pieces. */
  join(pieces: readonly string[], max: number): string {
    return Array.from({ length: 1 + this.below(max) }, () => this.pick(pieces)).join('');
  }

  /** Inserts a piece, deletes a stretch or copies one, this many times. */
  mutate(text: string, pieces: readonly string[], times: number): string {
    if (times === 0) return text;
    const [at, from] = [this.below(text.length + 1), this.below(text.length + 1)];
    const deleted = this.pick([0, 0, 1, this.below(12)]);
    const inserted = this.pick(['', this.pick(pieces), this.pick(pieces), text.slice(from, from + this.below(30))]);
    return this.mutate(text.slice(0, at) + inserted + text.slice(at + deleted), pieces, times - 1);
  }

  /** Once in 2,000 times, repeats a stretch of the text up to 200 KB. A parser that is quadratic then hangs. */
  inflate(text: string): string {
    if (text === '' || this.below(2000) > 0) return text;
    const at = this.below(text.length);
    const stretch = text.slice(at, at + 1 + this.below(this.pick([2, 8, 40])));
    return text.slice(0, at) + stretch.repeat(200_000 / stretch.length) + text.slice(at);
  }
}
