const mask = '***';

/** Hides secrets in text, also where one is split between two chunks of a stream. */
export class Masker {
  /** The longest secret comes first, so that one which contains another is hidden whole. */
  #secrets: string[] = [];
  readonly #heldBack = new Map<string, string>();

  add(secret: string | undefined): void {
    const trimmed = secret?.trim();
    if (trimmed) this.#secrets = [...new Set([...this.#secrets, trimmed])].sort((a, b) => b.length - a.length);
  }

  mask(text: string): string {
    return this.#secrets.reduce((masked, secret) => masked.replaceAll(secret, mask), text);
  }

  /** Gives what can be shown of a stream so far. An end that may turn out to begin a secret is held back. */
  push(stream: string, chunk: string): string {
    const text = (this.#heldBack.get(stream) ?? '') + chunk;
    const cut = this.#safeEnd(text);
    this.#heldBack.set(stream, text.slice(cut));
    return this.mask(text.slice(0, cut));
  }

  /** Gives what was held back, now that the stream has ended. */
  flush(stream: string): string {
    const text = this.#heldBack.get(stream) ?? '';
    this.#heldBack.delete(stream);
    return this.mask(text);
  }

  #safeEnd(text: string): number {
    const maxLength = this.#secrets[0]?.length ?? 0;
    let cut = Math.max(0, text.length - maxLength + 1);
    while (
      cut < text.length &&
      !this.#secrets.some((secret) => secret.length > text.length - cut && secret.startsWith(text.slice(cut)))
    )
      cut++;
    // The cut must not fall inside a secret that is already whole.
    for (let moved = cut < text.length; moved; ) {
      const starts = this.#secrets
        .map((secret) => text.indexOf(secret, cut - secret.length + 1))
        .filter((at) => at >= 0 && at < cut);
      moved = starts.length > 0;
      cut = Math.min(cut, ...starts);
    }
    return Math.min(cut, text.length);
  }
}
