import type { CodeIndex, CodeSymbol } from '../linking/code-index.ts';
import { Linker } from '../linking/linker.ts';
import { isType, lastName, qualify, scopeOf } from '../outline.ts';
import { findSymbols, type SymbolQuery } from './definitions.ts';
import { type Edge, findMentions } from './mentions.ts';

const kinds = ['extends', 'implements'] as const;

export interface Subtypes {
  /** These edges lead to the type, directly or through other types. */
  certain: Edge[];
  /** These are unlinked edges with that name, and types that have an implicit interface's methods. */
  possible: Edge[];
}

/** Finds the subtypes of a type, or the subtypes' methods that have the same name as a method. */
export async function findImplementations(index: CodeIndex, query: SymbolQuery): Promise<Subtypes> {
  const symbols = [...(await findSymbols(index, query))];
  const methods = symbols.filter(({ kind }) => kind === 'method');
  const others = symbols.filter(({ kind }) => kind !== 'method');
  if (methods.length === 0 || others.some(({ kind }) => isType(kind))) {
    return findSubtypes(index, lastName(query.name), new Set(others));
  }
  const found: Subtypes = { certain: [], possible: [] };
  for (const method of methods) {
    const owner = method.file.symbols.get(scopeOf(method.qualifiedName));
    if (!owner) continue;
    const below = await findSubtypes(index, owner.name, new Set([owner]));
    for (const list of ['certain', 'possible'] as const) {
      for (const edge of below[list]) {
        const own = await methodOf(index, edge, method.name);
        if (!own || found[list].some(({ file, from }) => file === own.file && from === own.qualifiedName)) continue;
        found[list].push({ ...edge, file: own.file, from: own.qualifiedName, line: own.line, target: method });
      }
    }
  }
  return found;
}

async function methodOf(index: CodeIndex, { file, from }: Edge, name: string): Promise<CodeSymbol | undefined> {
  const here = file.symbols.get(qualify(from, name));
  const type = file.symbols.get(from);
  if (here || !type) return here;
  const elsewhere = await new Linker(index).member(type, name);
  return elsewhere?.qualifiedName === qualify(from, name) ? elsewhere : undefined;
}

async function findSubtypes(index: CodeIndex, name: string, roots: Set<CodeSymbol>): Promise<Subtypes> {
  const possible = (await findMentions(index, kinds, name, roots)).filter(({ target }) => !target);
  for (const root of roots) possible.push(...(await withMethodsOf(index, root)));
  const certain: Edge[] = [];
  const types = new Set(roots);
  // The loop also visits the entries that it adds to the set.
  for (const type of types) {
    for (const edge of await findMentions(index, kinds, type.name, new Set([type]))) {
      if (edge.target !== type) continue;
      certain.push(edge);
      const subtype = await new Linker(index).type(edge.file, edge.from);
      if (subtype) types.add(subtype);
    }
  }
  return { certain, possible };
}

/** Only the names of methods are compared. A type must have them all, and define at least one itself. */
async function withMethodsOf(index: CodeIndex, target: CodeSymbol): Promise<Edge[]> {
  if (target.kind !== 'interface' || !target.file.language.implicitInterfaces) return [];
  const parts = new Set([target]);
  for (const part of parts) for (const next of await new Linker(index).supertypes(part)) parts.add(next);
  const wanted = [...parts].flatMap(({ file, qualifiedName }) =>
    file.definitions.filter((each) => scopeOf(each.qualifiedName) === qualifiedName).map(({ name }) => name),
  );
  const candidates = new Set<CodeSymbol>();
  for (const name of wanted) {
    for (const { file, qualifiedName } of await findSymbols(index, { name })) {
      const type =
        file.language === target.file.language && (await new Linker(index).type(file, scopeOf(qualifiedName)));
      if (type && type.kind !== 'interface') candidates.add(type);
    }
  }
  const edges: Edge[] = [];
  for (const type of candidates) {
    const members = [];
    for (const name of wanted) members.push(await new Linker(index).member(type, name));
    const { file, qualifiedName: from, line } = type;
    if (members.every(Boolean)) edges.push({ kind: 'implements', file, from, line, path: [target.name], target });
  }
  return edges;
}
