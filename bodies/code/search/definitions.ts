import type { CodeIndex, CodeSymbol } from '../linking/code-index.ts';
import { lastName } from '../outline.ts';

export interface SymbolQuery {
  /** A name, or the end of a qualified one. */
  name: string;
  /** The path of the file that defines it. */
  file?: string | undefined;
}

/** Finds the definitions, with each overload listed separately. */
export async function findDefinitions(index: CodeIndex, { name, file }: SymbolQuery): Promise<CodeSymbol[]> {
  const files = await index.filesThat('defines', lastName(name), file === undefined ? undefined : [file]);
  return files.flatMap((file) =>
    file.definitions
      .filter(({ qualifiedName }) => `.${qualifiedName}`.endsWith(`.${name}`))
      .map((each) => ({ ...each, file })),
  );
}

/** Finds the symbols that edges are linked to. All overloads share one symbol. */
export async function findSymbols(index: CodeIndex, query: SymbolQuery): Promise<Set<CodeSymbol>> {
  const definitions = await findDefinitions(index, query);
  return new Set(definitions.flatMap(({ file, qualifiedName }) => file.symbols.get(qualifiedName) ?? []));
}
