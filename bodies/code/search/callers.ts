import type { CodeIndex, CodeSymbol } from '../linking/code-index.ts';
import { Linker } from '../linking/linker.ts';
import { lastName, qualify, scopeOf } from '../outline.ts';
import { findSymbols, type SymbolQuery } from './definitions.ts';
import { type Edge, findMentions } from './mentions.ts';

/** A call is `possible` if it has that name and no link, or if it calls a method that this one may override. */
export async function findCallers(
  index: CodeIndex,
  query: SymbolQuery,
): Promise<{ certain: Edge[]; possible: Edge[] }> {
  const symbols = await findSymbols(index, query);
  const overridden = new Set<CodeSymbol | undefined>();
  for (const symbol of symbols) for (const method of await overriddenBy(index, symbol)) overridden.add(method);
  const mayBeImplicit = [...symbols].some(({ kind, file }) => kind === 'method' && file.language.implicitInterfaces);

  const certain: Edge[] = [];
  const possible: Edge[] = [];
  for (const edge of await findMentions(index, ['calls'], lastName(query.name), symbols)) {
    const { target } = edge;
    if (target && symbols.has(target)) certain.push(edge);
    else if (!target || overridden.has(target) || (mayBeImplicit && isOfInterface(target))) possible.push(edge);
  }
  return { certain, possible };
}

function isOfInterface({ file, qualifiedName }: CodeSymbol): boolean {
  return file.symbols.get(scopeOf(qualifiedName))?.kind === 'interface';
}

async function overriddenBy(index: CodeIndex, { kind, name, qualifiedName, file }: CodeSymbol): Promise<CodeSymbol[]> {
  if (kind !== 'method') return [];
  const linker = new Linker(index);
  // Where methods are added to another file's type, that type's supertypes may be named here too.
  const here = { kind, name, qualifiedName: scopeOf(qualifiedName), line: 0, endLine: 0, file };
  const above = new Set(await linker.supertypes(here));
  for (const type of above) for (const next of await linker.supertypes(type)) above.add(next);
  return [...above].flatMap((type) => type.file.symbols.get(qualify(type.qualifiedName, name)) ?? []);
}
