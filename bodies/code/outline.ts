/** Raise it when the same text would give another outline. Each index is then made anew by its next run. */
export const outlineFormat = 1;

const typeKinds = ['class', 'interface', 'struct', 'enum', 'trait', 'type'] as const;
export type SymbolKind =
  (typeof typeKinds)[number] | 'function' | 'method' | 'constructor' | 'variable' | 'module' | 'macro';

export type EdgeKind = 'calls' | 'imports' | 'extends' | 'implements';

export const isType = (kind: string): boolean => (typeKinds as readonly string[]).includes(kind);

/** In a reference's path: a value whose type is not written down. */
export const unknownValue = '?';
/** In a reference's path: the types that the one before extends. */
export const supertypes = '^';

export interface Definition {
  kind: SymbolKind;
  name: string;
  /** With the names that enclose it in its file, joined by dots. */
  qualifiedName: string;
  line: number;
  endLine: number;
}

export interface Reference {
  kind: Exclude<EdgeKind, 'imports'>;
  /** The qualified name of what it stands in. Empty at the top of a file. */
  from: string;
  /** The names that lead to its target. A value stands there as its type: `this.save()` is `['Store', 'save']`. */
  path: string[];
  /** A macro and a function may have the same name. */
  isMacro?: true;
  line: number;
}

export interface Import {
  /** As it is written. Empty for the file itself. */
  module: string;
  /** The names that lead from the module to what is imported. */
  path: string[];
  /** The name that it gets, or `*` where each of its members keeps its own. */
  as?: string;
  /**
   * An `alias` only gives a name, and is no edge. What is `private` is not passed on to the file's importers.
   * Through `partOf` a file sees all that the other one does.
   */
  role?: 'alias' | 'private' | 'partOf';
  line: number;
}

/** All that is known of a file from its own text. */
export interface Outline {
  namespace?: string;
  definitions: Definition[];
  references: Reference[];
  imports: Import[];
}

export function qualify(scope: string, name: string): string {
  return scope === '' ? name : `${scope}.${name}`;
}

export function scopeOf(qualifiedName: string): string {
  return qualifiedName.slice(0, Math.max(qualifiedName.lastIndexOf('.'), 0));
}

export function lastName(qualifiedName: string): string {
  return qualifiedName.slice(qualifiedName.lastIndexOf('.') + 1);
}

/** The name by which an import is searched. */
export function importedName({ module, path }: Import): string {
  return path.at(-1) ?? module;
}
