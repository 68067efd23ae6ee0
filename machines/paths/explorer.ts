import type { ActorLogic, Snapshot } from 'xstate';
import { adjacencyMapToArray, getAdjacencyMap } from 'xstate/graph';
import { pathOf, type StepInstance } from '../chart/frame.ts';
import { ReducerError } from '../chart/reducers.ts';
import type { PathModel, Position } from './model.ts';
import type { Move } from './moves.ts';

/** The search expands about this many positions, divided among the steps. */
const budget = 1000;
const maxStepsOffered = 4;

/** `xstate/graph` walks over these vertices. The vertex before the run's start has no position. */
type Vertex = Snapshot<undefined> & { position?: Position };
type Edge = { type: Move['type']; index: number; to: Position };

export function isOver({ run }: Position): boolean {
  return run.machine.status !== 'active';
}

/**
 * Finds the positions that test paths are made of. Parallel steps move one after another, since trying every order
 * multiplies the positions with each branch.
 */
export class Explorer {
  /** The search reached these positions. The nearest to the start come first. */
  readonly found: readonly Position[];
  readonly starts: readonly Position[];
  readonly #model: PathModel;
  readonly #next = new Map<Position, Position[]>();

  constructor(model: PathModel) {
    this.#model = model;
    this.starts = model.script.starts.map((move) => model.play(undefined, move));
    this.found = this.#search();
  }

  /** Returns the positions that one move can lead to. The first is the default, in which the step simply succeeds. */
  next(from: Position): readonly Position[] {
    const known = this.#next.get(from);
    if (known || isOver(from)) return known ?? [];
    const [first, ...others] = from.question ? [] : this.#model.executing(from);
    let latest = this.#outcomesOf(from, first);
    const next = [...latest];
    // A step whose success ends the run or a block would hide the steps parallel to it, so each of them is also tried first.
    for (const step of others.slice(0, maxStepsOffered - 1)) {
      if (!latest.some((each) => each.move.type === 'finish' && (isOver(each) || this.#cancels(each, step)))) break;
      latest = this.#outcomesOf(from, step);
      next.push(...latest);
    }
    this.#next.set(from, next);
    return next;
  }

  /** Returns a list with the position after the move, or an empty list if a reducer refuses the move's sample. */
  tryMove(from: Position, move: Move): Position[] {
    try {
      return [this.#model.play(from, move)];
    } catch (error) {
      if (error instanceof ReducerError) return [];
      throw error;
    }
  }

  #cancels({ run }: Position, { frame, step }: StepInstance): boolean {
    const record = this.#model.instanceAt(run, { frame, step: step.id })?.record;
    return record === undefined || record.status === 'cancelled';
  }

  #outcomesOf(from: Position, step: StepInstance | undefined): Position[] {
    return this.#model.movesOf(from, step).flatMap((move) => this.tryMove(from, move));
  }

  #search(): Position[] {
    const model = this.#model;
    const root: Vertex = { status: 'active', output: undefined, error: undefined };
    const logic: ActorLogic<Vertex, Edge> = {
      getInitialSnapshot: () => root,
      transition: (_, { to }) => ({ ...root, position: to }),
      getPersistedSnapshot: (vertex) => vertex,
    };
    const visits = new Map<string, number>();
    const maxVisits = Math.max(2, budget / model.chart.scopes.steps.length);
    const adjacency = getAdjacencyMap(logic, {
      events: ({ position }) =>
        (position ? this.next(position) : this.starts).map((to, index) => ({ type: to.move.type, index, to })),
      serializeEvent: ({ index }) => String(index),
      serializeState: ({ position }) => (position ? model.signature(position) : ''),
      // Choices that stay open for long multiply the ways to arrive at a step, so only the first few are followed.
      stopWhen: ({ position }) => {
        if (!position) return false;
        const place = placeOf(model, position);
        visits.set(place, (visits.get(place) ?? 0) + 1);
        return (visits.get(place) ?? 0) > maxVisits;
      },
    });
    return adjacencyMapToArray(adjacency).map(({ event }) => event.to);
  }
}

/**
 * Returns the key under which visits are counted. It holds the type of the move, the step that it concerns, and that
 * step's attempt. Later items and rounds are counted apart, so that the search reaches the last.
 */
function placeOf(model: PathModel, position: Position): string {
  const { move, run } = position;
  const instance =
    'step' in move && move.type !== 'answer' ? model.instanceAt(run, move) : model.executing(position)[0];
  const frame = 'frame' in move ? move.frame : (instance?.frame ?? '');
  const step = 'step' in move ? move.step : instance?.step.id;
  const turns = pathOf(frame).reduce((sum, index) => sum + index, 0);
  return `${move.type} ${step} ${instance?.record.attempts} ${turns} ${move.type === 'answer' ? move.value : ''}`;
}
