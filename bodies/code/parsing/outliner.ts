import type { Node, QueryCapture, QueryMatch } from 'web-tree-sitter';
import type { Language } from '../languages/language.ts';
import {
  type Definition,
  isType,
  type Outline,
  qualify,
  type Reference,
  type SymbolKind,
  unknownValue,
} from '../outline.ts';
import { namesIn, typeNamesIn } from './names.ts';
import { Scope } from './scope.ts';

/** A mark is one match of a language's query. It has the capture that says what it is, and the others by name. */
interface Mark {
  what: string;
  detail: string | undefined;
  node: Node;
  pattern: number;
  parts: Partial<Record<'name' | 'owner' | 'via' | 'type' | 'test', Node>>;
}

const partNames = new Set(['name', 'owner', 'via', 'type', 'test']);
const opensScope = new Set(['define', 'declare', 'reopen', 'block', 'object']);

export function outlineOf(matches: QueryMatch[], text: string, language: Language): Outline {
  // At the same position, a scope opens before its contents, and a query's earlier pattern is the more exact.
  const marks = matches
    .map(markOf)
    .sort(
      (a, b) =>
        a.node.startIndex - b.node.startIndex ||
        Number(opensScope.has(b.what)) - Number(opensScope.has(a.what)) ||
        a.pattern - b.pattern,
    );
  return new Outliner(text, language).read(marks);
}

function markOf({ captures, patternIndex }: QueryMatch): Mark {
  const parts: Mark['parts'] = {};
  let main = captures[0] as QueryCapture;
  for (const capture of captures) {
    if (partNames.has(capture.name)) parts[capture.name as keyof Mark['parts']] = capture.node;
    else main = capture;
  }
  const { name, node } = main;
  const dot = name.indexOf('.');
  const what = dot < 0 ? name : name.slice(0, dot);
  return { what, detail: dot < 0 ? undefined : name.slice(dot + 1), node, pattern: patternIndex, parts };
}

/** Walks a file's marks in order, and keeps track of the scope that each stands in. */
class Outliner {
  readonly #text: string;
  readonly #language: Language;
  readonly #outline: Outline = { definitions: [], references: [], imports: [] };
  readonly #signatures: Definition[] = [];
  /** The names of definitions start at these positions. */
  readonly #defined = new Set<number>();
  readonly #variables = new Map<number, { scope: Scope; name: string; type?: string[] }>();
  readonly #uses: { scope: Scope; mark: Mark }[] = [];
  #scope = new Scope(undefined, Number.POSITIVE_INFINITY, {});

  constructor(text: string, language: Language) {
    this.#text = text;
    this.#language = language;
  }

  read(marks: Mark[]): Outline {
    for (const mark of marks) {
      while (this.#scope.parent && mark.node.startIndex >= this.#scope.end) this.#scope = this.#scope.parent;
      this.#take(mark);
    }
    // Only now are all variables known: a field may be declared below its use.
    const { imports } = this.#outline;
    const imported = new Set(imports.map(({ as }) => as));
    for (const [start, { scope, name, type }] of this.#variables) {
      const isLoaded = !type && imported.has(name) && !scope.isLocal;
      if (!isLoaded && (type || !this.#defined.has(start))) scope.declare(name, type);
    }
    for (const { scope, mark } of this.#uses) this.#refer(scope, mark);

    // `const a = require('a')` is an import, and not a symbol.
    const definitions = this.#outline.definitions.filter(
      ({ kind, name, line }) =>
        kind !== 'variable' || !imported.has(name) || !imports.some((each) => each.as === name && each.line === line),
    );
    const names = new Set(definitions.map(({ qualifiedName }) => qualifiedName));
    for (const signature of this.#signatures) {
      if (!names.has(signature.qualifiedName)) definitions.push(signature);
      names.add(signature.qualifiedName);
    }
    definitions.sort((a, b) => a.line - b.line);
    return { ...this.#outline, definitions };
  }

  #take(mark: Mark): void {
    const { what, node, parts } = mark;
    const scope = this.#scope;
    if (what === 'define' || what === 'declare') this.#define(mark);
    else if (what === 'block') {
      // A scope that ends where a definition ends is that definition's body.
      const label = scope.end === node.endIndex ? undefined : `<line ${node.startPosition.row + 1}>`;
      this.#scope = new Scope(scope, node.endIndex, { label, isLocal: true });
    } else if (what === 'object') {
      if (!scope.type || scope.end !== node.endIndex)
        this.#scope = new Scope(scope, node.endIndex, { type: unknownValue });
    } else if (what === 'reopen') {
      const type = this.#typeNames(parts.name)?.at(-1) ?? unknownValue;
      this.#scope = new Scope(scope, node.endIndex, { name: type, type });
    } else if (what === 'local') this.#variable(scope, this.#textOf(node), node, parts.type);
    else if (what === 'field') this.#variable(scope.body ?? scope, `this.${this.#textOf(node)}`, node, parts.type);
    else if (what === 'namespace') this.#outline.namespace ??= this.#textOf(node);
    else if (what === 'import') {
      const line = node.startPosition.row + 1;
      for (const each of this.#language.imports(node)) this.#outline.imports.push({ ...each, line });
    } else this.#uses.push({ scope, mark });
  }

  #define({ what, detail, node, parts }: Mark): void {
    const scope = this.#scope;
    if (!parts.name || this.#defined.has(parts.name.startIndex)) return;
    const written = namesIn(this.#textOf(parts.name), this.#language);
    // JavaScript defines by assigning, as in `A.prototype.f = …` and `exports.f = …`.
    const owners = written?.slice(0, -1).filter((name) => !/^(prototype|module|exports|this)$/.test(name)) ?? [];
    const name = written?.at(-1);
    if (name === undefined || name === '_') return;
    if (detail === 'variable' && scope.isLocal) {
      this.#variable(scope, name, parts.name);
      return;
    }
    const owner = this.#typeNames(parts.owner)?.at(-1) ?? owners.join('.');
    const isMethod = detail === 'function' && (scope.type !== undefined || written?.includes('prototype'));
    const kind = isMethod ? 'method' : (detail as SymbolKind);
    const qualifiedName = scope.admit(qualify(owner, name));
    const last = this.#language.lastNode?.(node) ?? node;
    const lines = { line: node.startPosition.row + 1, endLine: last.endPosition.row + 1 };
    (what === 'declare' ? this.#signatures : this.#outline.definitions).push({ kind, name, qualifiedName, ...lines });
    this.#defined.add(parts.name.startIndex);

    if (written?.includes('prototype')) this.#scope = new Scope(scope, last.endIndex, { type: owners.at(-1) });
    const type = isType(kind) ? name : undefined;
    const isLocal = kind === 'function' || kind === 'method' || kind === 'constructor';
    // In `var a, b = …` one node defines several names, none of which encloses another.
    if (kind === 'variable' && node.firstNamedChild?.nextSibling?.type === ',') return;
    this.#scope = new Scope(this.#scope, last.endIndex, { name: qualify(owner, name), type, isLocal });
  }

  /** Several patterns may match one variable. The one that knows its type counts. */
  #variable(inner: Scope, name: string, node: Node, type?: Node): void {
    // A variable that is also a definition has just opened a scope of its own, and belongs outside that.
    const scope =
      this.#defined.has(node.startIndex) && inner.qualifiedName.endsWith(name) ? (inner.parent ?? inner) : inner;
    if (this.#variables.get(node.startIndex)?.type && !name.startsWith('this.')) return;
    const key = name.startsWith('this.') ? -node.startIndex : node.startIndex;
    this.#variables.set(key, { scope, name, type: this.#typeNames(type) });
  }

  #refer(scope: Scope, { what, detail, node, parts: { via } }: Mark): void {
    const names = this.#typeNames(node);
    const name = names?.at(-1);
    if (!names || name === undefined) return;
    let path = names;
    if (via) {
      const text = this.#textOf(via);
      const receiver = text === this.#language.super ? [text] : namesIn(text, this.#language);
      const isCascade = via.startIndex === node.startIndex;
      path = [...(receiver && !isCascade ? scope.receiver(receiver, this.#language) : [unknownValue]), name];
    } else if (names.length > 1) path = [...scope.receiver(names.slice(0, -1), this.#language), name];
    else if (this.#language.self?.includes(name)) path = scope.receiver(names, this.#language);
    else if (what === 'calls' && !this.#language.implicitSelf && scope.hasVariable(name)) path = [unknownValue, name];
    const line = node.startPosition.row + 1;
    const reference = { kind: what as Reference['kind'], from: scope.qualifiedName, path, line };
    this.#outline.references.push(detail === 'macro' ? { ...reference, isMacro: true } : reference);
  }

  #typeNames(node: Node | undefined): string[] | undefined {
    return node && typeNamesIn(this.#textOf(node), this.#language);
  }

  /** This is faster than `node.text`, which goes through the parser's callback. */
  #textOf(node: Node): string {
    return this.#text.slice(node.startIndex, node.endIndex);
  }
}
