/** Raise this when the same text would give a different outline. The next run then rebuilds each index. */
export const outlineFormat = 1;

const typeKinds = ['class', 'interface', 'struct', 'enum', 'trait', 'type'] as const;
export type SymbolKind =
  (typeof typeKinds)[number] | 'function' | 'method' | 'constructor' | 'variable' | 'module' | 'macro';

export type EdgeKind = 'calls' | 'imports' | 'extends' | 'implements';

export const isType = (kind: string): boolean => (typeKinds as readonly string[]).includes(kind);

/** In a reference's path, this stands for a value whose type is not written down. */
export const unknownValue = '?';
/** In a reference's path, this stands for the supertypes of the preceding type. */
export const supertypes = '^';

export interface Definition {
  kind: SymbolKind;
  name: string;
  /** The qualified name includes the names that enclose it in its file, joined by dots. */
  qualifiedName: string;
  line: number;
  endLine: number;
}

export interface Reference {
  kind: Exclude<EdgeKind, 'imports'>;
  /** This is the qualified name of the enclosing definition. It is empty at the top of a file. */
  from: string;
  /** These names lead to the target. A value appears as its type, so `this.save()` is `['Store', 'save']`. */
  path: string[];
  /** A macro and a function may have the same name. */
  isMacro?: true;
  line: number;
}

export interface Import {
  /** The module is named as it is written. It is empty for the file itself. */
  module: string;
  /** The names that lead from the module to what is imported. */
  path: string[];
  /** This is the name that the import gets, or `*` where each of its members keeps its own. */
  as?: string;
  /**
   * An `alias` only gives a name, and is no edge. What is `private` is not passed on to the file's importers.
   * Through `partOf` a file sees all that the other one does.
   */
  role?: 'alias' | 'private' | 'partOf';
  line: number;
}

/** An outline is all that is known of a file from its own text. */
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

/** Returns the name by which an import is searched. */
export function importedName({ module, path }: Import): string {
  return path.at(-1) ?? module;
}
