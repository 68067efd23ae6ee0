import { hasSettled, isOpen, type StepRecord } from '../chart/context.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import { choose } from './choices.ts';
import type { StepNode } from './graph.ts';
import { type Move, Moves, type Position, type WalkOptions } from './moves.ts';
import { recordIn, type ScopeModel } from './scope-model.ts';

/**
 * A question asks whether `target` can start before it is prevented. It is prevented once a step in `preventers` has
 * settled with a record that passes that step's test.
 */
export interface Question {
  /** Without a target, the question is whether the run can run out of steps. */
  target?: StepNode;
  /** Only the choices of these steps are listed in the answer's path. */
  slice: StepSet;
  preventers: ReadonlyMap<StepNode, (record: StepRecord) => boolean>;
  /**
   * Returns the first choices of a path that enters at this trigger, or undefined if the question does not apply there.
   */
  opening?: (trigger: StepNode) => Choice[] | undefined;
}

export interface Answers {
  /** This holds the shortest path for each question whose answer is yes. */
  paths: Map<Question, Choice[]>;
  /** These questions were still unanswered on some path when the run ended. */
  cutShort: Set<Question>;
  /** This is false if the walk ran out of budget. A missing path then proves nothing. */
  isComplete: boolean;
}

/** A budget counts the moves that may still be made. Several walks can share one. */
export interface MoveBudget {
  moves: number;
}

/**
 * Returns the budget for this many steps. Branches that merge again need a few moves a step, and the rest is for
 * others.
 */
export function moveBudgetFor(steps: number): MoveBudget {
  return { moves: 4000 + 10 * steps };
}

/** A trail is a path stored as a linked list from its end, so that paths share their beginnings. */
interface Trail {
  length: number;
  last?: { choice: Choice; before: Trail };
}

/** For each question, this holds the shortest path to a position on which the question is still unanswered. */
type Trails = (Trail | undefined)[];

interface FrontierEntry {
  position: Position;
  trails: Trails;
  width: number;
}

/** Moves are slow in a wide chart. If its positions multiply, this limit ends the walk long before the budget would. */
const maxBreadth = 8000;

/** A move costs one unit of work for each step and each question, and this many for the chart's transition. */
const workPerMove = 100;

/**
 * Answers many questions in one walk of the chart.
 *
 * Positions with the same future are merged, whatever their past. All that a question needs from the past is whether
 * its target has been prevented, and that is stored beside the position. So forty routers cost forty times as much as
 * one, unless all their choices matter at the same time.
 */
export function walk(
  model: ScopeModel,
  options: WalkOptions,
  questions: readonly Question[],
  budget: MoveBudget,
): Answers {
  return new Walk(model, options, questions).run(budget);
}

class Walk {
  readonly #model: ScopeModel;
  readonly #moves: Moves;
  readonly #questions: readonly Question[];
  /** This maps each step to the questions of which it is the target or a preventer. */
  readonly #parts = new Map<StepNode, number[]>();
  /**
   * These positions are still to be explored. They are grouped by progress, so all paths into one are known before it
   * is left.
   */
  readonly #frontier: (Map<string, FrontierEntry> | undefined)[] = [];
  /** This is the number of open steps, summed over the frontier. */
  #breadth = 0;
  readonly #found: Trails = [];
  readonly #cutShort = new Set<Question>();

  constructor(model: ScopeModel, options: WalkOptions, questions: readonly Question[]) {
    this.#model = model;
    this.#moves = new Moves(model, options);
    this.#questions = questions;
    for (const [number, { target, preventers }] of questions.entries()) {
      for (const node of new Set([...preventers.keys(), ...(target ? [target] : [])])) {
        const numbers = this.#parts.get(node);
        if (numbers) numbers.push(number);
        else this.#parts.set(node, [number]);
      }
    }
  }

  run(budget: MoveBudget): Answers {
    const triggers = this.#model.graph.nodes.filter(({ step }) => step.kind === 'trigger');
    for (const trigger of triggers) {
      const usual = triggers.length > 1 ? [choose.trigger(trigger)] : [];
      const openings = this.#questions.map(({ opening }) => (opening ? opening(trigger) : usual));
      const trails = openings.map((choices) => choices?.reduce(extend, { length: 0 }));
      this.#arrive({ run: this.#model.enter(trigger), notSkipped: 0n, leftOpen: 0n, narrowed: new Map() }, trails);
    }
    const isComplete = this.#explore(budget);
    const paths = this.#questions.flatMap((question, number): [Question, Choice[]][] => {
      const trail = this.#found[number];
      return trail ? [[question, pathOf(trail)]] : [];
    });
    return { paths: new Map(paths), cutShort: this.#cutShort, isComplete };
  }

  #explore(budget: MoveBudget): boolean {
    for (let progress = 0; progress < this.#frontier.length; progress++) {
      for (const { position, trails, width } of this.#frontier[progress]?.values() ?? []) {
        if (budget.moves <= 0 || this.#breadth > maxBreadth) return false;
        this.#breadth -= width;
        const moves = this.#moves.from(position);
        budget.moves -= moves.length;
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
    this.#model.meter(workPerMove + this.#model.graph.nodes.length + this.#questions.length);
    this.#closePrevented(position, trails, from);
    const blocked = this.#moves.blocked(position);
    for (const [number, { target }] of blocked === 0n ? [] : this.#questions.entries()) {
      if (target && includes(blocked, target.bit)) trails[number] = undefined;
    }
    if (!this.#moves.undecided(position)) {
      const hasEnded = this.#moves.terminals.some((terminal) => this.#moves.hasStarted(position, terminal));
      this.#answer(position, trails, hasEnded);
      if (hasEnded) this.#end(trails);
    }
    if (trails.some(Boolean)) this.#merge(position, trails);
  }

  /** Drops, on this path, the questions whose target has just been skipped or prevented. */
  #closePrevented({ run }: Position, trails: Trails, from: Position | undefined): void {
    const { steps } = run.context;
    const earlier = from?.run.context.steps;
    for (const [node, numbers] of this.#parts) {
      const record = steps[node.index];
      if (!record || record === earlier?.[node.index] || !hasSettled(record)) continue;
      for (const number of numbers) {
        const { target, preventers } = this.#questions[number] as Question;
        if (node === target ? record.status === 'skipped' : preventers.get(node)?.(record)) trails[number] = undefined;
      }
    }
  }

  /** Records a path for each question whose target has just started. */
  #answer(position: Position, trails: Trails, hasEnded: boolean): void {
    this.#questions.forEach((question, number) => {
      const trail = trails[number];
      if (!trail || !question.target || !this.#starts(position, question.target, hasEnded)) return;
      const overtaken = this.#overtaken(position, question).map(choose.unfinished);
      this.#found[number] = shorter(this.#found[number], overtaken.reduce(extend, trail));
      trails[number] = undefined;
    });
  }

  /**
   * Says whether a step starts. One that opens just as the run ends does not, as it is cancelled before its body is
   * called.
   */
  #starts(position: Position, node: StepNode, hasEnded: boolean): boolean {
    const record = recordIn(position.run, node);
    if (!isOpen(record)) return record.status === 'completed';
    return this.#moves.hasStarted(position, node) && (!hasEnded || node.step.kind === 'terminal');
  }

  /**
   * Returns the open steps that must stay unfinished for the answer to hold, and that the walk has not yet left open.
   */
  #overtaken({ run, leftOpen }: Position, { target, slice, preventers }: Question): StepNode[] {
    const mayPrevent = union(
      [...preventers.keys()].filter((node) => !hasSettled(recordIn(run, node))).map((node) => node.slice),
    );
    const candidates = mayPrevent & slice & ~leftOpen;
    return candidates === 0n
      ? []
      : this.#model.graph.among(candidates).filter((node) => node !== target && isOpen(recordIn(run, node)));
  }

  #merge(position: Position, trails: Trails): void {
    const { key, progress, width } = this.#moves.identify(position);
    this.#frontier[progress] ??= new Map();
    const known = this.#frontier[progress].get(key);
    if (known) known.trails = known.trails.map((trail, number) => shorter(trail, trails[number]));
    else {
      this.#frontier[progress].set(key, { position, trails, width });
      this.#breadth += width;
    }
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
