import { roughSizeInMemory } from '../../machines/json.ts';
import type { TemplateVersion } from '../core/template-version.ts';

const maxVersions = 200;
const maxTotalBytes = 128 * 2 ** 20;
/** A step's states in XState's machine take about this much memory. */
const bytesPerStep = 15_000;

/** Keeps the template versions that were used last, up to a total size. */
export class VersionCache {
  /** The least recently used version comes first. One that is still loading has no size yet. */
  readonly #recent = new Map<string, { version: Promise<TemplateVersion>; bytes: number }>();
  /** A version that has left `#recent` is found here for as long as a run holds it, so that it is not in memory twice. */
  readonly #inUse = new Map<string, WeakRef<TemplateVersion>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (!this.#inUse.get(key)?.deref()) this.#inUse.delete(key);
  });
  #bytes = 0;

  get(key: string, load: () => Promise<TemplateVersion>): Promise<TemplateVersion> {
    const known = this.#recent.get(key);
    this.#recent.delete(key);
    const entry = known ?? { version: this.#find(key, load), bytes: 0 };
    this.#recent.set(key, entry);
    if (known) return entry.version;
    entry.version.then(
      (version) => {
        if (this.#recent.get(key) !== entry) return;
        entry.bytes = sizeOf(version);
        this.#bytes += entry.bytes;
        this.#prune();
      },
      () => this.#recent.get(key) === entry && this.#recent.delete(key),
    );
    return entry.version;
  }

  async #find(key: string, load: () => Promise<TemplateVersion>): Promise<TemplateVersion> {
    const held = this.#inUse.get(key)?.deref();
    if (held) return held;
    const version = await load();
    this.#inUse.set(key, new WeakRef(version));
    this.#collected.register(version, key);
    return version;
  }

  #prune(): void {
    for (const [key, { bytes }] of this.#recent) {
      if (this.#recent.size === 1 || (this.#recent.size <= maxVersions && this.#bytes <= maxTotalBytes)) return;
      this.#recent.delete(key);
      this.#bytes -= bytes;
    }
  }
}

/** The chart repeats much of the definition, and a text may take two bytes for a character. */
function sizeOf({ definition, scopes }: TemplateVersion): number {
  const steps = scopes.reduce((count, { all }) => count + all.length, 0);
  return steps * bytesPerStep + 3 * roughSizeInMemory(definition);
}
