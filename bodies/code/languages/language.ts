import type { Node } from 'web-tree-sitter';
import type { Layout } from '../linking/layout.ts';
import type { Import } from '../outline.ts';

export type Imported = Omit<Import, 'line'>;

export interface Language {
  /** As in the name of its WebAssembly file. */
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
  /** The words for the enclosing type or its instance, and for its supertype. */
  self?: readonly string[];
  super?: string;
  /** A type's members need no `this`. */
  implicitSelf?: boolean;
  /** A type's methods may stand in other files. */
  detachedMethods?: boolean;
  /** A type implements an interface by having its methods. */
  implicitInterfaces?: boolean;
  /** Splits a written name, where dots or `::` do not. */
  split?(text: string): string[] | undefined;
  /** Where a definition ends, if not with its node. */
  lastNode?(definition: Node): Node;
  /** What an `@import` brings in. */
  imports(node: Node): Imported[];

  /** The files of the module that this one imports by that name. */
  locate(module: string, from: string, layout: Layout): string[];
  /** The same for a name that needs no import. */
  locateRoot?(name: string, from: string, layout: Layout): string[];
  /** The files of a module inside the one that this file is. */
  submodule?(name: string, parent: string, layout: Layout): string[];
  /** The files whose definitions this one sees with no import. */
  neighbours?(file: string, layout: Layout): string[];
  /** Those that every file sees, where nothing nearer has the name. */
  globals?(layout: Layout): string[];
}

export function fieldText(node: Node, field: string): string | undefined {
  return node.childForFieldName(field)?.text;
}

export function unquoted(literal: string): string {
  return literal.slice(1, -1);
}
