import { byteSize } from '../json.ts';
import type { Spawn, TaskOutcome } from './wait.ts';

/** An attempt tracks the tasks and child runs that it spawned, and any other ids that it waits for. */
export interface TrackedTask {
  id: string;
  spawn?: Spawn;
  /** This is false while the wait's `concurrency` holds the task back. */
  started: boolean;
  outcome?: TaskOutcome;
}

/** A record that has been through JSON holds a plain list. `TaskList.of` takes either. */
export type Tasks = TaskList | readonly TrackedTask[];

/** This says how far a wait for some of the tasks has got. */
export interface Tally {
  awaited: ReadonlySet<string>;
  ended: number;
  failed: number;
}

interface Fields {
  chunks: readonly (readonly TrackedTask[])[];
  /** The lists that are derived from one another share this map. */
  positions: ReadonlyMap<string, number>;
  /** This counts the spawned tasks that have started and not ended. */
  running: number;
  /** Every task before this position has started. */
  next: number;
  spawnBytes: number;
  outcomeBytes: number;
}

const chunkLength = 128;
const noTasks: readonly TrackedTask[] = [];
const converted = new WeakMap<readonly TrackedTask[], TaskList>();

/**
 * The tasks of one attempt, as an immutable list in which starting or ending one is cheap however many there are. It
 * is kept in chunks, of which a change copies one, and it is stored as a plain list.
 */
export class TaskList {
  readonly #fields: Fields;
  #lastTally: (Tally & { ids: readonly string[] }) | undefined;

  private constructor(fields: Fields) {
    this.#fields = fields;
  }

  static of(tasks: Tasks = noTasks): TaskList {
    if (tasks instanceof TaskList) return tasks;
    const list = converted.get(tasks) ?? new TaskList(fieldsOf(tasks));
    converted.set(tasks, list);
    return list;
  }

  get length(): number {
    return this.#fields.positions.size;
  }

  /** This is the rough size of the list as JSON. */
  get bytes(): number {
    return this.#fields.spawnBytes + this.#fields.outcomeBytes;
  }

  get outcomeBytes(): number {
    return this.#fields.outcomeBytes;
  }

  find(id: string): TrackedTask | undefined {
    const { chunks, positions } = this.#fields;
    const position = positions.get(id);
    return position === undefined ? undefined : taskAt(chunks, position);
  }

  /** Counts how many of these ids have ended. Asking again with the same array is cheap, also after a change. */
  tally(ids: readonly string[]): Tally {
    if (this.#lastTally?.ids !== ids) {
      const awaited = new Set(ids);
      const outcomes = [...awaited].flatMap((id) => this.find(id)?.outcome ?? []);
      const failed = outcomes.filter(({ error }) => error !== undefined).length;
      this.#lastTally = { ids, awaited, ended: outcomes.length, failed };
    }
    return this.#lastTally;
  }

  /** Ends a task. An outcome is ignored if its task is unknown or has ended. */
  withOutcome(outcome: TaskOutcome): TaskList {
    const { chunks, positions, running, outcomeBytes } = this.#fields;
    const position = positions.get(outcome.id);
    if (position === undefined) return this;
    const task = taskAt(chunks, position);
    if (task.outcome) return this;
    const changed = new TaskList({
      ...this.#fields,
      chunks: withTask(chunks, position, { ...task, outcome }),
      running: running - Number(isRunning(task)),
      outcomeBytes: outcomeBytes + bytesOfOutcome(outcome),
    });
    const tally = this.#lastTally;
    changed.#lastTally = tally?.awaited.has(outcome.id)
      ? { ...tally, ended: tally.ended + 1, failed: tally.failed + Number(outcome.error !== undefined) }
      : tally;
    return changed;
  }

  /** Starts the tasks that were held back, in order, until `maxRunning` are in progress. */
  launch(maxRunning: number): TaskList {
    let { chunks, running, next } = this.#fields;
    for (let room = maxRunning - running; room > 0 && next < this.length; next++) {
      const task = taskAt(chunks, next);
      if (task.started) continue;
      const started = { ...task, started: true };
      chunks = withTask(chunks, next, started);
      running += Number(isRunning(started));
      room--;
    }
    const changed = new TaskList({ ...this.#fields, chunks, running, next });
    changed.#lastTally = this.#lastTally;
    return changed;
  }

  /** Returns the tasks that may differ between an earlier list and this one, as each of the two has them. */
  changesSince(earlier: TaskList): { before: TrackedTask[]; after: TrackedTask[] } {
    const [from, to] = [earlier.#fields, this.#fields];
    if (from.positions !== to.positions) return { before: earlier.toJSON(), after: this.toJSON() };
    const differing = (own: Fields, other: Fields): TrackedTask[] =>
      own.chunks.flatMap((chunk, place) =>
        chunk === other.chunks[place] ? [] : chunk.filter((task, index) => task !== other.chunks[place]?.[index]),
      );
    return { before: differing(from, to), after: differing(to, from) };
  }

  toJSON(): TrackedTask[] {
    return this.#fields.chunks.flat();
  }
}

export function bytesOfOutcome({ output, error }: TaskOutcome): number {
  return byteSize(error ?? output ?? null);
}

function isRunning({ spawn, started, outcome }: TrackedTask): boolean {
  return spawn !== undefined && started && !outcome;
}

function fieldsOf(tasks: readonly TrackedTask[]): Fields {
  return {
    chunks: Array.from({ length: Math.ceil(tasks.length / chunkLength) }, (_, place) =>
      tasks.slice(place * chunkLength, (place + 1) * chunkLength),
    ),
    positions: new Map(tasks.map(({ id }, position) => [id, position])),
    running: tasks.filter(isRunning).length,
    next: 0,
    spawnBytes: tasks.reduce((sum, task) => sum + JSON.stringify({ ...task, outcome: undefined }).length, 0),
    outcomeBytes: tasks.reduce((sum, { outcome }) => sum + (outcome ? bytesOfOutcome(outcome) : 0), 0),
  };
}

function taskAt(chunks: Fields['chunks'], position: number): TrackedTask {
  return chunks[Math.floor(position / chunkLength)]?.[position % chunkLength] as TrackedTask;
}

function withTask(chunks: Fields['chunks'], position: number, task: TrackedTask): Fields['chunks'] {
  const place = Math.floor(position / chunkLength);
  return chunks.with(place, (chunks[place] ?? []).with(position % chunkLength, task));
}
