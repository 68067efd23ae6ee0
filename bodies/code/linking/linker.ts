import { posix } from 'node:path';
import {
  type Import,
  isType,
  lastName,
  qualify,
  type Reference,
  scopeOf,
  supertypes,
  unknownValue,
} from '../outline.ts';
import type { CodeIndex, CodeSymbol, IndexedFile } from './code-index.ts';

/** A module is one file, or the files of a package. */
export interface Module {
  paths: string[];
}
export type Target = CodeSymbol | Module;

export const isSymbol = (target: Target | undefined): target is CodeSymbol => target !== undefined && 'file' in target;

/**
 * Follows the names in an edge to what they stand for. Each step gives every candidate, and the edge is linked only if
 * one is left. Use one linker per edge, because it remembers its questions in order to escape cycles.
 */
export class Linker {
  readonly #index: CodeIndex;
  readonly #found = new Map<string, Target[]>();

  constructor(index: CodeIndex) {
    this.#index = index;
  }

  async reference(file: IndexedFile, reference: Reference): Promise<CodeSymbol | undefined> {
    const target = only(await this.#referred(file, reference));
    return isSymbol(target) && (target.kind === 'macro') === Boolean(reference.isMacro) ? target : undefined;
  }

  async import(file: IndexedFile, imported: Import): Promise<Target | undefined> {
    return only(await this.#imported(file, imported));
  }

  /** Finds the type that a qualified name stands for in a file. The file may only add methods to that type. */
  async type(file: IndexedFile, qualifiedName: string): Promise<CodeSymbol | undefined> {
    const own = file.symbols.get(qualifiedName);
    if (own || !file.language.detachedMethods || qualifiedName === '') return own;
    const target = only(await this.#visible(file, scopeOf(qualifiedName), lastName(qualifiedName)));
    return isSymbol(target) ? target : undefined;
  }

  /** Finds a type's own member of this name, or else an inherited one. */
  async member(type: CodeSymbol, name: string): Promise<CodeSymbol | undefined> {
    const target = only(await this.#member(type, name));
    return isSymbol(target) ? target : undefined;
  }

  /** Finds what a type directly extends or implements. */
  async supertypes(type: CodeSymbol, kind?: Reference['kind']): Promise<CodeSymbol[]> {
    const { file, qualifiedName } = type;
    const found = await this.#once([supertypes, file.path, qualifiedName, kind], () => {
      const edges = file.references.filter((each) => each.from === qualifiedName && each.kind !== 'calls');
      return gather(edges, async (edge) => (kind && edge.kind !== kind ? [] : this.#referred(file, edge)));
    });
    return found.filter(isSymbol);
  }

  async #referred(
    file: IndexedFile,
    { kind, from, path: [first = unknownValue, ...rest] }: Reference,
  ): Promise<Target[]> {
    if (first === unknownValue) return [];
    // A type's supertypes are named from outside it.
    const start = await this.#visible(file, kind === 'calls' ? from : scopeOf(from), first);
    // What `require` gives is a module, and may be called.
    return gather(await this.#follow(start, rest), async (end) =>
      isSymbol(end) ? [end] : this.#member(end, 'default'),
    );
  }

  async #follow(start: Target[], names: readonly string[]): Promise<Target[]> {
    let targets = start;
    for (const name of names) targets = await gather(targets, (target) => this.#member(target, name));
    return targets;
  }

  /** Finds what a bare name means in a scope. */
  async #visible(file: IndexedFile, innermost: string, name: string): Promise<Target[]> {
    for (let scope = innermost; scope !== ''; scope = scopeOf(scope)) {
      const around = file.symbols.get(scope);
      const inType = around !== undefined && isType(around.kind);
      const inherited = inType && file.language.implicitSelf ? await this.#member(around, name) : [];
      if (inherited.length > 0) return inherited;
      const own = file.symbols.get(qualify(scope, name));
      if (!own || own.kind === 'constructor') continue;
      if (isType(own.kind) || file.language.implicitSelf || (!inType && own.kind !== 'method')) return [own];
    }
    return this.#atTop(file, name);
  }

  #atTop(file: IndexedFile, name: string): Promise<Target[]> {
    const { path, language, imports } = file;
    const { layout } = this.#index;
    return this.#once(['top', path, name], async () => {
      const named = await this.#named(file, imports, name);
      if (named) return named;
      return firstFound(
        () => this.#definedIn(language.neighbours?.(path, layout) ?? [], name),
        () => this.#throughWildcards(file, imports, name),
        async () => gather(await this.#ownersOfPart(file), (whole) => this.#atTop(whole, name)),
        () => this.#definedIn(language.globals?.(layout) ?? [], name),
        async () => moduleOf(language.locateRoot?.(name, path, layout)),
      );
    });
  }

  /** Finds the files that this one is a part of. Without a path to them, they are its neighbours that name it. */
  async #ownersOfPart({ path, language, imports }: IndexedFile): Promise<IndexedFile[]> {
    const { layout } = this.#index;
    const partOf = imports.find(({ role }) => role === 'partOf');
    if (!partOf) return [];
    const paths = language.locate(partOf.module, path, layout);
    if (paths.length > 0) return this.#index.files(paths);
    return this.#index.filesThat('mentions', posix.basename(path), layout.filesIn(posix.dirname(path)));
  }

  /** Finds what a file defines or imports by this name. An import from outside the index gives an empty list. */
  async #named(file: IndexedFile, imports: Import[], name: string): Promise<Target[] | undefined> {
    const own = file.symbols.get(name);
    // A method at the top level belongs to an unnamed object.
    if (own && own.kind !== 'method') return [own];
    const named = imports.filter(({ as }) => as === name);
    return named.length > 0 ? gather(named, (imported) => this.#imported(file, imported)) : undefined;
  }

  async #throughWildcards(file: IndexedFile, imports: Import[], name: string): Promise<Target[]> {
    const wildcards = imports.filter(({ as, role }) => as === '*' && role !== 'partOf');
    return this.#follow(await gather(wildcards, (imported) => this.#imported(file, imported)), [name]);
  }

  #imported(file: IndexedFile, { module, path }: Import): Promise<Target[]> {
    return this.#once(['import', file.path, module, ...path], () => {
      const paths = module === '' ? [file.path] : file.language.locate(module, file.path, this.#index.layout);
      return this.#follow(moduleOf(paths), path);
    });
  }

  #member(target: Target, name: string): Promise<Target[]> {
    if (!isSymbol(target)) return this.#once(['export', keyOf(target), name], () => this.#exported(target, name));
    if (name === supertypes) return this.supertypes(target, 'extends');
    return this.#once(['member', keyOf(target), name], async () => {
      const own = target.file.symbols.get(qualify(target.qualifiedName, name));
      // A call of a type is linked to the type, whether or not it declares a constructor.
      if (own) return own.kind === 'constructor' && name === target.name ? [] : [own];
      const inheritedBy = (kind: Reference['kind']) => async () =>
        this.#follow(await this.supertypes(target, kind), [name]);
      return firstFound(() => this.#detached(target, name), inheritedBy('extends'), inheritedBy('implements'));
    });
  }

  async #detached(type: CodeSymbol, name: string): Promise<Target[]> {
    if (!type.file.language.detachedMethods || !isType(type.kind)) return [];
    return gather(await this.#index.filesThat('defines', name), async (file) => {
      const method = file.symbols.get(qualify(type.name, name));
      return method && (await this.type(file, type.name)) === type ? [method] : [];
    });
  }

  async #exported({ paths }: Module, name: string): Promise<Target[]> {
    const [file] = await this.#index.files(paths.slice(0, 1));
    if (!file) return [];
    const submodule = async (): Promise<Target[]> =>
      moduleOf(file.language.submodule?.(name, file.path, this.#index.layout));
    if (paths.length > 1) return firstFound(() => this.#definedIn(paths, name), submodule);
    const passedOn = file.imports.filter(({ role }) => role !== 'private');
    const named = await this.#named(file, passedOn, name);
    // In a package's own file, `from . import a` leads back to here, and means the submodule.
    if (named) return named.length > 0 ? named : submodule();
    return firstFound(submodule, () => this.#throughWildcards(file, passedOn, name));
  }

  async #definedIn(paths: readonly string[], name: string): Promise<Target[]> {
    if (paths.length === 0) return [];
    return (await this.#index.filesThat('defines', name, paths)).flatMap((file) => file.symbols.get(name) ?? []);
  }

  /** A question that is asked again while it is being answered gets no answer, which ends a cycle. */
  async #once(question: (string | undefined)[], answer: () => Promise<Target[]>): Promise<Target[]> {
    const key = question.join('\0');
    if (!this.#found.has(key)) {
      this.#found.set(key, []);
      this.#found.set(key, await answer());
    }
    return this.#found.get(key) ?? [];
  }
}

const moduleOf = (paths: string[] = []): Target[] => (paths.length > 0 ? [{ paths }] : []);
const only = (targets: Target[]): Target | undefined => (targets.length === 1 ? targets[0] : undefined);

function keyOf(target: Target): string {
  return isSymbol(target)
    ? `${target.file.path}\0${target.qualifiedName}`
    : `${target.paths[0]}\0${target.paths.length}`;
}

/** Collects what is found for each item in turn, without duplicates. */
async function gather<Item>(items: readonly Item[], find: (item: Item) => Promise<Target[]>): Promise<Target[]> {
  const found = new Map<string, Target>();
  for (const item of items) for (const target of await find(item)) found.set(keyOf(target), target);
  return [...found.values()];
}

async function firstFound(...searches: (() => Promise<Target[]>)[]): Promise<Target[]> {
  for (const search of searches) {
    const found = await search();
    if (found.length > 0) return found;
  }
  return [];
}
