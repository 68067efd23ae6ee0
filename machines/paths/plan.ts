// This file chooses a small set of paths that together reach every goal that the search can find.
import { Explorer, isOver } from './explorer.ts';
import {
  choiceKinds,
  describeGoal,
  type Goal,
  type GoalKind,
  goalKinds,
  goalsOf,
  keyOf,
  uniqueGoals,
} from './goals.ts';
import type { PathModel, Position } from './model.ts';
import type { Move } from './moves.ts';

export interface PlannedPath {
  description: string;
  moves: Move[];
  covers: Goal[];
}

export interface Plan {
  paths: PlannedPath[];
  /** These are all the template's goals. One that no path covers may be impossible, or only hard to find. */
  goals: Goal[];
}

/** Goals are covered in two passes, so that the first paths have no failures and later paths add them. */
const passes: (readonly GoalKind[])[] = [choiceKinds, goalKinds];
const maxPhrases = 5;

export function planPaths(model: PathModel): Plan {
  return new Planner(model).plan();
}

class Planner {
  readonly #model: PathModel;
  readonly #explorer: Explorer;
  /** A new path may go through any of these positions. Following a path adds the alternatives that it passes. */
  readonly #candidates: Set<Position>;
  readonly #covered = new Set<string>();
  readonly #paths = new Map<string, PlannedPath>();
  readonly #descriptions = new Set<string>();
  #wantedKinds: readonly GoalKind[] = [];

  constructor(model: PathModel) {
    this.#model = model;
    this.#explorer = new Explorer(model);
    this.#candidates = new Set(this.#explorer.found);
  }

  plan(): Plan {
    const { script, chart } = this.#model;
    const [defaultStart] = this.#explorer.starts;
    if (defaultStart) this.#add(this.#followToEnd(defaultStart));
    for (const kinds of passes) {
      this.#wantedKinds = kinds;
      // A path from the start has the most choices ahead of it, so it can cover the most goals.
      while (defaultStart && this.#addIfNew(defaultStart));
      // A value may decide something much later in the run, so each move that has not been made yet is tried once.
      const tried = new Set<Move>();
      for (const position of this.#candidates) {
        const { move } = position;
        const isUntried = this.#steers(move) && !tried.has(move);
        if (isUntried) tried.add(move);
        if (isUntried || this.#gain(position.goals) > 0) this.#addIfNew(position);
      }
    }
    if (defaultStart) this.#addOtherOrders(defaultStart);
    return { paths: [...this.#paths.values()], goals: goalsOf(chart.scopes.steps, script) };
  }

  #addIfNew(through: Position): boolean {
    const end = this.#followToEnd(through);
    const isNew = this.#gain(trailOf(end).flatMap(({ goals }) => goals)) > 0;
    if (isNew) this.#add(end);
    return isNew;
  }

  #steers(move: Move): boolean {
    if (move.type !== 'finish') return move.type === 'start';
    const ways = this.#model.script.finishesOf(move.step, move.frame);
    return ways.find(({ route }) => route === move.route) !== move;
  }

  #gain(goals: readonly Goal[]): number {
    return goals.filter((goal) => this.#wantedKinds.includes(goal.kind) && !this.#covered.has(keyOf(goal))).length;
  }

  /**
   * Follows a path to the end of the run. It prefers moves that reach new goals, and avoids those that fail the run
   * or a block.
   */
  #followToEnd(from: Position): Position {
    for (let position = from; ; ) {
      const next = this.#explorer.next(position);
      for (const each of next) this.#candidates.add(each);
      const scores = next.map((each) => (failuresIn(each) > failuresIn(position) ? -1 : this.#scoreOf(each)));
      const best = next[scores.indexOf(Math.max(...scores))];
      if (!best) return position;
      position = best;
    }
  }

  /**
   * Scores a move by its new goals. A failed attempt reaches none itself, but leads to a retry or a tolerated failure.
   */
  #scoreOf({ move, goals, run }: Position): number {
    const gain = this.#gain(goals);
    if (move.type !== 'fail' || goals.length > 0) return gain;
    const instance = this.#model.instanceAt(run, move);
    if (!instance) return gain;
    const { step, record } = instance;
    const wants = (kind: GoalKind): boolean => this.#gain([{ kind, stepId: step.id }]) > 0;
    if (wants('retry')) return Number(record.attempts === 1);
    return Number(step.continueOnFail && wants('failure'));
  }

  /**
   * Adds paths on which parallel steps finish in reverse or in a seeded random order. The search uses the template's
   * order.
   */
  #addOtherOrders(start: Position): void {
    let seed = 1;
    const draw = (count: number): number => {
      seed = (seed * 48271) % 2147483647;
      return seed % count;
    };
    const orders: [string, (count: number) => number][] = [
      ['parallel steps finish last first', (count) => count - 1],
      ['parallel steps finish in a mixed order', draw],
      ['parallel steps finish in another mixed order', draw],
    ];
    for (const [description, pick] of orders) {
      let position = start;
      let overlapped = false;
      while (!isOver(position)) {
        const executing = this.#model.executing(position);
        const { step, frame } = executing[pick(executing.length || 1)] ?? {};
        const finishes = step && !position.question ? this.#model.script.finishesOf(step.id, frame) : [];
        const move = finishes[pick === draw ? draw(finishes.length || 1) : 0];
        const [next] = move ? this.#explorer.tryMove(position, move) : this.#explorer.next(position);
        if (!next) break;
        overlapped ||= executing.length > 1;
        position = next;
      }
      if (overlapped && isOver(position)) this.#add(position, description);
    }
  }

  #add(end: Position, given?: string): void {
    const trail = trailOf(end);
    const moves = trail.map(({ move }) => move);
    const identity = JSON.stringify(moves);
    if (this.#paths.has(identity)) return;
    const covers = uniqueGoals(trail.flatMap(({ goals }) => goals));
    const wording = given ?? this.#describe(covers);
    const description = this.#descriptions.has(wording) ? `${wording} (path ${this.#paths.size + 1})` : wording;
    this.#descriptions.add(description);
    this.#paths.set(identity, { description, moves: this.#model.script.agreeWithRoutes(moves), covers });
    for (const goal of covers) this.#covered.add(keyOf(goal));
  }

  /** Describes a path by its choices. If there are many, it names only those that no earlier path made. */
  #describe(covers: readonly Goal[]): string {
    const hasOneTrigger = this.#model.chart.steps.all.filter(({ kind }) => kind === 'trigger').length === 1;
    const choices = covers.filter(
      ({ kind }) => kind !== 'step' && kind !== 'items' && !(kind === 'trigger' && hasOneTrigger),
    );
    if (choices.length === 0 && this.#paths.size === 0) return 'every step succeeds';
    const fresh = (goals: readonly Goal[]): Goal[] => goals.filter((goal) => !this.#covered.has(keyOf(goal)));
    const options = [choices.length > maxPhrases ? fresh(choices) : choices, fresh(covers)];
    const phrases = (options.find((goals) => goals.length > 0) ?? covers).map(describeGoal);
    const more = phrases.length > maxPhrases ? `, and ${phrases.length - maxPhrases} more` : '';
    return phrases.slice(0, maxPhrases).join(', ') + more;
  }
}

/** Counts the frames that have failed, or are about to. */
function failuresIn({ run }: Position): number {
  return [run, ...run.frames.values()].filter(({ context }) => context.error !== null).length;
}

function trailOf(end: Position): Position[] {
  const trail: Position[] = [];
  for (let position: Position | undefined = end; position; position = position.previous) trail.push(position);
  return trail.reverse();
}
