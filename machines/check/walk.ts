import { hasSettled, isOpen, type StepRecord } from '../chart/context.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import { choose } from './choices.ts';
import type { Node } from './graph.ts';
import { type Model, recordIn } from './model.ts';
import { type Ground, type Move, Moves, type Position } from './moves.ts';

/** A question: can `target` start before one of `averters` has settled in a way that averts it? */
export interface Question {
  /** Without one, the question is whether the run can run out of steps. */
  target?: Node;
  /** The steps whose choices belong in the answer. */
  slice: StepSet;
  averters: ReadonlyMap<Node, (record: StepRecord) => boolean>;
  /** How a path that enters at this trigger begins, or undefined if the question does not arise there. */
  opening?: (trigger: Node) => Choice[] | undefined;
}

export interface Answers {
  /** The shortest path for each question whose answer is yes. */
  paths: Map<Question, Choice[]>;
  /** The questions that were still open on some path when the run ended. */
  cutShort: Set<Question>;
  /** False if the walk met its bound, so that the want of a path proves nothing. */
  isComplete: boolean;
}

/** How many more moves may be made. Walks can share one. */
export interface Bound {
  moves: number;
}

/** A template whose branches merge again takes a few moves for each step. The rest is for those that do not. */
export function boundFor(steps: number): Bound {
  return { moves: 4000 + 10 * steps };
}

/** A path, from its end. Paths share their beginnings. */
interface Trail {
  length: number;
  last?: { choice: Choice; before: Trail };
}

/** By question: the shortest path to a position on which the question is still open. */
type Trails = (Trail | undefined)[];

/**
 * Answers many questions in one walk of the chart.
 *
 * Positions with the same future are merged, whatever their past. What a question needs of the past, which is whether
 * it has been averted, travels beside the position and does not tell positions apart. So forty routers cost forty
 * times what one does, unless their choices all still matter at the same time.
 */
export function walk(model: Model, ground: Ground, questions: readonly Question[], bound: Bound): Answers {
  return new Walk(model, ground, questions).run(bound);
}

class Walk {
  readonly #model: Model;
  readonly #moves: Moves;
  readonly #questions: readonly Question[];
  /** The questions that each step has a part in. */
  readonly #parts = new Map<Node, number[]>();
  readonly #terminals: Node[];
  /** The positions to go on from, by progress, so that every way into one is known before it is left. */
  readonly #frontier: (Map<string, { position: Position; trails: Trails }> | undefined)[] = [];
  readonly #found: Trails = [];
  readonly #cutShort = new Set<Question>();

  constructor(model: Model, ground: Ground, questions: readonly Question[]) {
    this.#model = model;
    this.#moves = new Moves(model, ground);
    this.#questions = questions;
    this.#terminals = ground.passesEnds ? [] : model.graph.nodes.filter(({ step }) => step.kind === 'terminal');
    for (const [number, { target, averters }] of questions.entries()) {
      for (const node of new Set([...averters.keys(), ...(target ? [target] : [])])) {
        this.#parts.set(node, [...(this.#parts.get(node) ?? []), number]);
      }
    }
  }

  run(bound: Bound): Answers {
    const triggers = this.#model.graph.nodes.filter(({ step }) => step.kind === 'trigger');
    for (const trigger of triggers) {
      const usual = triggers.length > 1 ? [choose.trigger(trigger)] : [];
      const openings = this.#questions.map(({ opening }) => (opening ? opening(trigger) : usual));
      const trails = openings.map((choices) => choices?.reduce(extend, { length: 0 }));
      this.#arrive({ run: this.#model.enter(trigger), admitted: 0n, lingering: 0n, narrowed: new Map() }, trails);
    }
    const isComplete = this.#explore(bound);
    const paths = this.#questions.flatMap((question, number): [Question, Choice[]][] => {
      const trail = this.#found[number];
      return trail ? [[question, pathOf(trail)]] : [];
    });
    return { paths: new Map(paths), cutShort: this.#cutShort, isComplete };
  }

  #explore(bound: Bound): boolean {
    for (let progress = 0; progress < this.#frontier.length; progress++) {
      for (const { position, trails } of this.#frontier[progress]?.values() ?? []) {
        if (bound.moves <= 0) return false;
        const moves = this.#moves.from(position);
        bound.moves -= moves.length;
        if (moves.length === 0) this.#runOut(trails);
        for (const move of moves) this.#make(move, position, trails);
      }
      this.#frontier[progress] = undefined;
    }
    return true;
  }

  #make({ node, choice, to }: Move, from: Position, trails: Trails): void {
    const extended = trails.map((trail, number) => {
      const counts = trail && choice && includes(this.#questions[number]?.slice ?? 0n, node.bit);
      return counts ? extend(trail, choice) : trail;
    });
    if (to) this.#arrive(to, extended, from);
    else this.#end(extended);
  }

  #arrive(position: Position, trails: Trails, from?: Position): void {
    this.#avert(position, trails, from);
    if (!this.#moves.undecided(position)) {
      const hasEnded = this.#terminals.some((terminal) => this.#moves.hasStarted(position, terminal));
      this.#answer(position, trails, hasEnded);
      if (hasEnded) this.#end(trails);
    }
    if (trails.some(Boolean)) this.#merge(position, trails);
  }

  /** Closes the questions that the steps which have just settled answer with no. */
  #avert({ run }: Position, trails: Trails, from: Position | undefined): void {
    for (const [node, numbers] of this.#parts) {
      const record = recordIn(run, node);
      if (!hasSettled(record) || (from && record === recordIn(from.run, node))) continue;
      for (const number of numbers) {
        const { target, averters } = this.#questions[number] as Question;
        if (node === target ? record.status === 'skipped' : averters.get(node)?.(record)) trails[number] = undefined;
      }
    }
  }

  /** Closes those whose steps have just started, with yes. */
  #answer(position: Position, trails: Trails, hasEnded: boolean): void {
    this.#questions.forEach((question, number) => {
      const trail = trails[number];
      if (!trail || !question.target || !this.#starts(position, question.target, hasEnded)) return;
      const overtaken = this.#overtaken(position, question).map(choose.unfinished);
      this.#found[number] = shorter(this.#found[number], overtaken.reduce(extend, trail));
      trails[number] = undefined;
    });
  }

  /** A step that opens in the instant in which the run ends is cancelled before its body is called. */
  #starts(position: Position, node: Node, hasEnded: boolean): boolean {
    const record = recordIn(position.run, node);
    if (!isOpen(record)) return record.status === 'completed';
    return this.#moves.hasStarted(position, node) && (!hasEnded || node.step.kind === 'terminal');
  }

  /** The open steps that the answer needs to stay open, and whose turn to choose that has not come. */
  #overtaken({ run, lingering }: Position, { target, slice, averters }: Question): Node[] {
    const threats = union(
      [...averters.keys()].filter((node) => !hasSettled(recordIn(run, node))).map((node) => node.slice),
    );
    const candidates = threats & slice & ~lingering;
    return candidates === 0n
      ? []
      : this.#model.graph.among(candidates).filter((node) => node !== target && isOpen(recordIn(run, node)));
  }

  #merge(position: Position, trails: Trails): void {
    const { key, progress } = this.#moves.identify(position);
    this.#frontier[progress] ??= new Map();
    const known = this.#frontier[progress].get(key);
    if (known) known.trails = known.trails.map((trail, number) => shorter(trail, trails[number]));
    else this.#frontier[progress].set(key, { position, trails });
  }

  #end(trails: Trails): void {
    for (const [number, question] of this.#questions.entries()) {
      if (trails[number] && question.target) this.#cutShort.add(question);
    }
    trails.fill(undefined);
  }

  #runOut(trails: Trails): void {
    for (const [number, { target }] of this.#questions.entries()) {
      if (!target) this.#found[number] = shorter(this.#found[number], trails[number]);
    }
  }
}

function extend(before: Trail, choice: Choice): Trail {
  return { length: before.length + 1, last: { choice, before } };
}

function shorter(first: Trail | undefined, second: Trail | undefined): Trail | undefined {
  return first && (!second || first.length <= second.length) ? first : second;
}

function pathOf(trail: Trail): Choice[] {
  const path: Choice[] = [];
  for (let { last } = trail; last; { last } = last.before) path.push(last.choice);
  return path.reverse();
}
