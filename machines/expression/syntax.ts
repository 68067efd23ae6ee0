import { messageOf } from '../errors.ts';
import { expressionLimits } from '../limits.ts';
import { type Expr, library } from './library.ts';

/** `offset` counts the characters of the expression that come before the problem. */
export interface ExpressionProblem {
  message: string;
  offset: number;
}

export type Parsed = { problem: ExpressionProblem } | { problem?: undefined; root: Expr; offsetOf(node: Expr): number };

export function parseExpression(text: string): Parsed {
  const problem = limitProblem(text);
  if (problem) return { problem };
  try {
    const { expr, sourceInfo } = library().parse(text);
    if (depthOf(expr as Expr) > expressionLimits.depth) {
      return {
        problem: { message: `it is over the limit of ${expressionLimits.depth} operators in a chain`, offset: 0 },
      };
    }
    return { root: expr as Expr, offsetOf: ({ id }) => sourceInfo?.positions[String(id)] ?? 0 };
  } catch (error) {
    const { location, rawMessage } = error as { location?: { start: { offset: number } }; rawMessage?: string };
    const offset = location?.start.offset ?? 0;
    return { problem: syntaxProblem(text, offset, rawMessage ?? messageOf(error)) };
  }
}

/** This matches a string literal or a comment, in which a bracket is only text, or else one bracket. */
const textOrBracket =
  /[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')|("""|'''|"|')(?:\\.|[^\\])*?\1|\/\/[^\n]*|[()[\]{}]/gs;

function limitProblem(text: string): ExpressionProblem | undefined {
  const { characters, nesting } = expressionLimits;
  if (text.length > characters) return { message: `it is over the limit of ${characters} characters`, offset: 0 };
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(textOrBracket)) {
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token)) depth--;
    if (depth > nesting) return { message: `it is over the limit of ${nesting} nested brackets`, offset: index };
  }
  return undefined;
}

function syntaxProblem(text: string, offset: number, message: string): ExpressionProblem {
  const placeholder = /\$?\{\{/.exec(text);
  if (placeholder) {
    const remedy = 'An expression reads keys by name, as in branch == "main"';
    return { message: `it cannot hold ${placeholder[0]} }}. ${remedy}`, offset: placeholder.index };
  }
  const rest = text.slice(offset).trim();
  if (!message.startsWith('found')) return { message, offset };
  if (rest === '') return { message: 'it ends too soon', offset };
  const remedy = remedies.find(([start]) => start.test(rest))?.[1] ?? '';
  return { message: `there is a syntax error at or after ${JSON.stringify(rest.slice(0, 20))}${remedy}`, offset };
}

const remedies: readonly [RegExp, string][] = [
  [/^(=(?!=)|[=!]==)/, '. Compare with == or !='],
  [/^(and|or|not)\b|^[&|](?![&|])/i, '. Write &&, || and !'],
  [/^\$/, '. Write steps and run without the $'],
];

export function childrenOf({ exprKind: { case: type, value } }: Expr): Expr[] {
  const present = (...nodes: (Expr | undefined)[]): Expr[] => nodes.filter((node) => node !== undefined);
  switch (type) {
    case 'selectExpr':
      return present(value.operand);
    case 'callExpr':
      return present(value.target, ...value.args);
    case 'listExpr':
      return value.elements;
    case 'structExpr':
      return value.entries.flatMap(({ keyKind, value: member }) =>
        present(keyKind.case === 'mapKey' ? keyKind.value : undefined, member),
      );
    case 'comprehensionExpr':
      return present(value.iterRange, value.accuInit, value.loopCondition, value.loopStep, value.result);
    default:
      return [];
  }
}

function depthOf(root: Expr): number {
  let depth = 0;
  for (let level = [root]; level.length > 0; level = level.flatMap(childrenOf)) depth++;
  return depth;
}

/** Returns a node and all the nodes below it. */
export function nodesOf(root: Expr): Expr[] {
  const nodes = [root];
  // The loop also visits the nodes that it appends.
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}

const typeNames = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];

/**
 * Returns the names that stand for the run's values. The variable of a macro such as `all` is not one. Nor is the name
 * of a type, in an expression that calls `type`.
 */
export function freeNamesOf(root: Expr): Set<Expr> {
  const found = new Set<Expr>();
  const visit = (node: Expr, bound: readonly string[]): void => {
    const { case: type, value } = node.exprKind;
    if (type === 'identExpr' && !bound.includes(value.name)) found.add(node);
    for (const child of childrenOf(node)) {
      const isInLoop = type === 'comprehensionExpr' && child !== value.iterRange;
      visit(child, isInLoop ? [...bound, value.iterVar, value.accuVar] : bound);
    }
  };
  const callsType = nodesOf(root).some(
    ({ exprKind }) => exprKind.case === 'callExpr' && exprKind.value.function === 'type',
  );
  visit(root, callsType ? typeNames : []);
  return found;
}

/** Returns the text of a string literal, or undefined for any other node. */
export function literalText(node: Expr | undefined): string | undefined {
  const constant = node?.exprKind.case === 'constExpr' ? node.exprKind.value.constantKind : undefined;
  return constant?.case === 'stringValue' ? constant.value : undefined;
}
