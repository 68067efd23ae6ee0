// This file lists the moves that lead from one position of a run to the next positions.

import { hasSettled, isOpen, pending } from '../chart/context.ts';
import type { FrameSnapshot } from '../chart/frame.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Json } from '../json.ts';
import type { Choice } from '../template/issue.ts';
import { choose } from './choices.ts';
import { passes, testOf, type Variable } from './conditions.ts';
import { endsRun, hasCondition, type StepNode } from './graph.ts';
import { recordIn, type ScopeModel } from './scope-model.ts';

export interface Position {
  run: FrameSnapshot;
  /** These steps could have been skipped when they opened, and were not. */
  notSkipped: StepSet;
  /** These steps are open, and do not finish on this path. */
  leftOpen: StepSet;
  /** This maps each variable that has been tested to the values that it can still have. */
  narrowed: ReadonlyMap<Variable, readonly Json[]>;
}

export interface Move {
  node: StepNode;
  choice?: Choice;
  /** This is absent if the move ends the run. */
  to?: Position;
}

/** These options say which part of a template's behaviour a walk explores. */
export interface WalkOptions {
  /** The walk moves only these steps. Any other step that starts stays open for ever. */
  scope: StepSet;
  /**
   * These steps may also be left open. The others finish in one fixed order, so the answer must not depend on that
   * order.
   */
  mayStayOpen: StepSet;
  /**
   * The condition of these steps is decided as soon as they open, as in a real run, even if they are not in `scope`.
   * Other steps are decided one at a time, because forty of them in parallel would make 2⁴⁰ positions.
   */
  decidedAtOnce?: readonly StepNode[];
  /** If this is true, the walk goes on past the end of the run, as a fork can. */
  passesEnds: boolean;
  /** In a proof, any condition can go either way, and nothing is assumed of a body unless the body declares it. */
  isProof: boolean;
}

export class Moves {
  /** These terminals end the walk, whether or not they are in scope. */
  readonly terminals: readonly StepNode[];
  readonly #model: ScopeModel;
  readonly #options: WalkOptions;
  /** The nodes that affect the fewest steps come first, so that one branch is finished before the next is begun. */
  readonly #nodes: readonly StepNode[];
  readonly #sharedVariables: Variable[];

  constructor(model: ScopeModel, options: WalkOptions) {
    this.#model = model;
    this.#options = options;
    this.terminals = options.passesEnds ? [] : model.graph.nodes.filter(({ step }) => step.kind === 'terminal');
    const known = options.scope | union([...this.terminals, ...(options.decidedAtOnce ?? [])].map(({ bit }) => bit));
    this.#nodes = model.graph.among(known).sort((a, b) => a.reach - b.reach || a.index - b.index);
    const variables = options.isProof ? [] : this.#nodes.flatMap((node) => model.variables.get(node) ?? []);
    this.#sharedVariables = [...new Set(variables)].filter(({ testers }) => testers.length > 1);
  }

  /** Says whether a step is open and can no longer be skipped. */
  hasStarted({ run, notSkipped }: Position, node: StepNode): boolean {
    return isOpen(recordIn(run, node)) && (!this.#maySkip(node) || includes(notSkipped, node.bit));
  }

  /** Returns a step of `decidedAtOnce` that is open, and whose condition has not been decided yet. */
  undecided(position: Position): StepNode | undefined {
    return this.#options.decidedAtOnce?.find(
      (node) => isOpen(recordIn(position.run, node)) && !this.hasStarted(position, node),
    );
  }

  /** Picks one open step, and returns the ways in which it can go on. The list is empty if no step can move. */
  from(position: Position): Move[] {
    const node = this.undecided(position) ?? this.#next(position);
    if (!node) return [];
    return this.hasStarted(position, node) ? this.#endings(position, node) : this.#skipDecisions(position, node);
  }

  /**
   * Computes a position's key. Positions with the same key have the same future. `progress` follows from the key, and
   * rises with every move. `width` is the number of open steps, which determines the cost of a move.
   */
  identify(position: Position): { key: string; progress: number; width: number } {
    const { run, leftOpen, narrowed } = position;
    const { steps, entry } = run.context;
    let key = `${entry}\n`;
    let progress = 0;
    let width = 0;
    for (const node of this.#nodes) {
      const record = steps[node.index] ?? pending;
      if (hasSettled(record)) {
        key += '.';
        progress += 3;
      } else if (isOpen(record)) {
        const stage = includes(leftOpen, node.bit) ? 2 : Number(this.hasStarted(position, node));
        key += stage;
        progress += stage;
        width++;
      } else {
        key += `-${this.#model.edgeSummary(run, node)}`;
      }
    }
    for (const variable of this.#sharedVariables) {
      const isUntested = (node: StepNode): boolean =>
        !hasSettled(recordIn(run, node)) && !this.hasStarted(position, node);
      key += variable.testers.some(isUntested) ? JSON.stringify(narrowed.get(variable) ?? variable.values) : '|';
    }
    return { key, progress, width };
  }

  /** Returns the steps that cannot start while the steps in `leftOpen` stay open. */
  blocked({ run, leftOpen }: Position): StepSet {
    // A stuck step will never settle, not even by being skipped.
    let stuck = leftOpen;
    let blocked = 0n;
    for (const node of leftOpen === 0n ? [] : this.#model.graph.nodes) {
      if (recordIn(run, node).status !== 'pending') continue;
      const awaited = union(node.sources.filter((source) => !hasSettled(recordIn(run, source))).map(({ bit }) => bit));
      if ((awaited & stuck) === 0n) continue;
      if (node.step.kind === 'join' || includes(stuck, awaited)) stuck |= node.bit;
      if (node.step.kind !== 'terminal') blocked |= node.bit;
    }
    return blocked;
  }

  /**
   * Picks the step to move next. Any pick gives the same answers, but a good one keeps the number of positions small.
   */
  #next(position: Position): StepNode | undefined {
    const { steps } = position.run.context;
    const movable = this.#options.scope & ~position.leftOpen;
    const open = this.#nodes.filter(({ index, bit }) => isOpen(steps[index] ?? pending) && includes(movable, bit));
    // A move without alternatives goes first, so that it is made once and not in every later position.
    const plain = open.find((node) => node.step.kind !== 'router' && this.hasStarted(position, node));
    const [first] = open;
    // A hub goes before the first step, whose choice would keep positions apart for as long as its followers wait for
    // the hub.
    return plain ?? open.find(({ bit, reach }) => first && reach > first.reach && includes(first.hubs, bit)) ?? first;
  }

  #maySkip(node: StepNode): boolean {
    return hasCondition(node) || (this.#options.isProof && this.#model.lacksBody(node));
  }

  #skipDecisions(position: Position, node: StepNode): Move[] {
    const { if: expression, optional, extras } = node.config;
    const start = (from: Position): Move => ({
      node,
      choice: hasCondition(node) ? choose.runs(node) : undefined,
      to: { ...from, notSkipped: from.notSkipped | node.bit },
    });
    const skip = (from: Position, choice: Choice, waived?: true): Move => ({
      node,
      choice,
      to: { ...from, run: this.#model.skip(from.run, node, waived) },
    });
    const byRunWhen = (from: Position): Move[] => (extras.runWhen ? [skip(from, choose.skipped(node))] : []);
    const byIf = (from: Position): Move[] =>
      expression === undefined ? [] : [skip(from, choose.ifIsFalse(node), optional || undefined)];

    const test = testOf(node);
    const variable = this.#model.variables.get(node);
    if (this.#options.isProof || !variable || !test) {
      const lacksBody = this.#options.isProof && !extras.runWhen && this.#model.lacksBody(node);
      const unregistered = lacksBody ? [skip(position, choose.unregistered(node))] : [];
      return [start(position), ...byRunWhen(position), ...byIf(position), ...unregistered];
    }
    const values = position.narrowed.get(variable) ?? variable.values;
    this.#model.meter(values.length * (1 + test.in.length));
    const where = (holds: boolean): Position[] => {
      const left = values.filter((value) => passes(test, value) === holds);
      return left.length > 0 ? [{ ...position, narrowed: new Map(position.narrowed).set(variable, left) }] : [];
    };
    // The test is that of the `runWhen` if the step has one. An `if` beside it can then go either way.
    return extras.runWhen
      ? [...where(true).flatMap((from) => [start(from), ...byIf(from)]), ...where(false).flatMap(byRunWhen)]
      : [...where(true).map(start), ...where(false).flatMap(byIf)];
  }

  /**
   * Returns the ways in which a started step can end. A failure that fails the run needs no move, because until a retry
   * it is the same as a step that has not finished.
   */
  #endings(position: Position, node: StepNode): Move[] {
    const model = this.#model;
    const move = (run: FrameSnapshot, choice?: Choice): Move => ({ node, choice, to: { ...position, run } });
    const moves = this.#routesOf(node).map((route): Move => {
      if (endsRun(node) && !this.#options.passesEnds) return { node };
      const routed = node.step.kind === 'router' ? choose.route(node, route) : undefined;
      return move(
        model.complete(position.run, node, route),
        routed ?? (endsRun(node) ? choose.forked(node) : undefined),
      );
    });
    if (node.step.kind === 'terminal') return moves;
    if (node.config.continueOnFail) moves.push(move(model.fail(position.run, node), choose.fails(node)));
    if (includes(this.#options.mayStayOpen, node.bit)) {
      const to = { ...position, leftOpen: position.leftOpen | node.bit };
      moves.push({ node, choice: choose.unfinished(node), to });
    }
    return moves;
  }

  /**
   * Returns the routes that a step can choose. `undefined` stands for no route, and for any route that no edge names.
   */
  #routesOf(node: StepNode): readonly (string | undefined)[] {
    const { id, step, routes } = node;
    const { declared, drawn } = routes;
    if (step.kind !== 'router') return [undefined];
    if (declared.length > 0) return declared.filter((route) => this.#model.canChoose(node, route));
    // If the edges name several routes, they are assumed to name them all. A proof does not assume that.
    if (!this.#options.isProof) return drawn.size > 1 ? [...drawn] : [...drawn, undefined];
    const required = this.#model.definition.rules.map(({ requires }) =>
      requires.step === id ? requires.route : undefined,
    );
    return [...new Set([...drawn, undefined, ...required])];
  }
}
