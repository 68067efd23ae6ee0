/** With the sentence before it, a tail of this size makes an error of at most 8 KiB. */
export const maxTailBytes = 8000;
const defaultLength = 2000;

/**
 * Keeps the end of a stream for an error message. It never cuts through a secret, because only whole secrets are
 * masked.
 */
export class OutputTail {
  readonly #secrets: readonly string[];
  readonly #keptLength: number;
  #kept = '';

  constructor(secrets: readonly string[]) {
    this.#secrets = secrets.filter(Boolean);
    this.#keptLength = maxTailBytes + Math.max(1, ...secrets.map((secret) => secret.length));
  }

  add(text: string): void {
    this.#kept = (this.#kept + text).slice(-this.#keptLength);
  }

  /** Returns the last `maxBytes` of the stream, or else its last 2,000 characters. */
  text(maxBytes?: number): string {
    const length = maxBytes ? Buffer.from(this.#kept).subarray(-maxBytes).toString().length : defaultLength;
    let start = Math.max(0, this.#kept.length - length);
    while (this.#splitsSecretOrCharacter(start)) start += 1;
    const shown = this.#kept.slice(start);
    // Trimming could also cut a secret, such as a key file that ends in a line break.
    const trimmed = this.#secrets.every((secret) => secret === secret.trim()) ? shown.trim() : shown;
    return start > 0 ? `…${trimmed}` : trimmed;
  }

  #splitsSecretOrCharacter(position: number): boolean {
    if (position === 0) return false;
    const splitsCharacter = (this.#kept.codePointAt(position - 1) ?? 0) > 0xffff;
    return (
      splitsCharacter ||
      this.#secrets.some((secret) => {
        const found = this.#kept.lastIndexOf(secret, position - 1);
        return found >= 0 && found + secret.length > position;
      })
    );
  }
}
