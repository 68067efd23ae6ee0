import type { Orm } from '../../plugin-api.ts';
import { languageOf } from '../languages/index.ts';
import type { Language } from '../languages/language.ts';
import type { Definition, Outline } from '../outline.ts';
import { type IndexRow, listFileHeads, pathsWith, readOutlines } from '../queries.ts';
import { Layout } from './layout.ts';

export interface IndexedFile extends Outline {
  path: string;
  language: Language;
  /** The symbols are keyed by qualified name. Overloads share a name, and the first stands for them all. */
  symbols: Map<string, CodeSymbol>;
}

export interface CodeSymbol extends Definition {
  file: IndexedFile;
}

/** Reads a stored index during one search. Each file is read once, so symbols can be compared by identity. */
export class CodeIndex {
  readonly layout: Layout;
  readonly #orm: Orm;
  readonly #row: IndexRow;
  readonly #files = new Map<string, IndexedFile>();
  readonly #paths = new Map<string, string[]>();

  static async open(orm: Orm, row: IndexRow): Promise<CodeIndex> {
    return new CodeIndex(orm, row, new Layout(await listFileHeads(orm, row), row.manifests));
  }

  private constructor(orm: Orm, row: IndexRow, layout: Layout) {
    this.#orm = orm;
    this.#row = row;
    this.layout = layout;
  }

  /** Returns those of the files that are in the index. */
  async files(paths: readonly string[]): Promise<IndexedFile[]> {
    const unread = paths.filter((path) => !this.#files.has(path));
    for (const { path, outline } of await readOutlines(this.#orm, this.#row, unread)) {
      const file: IndexedFile = { ...JSON.parse(outline), path, language: languageOf(path), symbols: new Map() };
      for (const each of file.definitions.toReversed()) file.symbols.set(each.qualifiedName, { ...each, file });
      this.#files.set(path, file);
    }
    return paths.flatMap((path) => this.#files.get(path) ?? []);
  }

  /** Returns the files that define this name, or have an edge to it, in the order of their paths. */
  async filesThat(column: 'defines' | 'mentions', name: string, among?: readonly string[]): Promise<IndexedFile[]> {
    const key = `${column} ${name}`;
    const paths = this.#paths.get(key) ?? (await pathsWith(this.#orm, this.#row, column, name));
    this.#paths.set(key, paths);
    return this.files(among ? paths.filter((path) => among.includes(path)) : paths);
  }
}
