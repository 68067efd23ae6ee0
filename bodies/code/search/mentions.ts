import type { CodeIndex, CodeSymbol, IndexedFile } from '../linking/code-index.ts';
import { isSymbol, Linker } from '../linking/linker.ts';
import type { Reference } from '../outline.ts';

export interface Edge extends Reference {
  file: IndexedFile;
  /** The target is absent if it is not in the index, or is not certain. */
  target: CodeSymbol | undefined;
}

/** Finds the edges of these kinds that use a name, or that reach one of its symbols under an imported alias. */
export async function findMentions(
  index: CodeIndex,
  kinds: readonly Reference['kind'][],
  name: string,
  symbols: ReadonlySet<CodeSymbol>,
): Promise<Edge[]> {
  const names = new Set([name]);
  const files = new Set([...symbols].map(({ file }) => file));
  // The loop also visits the entries that it adds to the set.
  for (const known of names) {
    for (const file of await index.filesThat('mentions', known)) {
      files.add(file);
      for (const imported of file.imports) {
        const { as, path } = imported;
        if (as === undefined || as === '*' || names.has(as) || path.at(-1) !== known) continue;
        const target = await new Linker(index).import(file, imported);
        if (isSymbol(target) && symbols.has(target)) names.add(as);
      }
    }
  }

  const edges: Edge[] = [];
  for (const file of [...files].sort((a, b) => (a.path < b.path ? -1 : 1))) {
    for (const reference of file.references) {
      const written = reference.path.at(-1) ?? '';
      if (!names.has(written) || !kinds.includes(reference.kind)) continue;
      const target = await new Linker(index).reference(file, reference);
      if (written === name || (target && symbols.has(target))) edges.push({ ...reference, file, target });
    }
  }
  return edges;
}
