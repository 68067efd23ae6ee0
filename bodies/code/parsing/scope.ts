import type { Language } from '../languages/language.ts';
import { qualify, supertypes, unknownValue } from '../outline.ts';

/** A scope is a stretch of a file, with the variables that are declared in it. */
export class Scope {
  readonly parent: Scope | undefined;
  readonly end: number;
  /** This names the type whose body the scope is. */
  readonly type: string | undefined;
  /** The scope is a function, or lies in one. */
  readonly isLocal: boolean;
  #name: string | undefined;
  readonly #label: string | undefined;
  /** Maps a variable's name to the path of its type. A field is named `this.<name>`. */
  readonly #variables = new Map<string, string[]>();

  constructor(
    parent: Scope | undefined,
    end: number,
    own: { name?: string; label?: string; type?: string; isLocal?: boolean },
  ) {
    this.parent = parent;
    this.end = end;
    this.#name = own.name;
    this.#label = own.label;
    this.type = own.type;
    this.isLocal = own.isLocal || (parent?.isLocal ?? false);
  }

  get qualifiedName(): string {
    const outer = this.parent?.qualifiedName ?? '';
    return this.#name === undefined ? outer : qualify(outer, this.#name);
  }

  /**
   * Returns the qualified name for a definition here. An unnamed function takes its label, which keeps the name unique.
   */
  admit(name: string): string {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) scope.#name ??= scope.#label;
    return qualify(this.qualifiedName, name);
  }

  /** A name that is declared twice with different types has no known type. */
  declare(name: string, type: string[] = [unknownValue]): void {
    const earlier = this.#variables.get(name);
    this.#variables.set(name, earlier && earlier.join() !== type.join() ? [unknownValue] : type);
  }

  /** Finds the nearest enclosing body of a type. */
  get body(): Scope | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) if (scope.type) return scope;
    return undefined;
  }

  /** Replaces the variable that a receiver starts with by its type. */
  receiver(names: string[], language: Language): string[] {
    const [first = '', second] = names;
    const own = this.body?.type ?? unknownValue;
    if (first === language.super) return names.length === 1 ? [own, supertypes] : [unknownValue];
    if (language.self?.includes(first)) {
      return second === undefined ? [own] : (names.length === 2 && this.#typeOf(`this.${second}`)) || [unknownValue];
    }
    const type = this.#typeOf(first) ?? (language.implicitSelf ? this.#typeOf(`this.${first}`) : undefined);
    if (!type) return names;
    return second === undefined ? type : [unknownValue];
  }

  hasVariable(name: string): boolean {
    return this.#typeOf(name) !== undefined;
  }

  #typeOf(name: string): string[] | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) {
      const type = scope.#variables.get(name);
      if (type) return type;
    }
    return undefined;
  }
}
