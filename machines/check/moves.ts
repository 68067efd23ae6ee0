// From one position of a run to those that can follow it.
import type { RunSnapshot } from '../chart/chart.ts';
import { hasSettled, isOpen, pending } from '../chart/context.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Json } from '../json.ts';
import { isOneOf } from '../lookup.ts';
import type { Choice } from '../template/issue.ts';
import { choose } from './choices.ts';
import type { Variable } from './conditions.ts';
import { endsRun, type StepNode } from './graph.ts';
import { type CheckModel, recordIn } from './model.ts';

export interface Position {
  run: RunSnapshot;
  /** The steps that might have been skipped when they opened, and were not. */
  notSkipped: StepSet;
  /** The open steps that will not finish on this path. */
  leftOpen: StepSet;
  /** The values that are still possible, of the variables that have been tested. */
  narrowed: ReadonlyMap<Variable, readonly Json[]>;
}

export interface Move {
  node: StepNode;
  choice?: Choice;
  /** Absent where the move ends the run. */
  to?: Position;
}

/** Which part of a template's behaviour a walk goes through. */
export interface WalkOptions {
  /** The steps that are moved. The others stay open for ever, if they start. */
  scope: StepSet;
  /** The steps that may also stay open. The others finish in one fixed order, which must not matter. */
  mayStayOpen: StepSet;
  /**
   * Steps, in scope or not, whose `runWhen` is decided in the instant in which they open, as it is in a run. The others
   * wait their turn, or forty of them side by side would make 2⁴⁰ positions.
   */
  decidedAtOnce?: readonly StepNode[];
  /** Whether the walk goes on past the end of the run, as a fork can. */
  passesEnds: boolean;
  /** For a proof: any `runWhen` can go either way, and nothing is assumed of a body that does not declare it. */
  isProof: boolean;
}

export class Moves {
  /** Those that end the walk, in scope or not. */
  readonly terminals: readonly StepNode[];
  readonly #model: CheckModel;
  readonly #options: WalkOptions;
  /** Those with the fewest steps below them come first, so that one branch is finished before the next is begun. */
  readonly #nodes: readonly StepNode[];
  readonly #sharedVariables: Variable[];

  constructor(model: CheckModel, options: WalkOptions) {
    this.#model = model;
    this.#options = options;
    this.terminals = options.passesEnds ? [] : model.graph.nodes.filter(({ step }) => step.kind === 'terminal');
    const known = options.scope | union([...this.terminals, ...(options.decidedAtOnce ?? [])].map(({ bit }) => bit));
    this.#nodes = model.graph.among(known).sort((a, b) => a.reach - b.reach || a.index - b.index);
    const variables = options.isProof ? [] : this.#nodes.flatMap((node) => model.variables.get(node) ?? []);
    this.#sharedVariables = [...new Set(variables)].filter(({ testers }) => testers.length > 1);
  }

  /** It is open, and can no longer be skipped. */
  hasStarted({ run, notSkipped }: Position, node: StepNode): boolean {
    return isOpen(recordIn(run, node)) && (!this.#maySkip(node) || includes(notSkipped, node.bit));
  }

  /** A step that has yet to be decided before this instant is over. */
  undecided(position: Position): StepNode | undefined {
    return this.#options.decidedAtOnce?.find(
      (node) => isOpen(recordIn(position.run, node)) && !this.hasStarted(position, node),
    );
  }

  /** The ways in which one open step can go on. There are none once nothing is left to move. */
  from(position: Position): Move[] {
    const node = this.undecided(position) ?? this.#next(position);
    if (!node) return [];
    return this.hasStarted(position, node) ? this.#endings(position, node) : this.#skipDecisions(position, node);
  }

  /**
   * Positions with the same key have the same future. `progress` rises with every move, and follows from the key.
   * `width` is how many steps are open, which is what a move from there costs the chart.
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

  /** The steps that cannot start for as long as the lingering ones stay open. */
  blocked({ run, leftOpen }: Position): StepSet {
    // These will not settle, not even by being skipped.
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

  /** Any choice gives the same answers. A good one leaves few choices that matter at the same time. */
  #next(position: Position): StepNode | undefined {
    const { steps } = position.run.context;
    const movable = this.#options.scope & ~position.leftOpen;
    const open = this.#nodes.filter(({ index, bit }) => isOpen(steps[index] ?? pending) && includes(movable, bit));
    // What does not branch is done once, for all the positions that follow.
    const plain = open.find((node) => node.step.kind !== 'router' && this.hasStarted(position, node));
    const [first] = open;
    // A choice would go on mattering for as long as the steps below it wait for a hub.
    return plain ?? open.find(({ bit, reach }) => first && reach > first.reach && includes(first.hubs, bit)) ?? first;
  }

  #maySkip(node: StepNode): boolean {
    return node.config.extras.runWhen !== undefined || (this.#options.isProof && this.#model.lacksBody(node));
  }

  #skipDecisions(position: Position, node: StepNode): Move[] {
    const { runWhen } = node.config.extras;
    const start = (from: Position): Position => ({ ...from, notSkipped: from.notSkipped | node.bit });
    const skip = (from: Position): Position => ({ ...from, run: this.#model.skip(from.run, node) });
    const variable = this.#model.variables.get(node);
    if (this.#options.isProof || !variable || !runWhen) {
      return [
        { node, choice: runWhen && choose.runs(node), to: start(position) },
        { node, choice: runWhen ? choose.skipped(node) : choose.unregistered(node), to: skip(position) },
      ];
    }
    const values = position.narrowed.get(variable) ?? variable.values;
    const narrow = (to: Json[]): Position => ({ ...position, narrowed: new Map(position.narrowed).set(variable, to) });
    const listed = values.filter((value) => isOneOf(value, runWhen.in));
    const others = values.filter((value) => !isOneOf(value, runWhen.in));
    return [
      ...(listed.length > 0 ? [{ node, choice: choose.runs(node), to: start(narrow(listed)) }] : []),
      ...(others.length > 0 ? [{ node, choice: choose.skipped(node), to: skip(narrow(others)) }] : []),
    ];
  }

  /** A failure that is not tolerated needs no move: until a retry, it is as if the step had not finished. */
  #endings(position: Position, node: StepNode): Move[] {
    const model = this.#model;
    const move = (run: RunSnapshot, choice?: Choice): Move => ({ node, choice, to: { ...position, run } });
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

  /** `undefined` stands for no route, and for any that no edge asks for. */
  #routesOf({ id, step, routes: { declared, drawn } }: StepNode): readonly (string | undefined)[] {
    if (step.kind !== 'router') return [undefined];
    if (declared.length > 0) return declared;
    // An author who drew several routes is taken to have drawn them all, but a proof takes nothing on trust.
    if (!this.#options.isProof) return drawn.size > 1 ? [...drawn] : [...drawn, undefined];
    const required = this.#model.definition.rules.map(({ requires }) =>
      requires.step === id ? requires.route : undefined,
    );
    return [...new Set([...drawn, undefined, ...required])];
  }
}
