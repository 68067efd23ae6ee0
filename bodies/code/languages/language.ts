import type { Node } from 'web-tree-sitter';
import type { Layout } from '../linking/layout.ts';
import type { Import } from '../outline.ts';

export type Imported = Omit<Import, 'line'>;

export interface Language {
  /** This is the name in the grammar's WebAssembly file. */
  grammar: string;
  extensions: readonly string[];
  /**
   * A tree-sitter query with these captures:
   * - `@define.<kind>` with `@name`, and `@owner` for a method that stands outside its type
   * - `@declare.<kind>`, the same for a signature, which gives way to a definition of that name
   * - `@calls`, with `@via` for what it is called on; `@calls.macro`; `@extends`; `@implements`
   * - `@local` and `@field`, with `@type` where that is written
   * - `@block`, a scope with no name, and `@object`, one that has a `this` of its own
   * - `@reopen` with `@name`, a scope that adds to a type
   * - `@import` and `@namespace`
   * - `@test`, which is only there for a predicate
   */
  query: string;
  /** These words stand for the enclosing type or its instance, and for its supertype. */
  self?: readonly string[];
  super?: string;
  /** A type's members need no `this`. */
  implicitSelf?: boolean;
  /** A type's methods may stand in other files. */
  detachedMethods?: boolean;
  /** A type implements an interface by having its methods. */
  implicitInterfaces?: boolean;
  /** Splits a written name in a language that does not separate names with dots or `::`. */
  split?(text: string): string[] | undefined;
  /** Finds the end of a definition that does not end with its node. */
  lastNode?(definition: Node): Node;
  /** Reads what an `@import` capture brings in. */
  imports(node: Node): Imported[];

  /** Finds the files of the module that this file imports by that name. */
  locate(module: string, from: string, layout: Layout): string[];
  /** Finds the files of a module whose name needs no import. */
  locateRoot?(name: string, from: string, layout: Layout): string[];
  /** Finds the files of a submodule of the module that this file is. */
  submodule?(name: string, parent: string, layout: Layout): string[];
  /** Finds the files whose definitions this file sees with no import. */
  neighbours?(file: string, layout: Layout): string[];
  /** Finds the files whose definitions every file sees, unless something nearer has the same name. */
  globals?(layout: Layout): string[];
}

export function fieldText(node: Node, field: string): string | undefined {
  return node.childForFieldName(field)?.text;
}

export function unquoted(literal: string): string {
  return literal.slice(1, -1);
}
