// From one position of a run to those that can follow it.
import type { RunSnapshot } from '../chart/chart.ts';
import { hasSettled, isOpen } from '../chart/context.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Json } from '../json.ts';
import { isOneOf } from '../lookup.ts';
import type { Choice } from '../template/issue.ts';
import { choose } from './choices.ts';
import type { Variable } from './conditions.ts';
import { endsRun, type Node } from './graph.ts';
import { type Model, recordIn } from './model.ts';

export interface Position {
  run: RunSnapshot;
  /** The steps that might have been skipped when they opened, and were not. */
  admitted: StepSet;
  /** The open steps that will not finish on this path. */
  lingering: StepSet;
  /** The values that are still possible, of the variables that have been tested. */
  narrowed: ReadonlyMap<Variable, readonly Json[]>;
}

export interface Move {
  node: Node;
  choice?: Choice;
  /** Absent where the move ends the run. */
  to?: Position;
}

/** Which part of a template's behaviour a walk goes through. */
export interface Ground {
  /** The steps that are moved. The others stay open for ever, if they start. */
  scope: StepSet;
  /** The steps that may also stay open. The others finish in one fixed order, which must not matter. */
  mayLinger: StepSet;
  /**
   * Steps, in scope or not, whose `runWhen` is decided in the instant in which they open, as it is in a run. The others
   * wait their turn, or forty of them side by side would make 2⁴⁰ positions.
   */
  prompt?: readonly Node[];
  /** Whether the walk goes on past the end of the run, as a fork can. */
  passesEnds: boolean;
  /** For a proof: any `runWhen` can go either way, and nothing is assumed of a body that does not declare it. */
  isWary: boolean;
}

export class Moves {
  readonly #model: Model;
  readonly #ground: Ground;
  /** Those with the fewest steps below them come first, so that one branch is finished before the next is begun. */
  readonly #nodes: readonly Node[];
  readonly #sharedVariables: Variable[];

  constructor(model: Model, ground: Ground) {
    this.#model = model;
    this.#ground = ground;
    const known = ground.scope | union((ground.prompt ?? []).map(({ bit }) => bit));
    this.#nodes = model.graph.among(known).sort((a, b) => a.reach - b.reach || a.index - b.index);
    const variables = ground.isWary ? [] : this.#nodes.flatMap((node) => model.variables.get(node) ?? []);
    this.#sharedVariables = [...new Set(variables)].filter(({ testers }) => testers.length > 1);
  }

  /** It is open, and can no longer be skipped. */
  hasStarted({ run, admitted }: Position, node: Node): boolean {
    return isOpen(recordIn(run, node)) && (!this.#maySkip(node) || includes(admitted, node.bit));
  }

  /** A step that has yet to be decided before this instant is over. */
  undecided(position: Position): Node | undefined {
    return this.#ground.prompt?.find(
      (node) => isOpen(recordIn(position.run, node)) && !this.hasStarted(position, node),
    );
  }

  /** The ways in which one open step can go on. There are none once nothing is left to move. */
  from(position: Position): Move[] {
    const { run, lingering } = position;
    const undecided = this.undecided(position);
    if (undecided) return this.#admissions(position, undecided);
    const movable = this.#ground.scope & ~lingering;
    const open = this.#nodes.filter((node) => isOpen(recordIn(run, node)) && includes(movable, node.bit));
    // What does not branch goes first, and is then done once for all the positions that follow.
    const node = open.find((each) => each.step.kind !== 'router' && this.hasStarted(position, each)) ?? open[0];
    if (!node) return [];
    return this.hasStarted(position, node) ? this.#endings(position, node) : this.#admissions(position, node);
  }

  /** Positions with the same key have the same future. `progress` rises with every move, and follows from the key. */
  identify(position: Position): { key: string; progress: number } {
    const { run, lingering, narrowed } = position;
    let key = run.context.entry;
    let progress = 0;
    for (const node of this.#nodes) {
      const standing = this.#model.standing(run, node);
      const stage =
        standing === '.'
          ? 3
          : standing !== 'o'
            ? 0
            : includes(lingering, node.bit)
              ? 2
              : Number(this.hasStarted(position, node));
      key += standing === 'o' ? stage : standing;
      progress += stage;
    }
    for (const variable of this.#sharedVariables) {
      const isUntested = (node: Node): boolean => !hasSettled(recordIn(run, node)) && !this.hasStarted(position, node);
      key += variable.testers.some(isUntested) ? JSON.stringify(narrowed.get(variable) ?? variable.values) : '|';
    }
    return { key, progress };
  }

  #maySkip(node: Node): boolean {
    return node.config.extras.runWhen !== undefined || (this.#ground.isWary && this.#model.lacksBody(node));
  }

  #admissions(position: Position, node: Node): Move[] {
    const { runWhen } = node.config.extras;
    const admit = (from: Position): Position => ({ ...from, admitted: from.admitted | node.bit });
    const skip = (from: Position): Position => ({ ...from, run: this.#model.skip(from.run, node) });
    const variable = this.#model.variables.get(node);
    if (this.#ground.isWary || !variable || !runWhen) {
      return [
        { node, choice: runWhen && choose.runs(node), to: admit(position) },
        { node, choice: runWhen ? choose.skipped(node) : choose.unregistered(node), to: skip(position) },
      ];
    }
    const values = position.narrowed.get(variable) ?? variable.values;
    const narrow = (to: Json[]): Position => ({ ...position, narrowed: new Map(position.narrowed).set(variable, to) });
    const listed = values.filter((value) => isOneOf(value, runWhen.in));
    const others = values.filter((value) => !isOneOf(value, runWhen.in));
    return [
      ...(listed.length > 0 ? [{ node, choice: choose.runs(node), to: admit(narrow(listed)) }] : []),
      ...(others.length > 0 ? [{ node, choice: choose.skipped(node), to: skip(narrow(others)) }] : []),
    ];
  }

  /** A failure that is not tolerated needs no move: until a retry, it is as if the step had not finished. */
  #endings(position: Position, node: Node): Move[] {
    const model = this.#model;
    const move = (run: RunSnapshot, choice?: Choice): Move => ({ node, choice, to: { ...position, run } });
    const moves = this.#routesOf(node).map((route): Move => {
      if (endsRun(node) && !this.#ground.passesEnds) return { node };
      const routed = node.step.kind === 'router' ? choose.route(node, route) : undefined;
      return move(
        model.complete(position.run, node, route),
        routed ?? (endsRun(node) ? choose.forked(node) : undefined),
      );
    });
    if (node.step.kind === 'terminal') return moves;
    if (node.config.continueOnFail) moves.push(move(model.fail(position.run, node), choose.fails(node)));
    if (includes(this.#ground.mayLinger, node.bit)) {
      const to = { ...position, lingering: position.lingering | node.bit };
      moves.push({ node, choice: choose.unfinished(node), to });
    }
    return moves;
  }

  /** `undefined` stands for no route, and for any that no edge asks for. */
  #routesOf({ id, step, routes: { declared, drawn } }: Node): readonly (string | undefined)[] {
    if (step.kind !== 'router') return [undefined];
    if (declared.length > 0) return declared;
    // An author who drew several routes is taken to have drawn them all, but a proof takes nothing on trust.
    if (!this.#ground.isWary) return drawn.size > 1 ? [...drawn] : [...drawn, undefined];
    const required = this.#model.definition.rules.map(({ requires }) =>
      requires.step === id ? requires.route : undefined,
    );
    return [...new Set([...drawn, undefined, ...required])];
  }
}
