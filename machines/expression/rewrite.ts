// Rewrites a syntax tree so that it calls the functions of environment.ts, whose names start with "@". They count the
// cost of an evaluation, and raise an error in the places where plain CEL would quietly give false.
import type { Expr } from './library.ts';
import { freeNamesOf, nodesOf } from './syntax.ts';

type Kind<Case> = Extract<Expr['exprKind'], { case: Case }>['value'];

/** The library evaluates these itself, and each takes constant time. */
const builtIn = ['_?_:_', '@not_strictly_false', '!_', '-_'];
const comparisons = ['_==_', '_!=_', '@in'];

/** Changes the tree in place. */
export function rewrite(root: Expr): void {
  const free = freeNamesOf(root);
  // Children come after their parents in the list, so in reverse each node is changed after those below it.
  for (const node of nodesOf(root).reverse()) {
    const { case: type, value } = node.exprKind;
    if (type === 'identExpr' && free.has(node)) node.exprKind = call('@read', text(value.name)).exprKind;
    if (type === 'selectExpr' && value.operand) {
      node.exprKind = call(value.testOnly ? '@has' : '@member', value.operand, text(value.field)).exprKind;
    }
    if (type === 'callExpr') node.exprKind = (rewriteCall(value) ?? node).exprKind;
    if (type === 'comprehensionExpr') rewriteLoop(value);
  }
}

function rewriteCall(written: Kind<'callExpr'>): Expr | undefined {
  const { function: name, target, args } = written;
  const [left, right] = args as [Expr, Expr];
  // CEL ignores an error on one side of && or || if the other side decides. Here the sides are evaluated in order.
  if (name === '_&&_')
    return args.reduceRight((rest, side) => call('_?_:_', boolean(side), boolean(rest), flag(false)));
  if (name === '_||_') return args.reduceRight((rest, side) => call('_?_:_', boolean(side), flag(true), boolean(rest)));
  if (name === '_[_]') return call('@member', left, right);
  if (comparisons.includes(name)) return call('@compare', text(name), left, right);
  if (name === 'matches' && args.length === (target ? 1 : 2))
    return call('@matches', ...(target ? [target] : []), ...args);
  if (name === '_+_' && isAccumulator(left)) return call('@append', left, right);
  if (builtIn.includes(name)) return undefined;
  written.args = args.map((operand) => call('@operand', text(name), operand));
  if (target) written.target = call('@operand', text(name), target);
  return undefined;
}

function rewriteLoop(loop: Kind<'comprehensionExpr'>): void {
  const { iterRange, loopCondition, loopStep, accuVar } = loop;
  if (!iterRange || !loopCondition || !loopStep) return;
  const cost = constant({ case: 'doubleValue', value: nodesOf(loopStep).length });
  const accumulator = node({ case: 'identExpr', value: { $typeName: 'cel.expr.Expr.Ident', name: accuVar } });
  loop.iterRange = call('@range', iterRange);
  // The accumulator is an argument so that the loop stops as soon as it holds an error.
  loop.loopCondition = call('@iterate', cost, accumulator, loopCondition);
}

/** The macros gather their results in a variable whose name an author cannot write. */
function isAccumulator({ exprKind }: Expr): boolean {
  return exprKind.case === 'identExpr' && exprKind.value.name.startsWith('@');
}

function node(exprKind: Expr['exprKind']): Expr {
  return { $typeName: 'cel.expr.Expr', id: 0n, exprKind };
}

function call(name: string, ...args: Expr[]): Expr {
  return node({ case: 'callExpr', value: { $typeName: 'cel.expr.Expr.Call', function: name, args } });
}

function constant(constantKind: Kind<'constExpr'>['constantKind']): Expr {
  return node({ case: 'constExpr', value: { $typeName: 'cel.expr.Constant', constantKind } });
}

function text(value: string): Expr {
  return constant({ case: 'stringValue', value });
}

function flag(value: boolean): Expr {
  return constant({ case: 'boolValue', value });
}

function boolean(operand: Expr): Expr {
  return call('@boolean', operand);
}
