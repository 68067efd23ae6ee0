import type { Expr } from './library.ts';
import { childrenOf, freeNamesOf, literalText } from './syntax.ts';

/** A reference is a name with the keys that follow it. `steps["a b"].error` has the path `steps`, `a b`, `error`. */
export interface Reference {
  path: string[];
  /** This is the node of the first name. */
  start: Expr;
  /** The expression only asks whether the last key is there, with `has` or `in`. */
  isTest: boolean;
}

export function referencesIn(root: Expr): Reference[] {
  const free = freeNamesOf(root);
  const referenceAt = (node: Expr | undefined): Reference | undefined => {
    if (!node) return undefined;
    const { case: type, value } = node.exprKind;
    if (type === 'identExpr') return free.has(node) ? { path: [value.name], start: node, isTest: false } : undefined;
    if (type === 'selectExpr') return extend(value.operand, value.field, value.testOnly);
    if (type !== 'callExpr') return undefined;
    const [left, right] = value.args;
    if (value.function === '@in') return extend(right, literalText(left), true);
    return value.function === '_[_]' ? extend(left, literalText(right), false) : undefined;
  };
  const extend = (parent: Expr | undefined, key: string | undefined, isTest: boolean): Reference | undefined => {
    const base = key === undefined ? undefined : referenceAt(parent);
    return base && { path: [...base.path, key as string], start: base.start, isTest };
  };
  const collect = (node: Expr): Reference[] => {
    const reference = referenceAt(node);
    return reference ? [reference] : childrenOf(node).flatMap(collect);
  };
  return collect(root);
}

function keysIn(references: readonly Reference[]): { parts: string[]; isTest: boolean }[] {
  return references.flatMap(({ path, isTest }) => {
    const [name = ''] = path;
    if (name === 'steps' || name === 'run') return [];
    return [{ parts: name === 'state' || name === 'input' ? path.slice(1) : path, isTest }];
  });
}

/** Returns the dotted keys of the state and the input whose presence is tested. */
export function testedKeys(references: readonly Reference[]): string[] {
  return keysIn(references).flatMap(({ parts, isTest }) => (isTest ? parts.join('.') : []));
}

/** Returns the dotted keys of the state and the input that are read, except those whose presence is tested. */
export function neededKeys(references: readonly Reference[]): string[] {
  const keys = keysIn(references);
  const tested = keys.filter(({ isTest }) => isTest).map(({ parts }) => parts);
  const needed = keys.map(({ parts }) => {
    const guards = tested.filter((guard) => guard.every((part, index) => part === parts[index]));
    return parts.slice(0, Math.min(parts.length, ...guards.map(({ length }) => Math.max(0, length - 1)))).join('.');
  });
  return [...new Set(needed)].filter((key) => key !== '');
}
