import { posix } from 'node:path';
import type { CodeIndex, CodeSymbol, IndexedFile } from '../linking/code-index.ts';
import { isSymbol, Linker, type Target } from '../linking/linker.ts';
import { type Definition, type EdgeKind, supertypes } from '../outline.ts';
import type { Edge } from './mentions.ts';

/** Agents are shown an edge in this form. */
export interface EdgeView {
  kind: EdgeKind;
  from?: string;
  line: number;
  to: string;
  target?: { file: string; symbol?: string; line?: number } | { folder: string };
}

export function viewSymbol({ file, ...definition }: CodeSymbol): Omit<Definition, 'name'> & { file: string } {
  const { kind, qualifiedName, line, endLine } = definition;
  return { kind, qualifiedName, file: file.path, line, endLine };
}

export function viewEdge({ kind, from, line, path, target }: Edge): EdgeView {
  const to = path.map((name) => (name === supertypes ? 'super' : name)).join('.');
  return { kind, from: from || undefined, line, to, target: target && viewTarget(target) };
}

/** Returns a file's edges that start in these lines, each with its link. */
export async function edgesIn(index: CodeIndex, file: IndexedFile, first: number, last: number): Promise<EdgeView[]> {
  const within = ({ line }: { line: number }): boolean => line >= first && line <= last;
  const edges: EdgeView[] = [];
  for (const imported of file.imports.filter(within)) {
    const { module, path, line, role } = imported;
    if (role === 'alias') continue;
    const target = await new Linker(index).import(file, imported);
    const to = path.length > 0 ? `${path.join('.')} of ${module}` : module;
    edges.push({ kind: 'imports', line, to, target: target && viewTarget(target) });
  }
  for (const reference of file.references.filter(within)) {
    edges.push(viewEdge({ ...reference, file, target: await new Linker(index).reference(file, reference) }));
  }
  return edges.sort((a, b) => a.line - b.line);
}

function viewTarget(target: Target): EdgeView['target'] {
  if (isSymbol(target)) return { file: target.file.path, symbol: target.qualifiedName, line: target.line };
  const [file = '', second] = target.paths;
  return second === undefined ? { file } : { folder: posix.dirname(file) };
}
