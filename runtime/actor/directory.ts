import type { RunKey } from '../../db/commit.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { isRunId } from '../names.ts';
import type { Node } from '../node/node.ts';
import { engineClosed, noSuch } from '../refusals.ts';
import type { Run } from '../run.ts';
import { Actor } from './actor.ts';
import type { Command } from './messages.ts';

/** The run actors that are in memory on this node. Writing to a run that is not brings it back. */
export class Directory {
  readonly #node: Node;
  readonly #actors = new Map<string, Actor>();
  /** Under `moves: 'own'`, the roots of the runs that this node was asked to start or move. */
  readonly #roots: Set<string> | undefined;
  readonly #windingDown = new Set<Promise<void>>();
  #round: Promise<void> | undefined;

  constructor(node: Node) {
    this.#node = node;
    this.#roots = node.settings.moves === 'own' ? new Set() : undefined;
  }

  /** Commits a new run. Gives undefined if its template has changed or one of its keys is taken. */
  async create(run: Run, created: JournalEntry): Promise<Run | undefined> {
    if (this.#node.closing) throw engineClosed();
    const actor = new Actor(this.#node, run.identity, { run, created });
    this.#actors.set(nameOf(actor.key), actor);
    this.claimRoot(run.identity.rootId);
    return actor.mailbox.visit(false);
  }

  /** Resolves with the run once the command is committed, by whichever node owns the run. */
  async ask(key: RunKey, command: Command): Promise<Run> {
    if (this.#node.closing) throw engineClosed();
    if (!isRunId(key.id)) throw noSuch('run', key.id);
    return this.#actorFor(key).mailbox.ask(command);
  }

  /** Has a run look at its inbox and timers. Gives whether this node could. */
  async poke(key: RunKey): Promise<boolean> {
    if (this.#node.closing) return false;
    return this.#actorFor(key)
      .mailbox.visit(true)
      .then(Boolean, () => false);
  }

  has(key: RunKey): boolean {
    return this.#actors.has(nameOf(key));
  }

  current(key: RunKey): Run | undefined {
    return this.#actors.get(nameOf(key))?.current;
  }

  remove(actor: Actor): void {
    if (this.#actors.get(nameOf(actor.key)) === actor) this.#actors.delete(nameOf(actor.key));
  }

  roots(): string[] | null {
    return this.#roots ? [...this.#roots] : null;
  }

  claimRoot(id: string): void {
    this.#roots?.add(id);
  }

  /** After the lease has lapsed: each actor commits once, and so learns whether its run is still its own. */
  confirmAll(): void {
    for (const actor of this.#actors.values()) actor.mailbox.wake();
  }

  /** Actors take their turns together, once the event loop has delivered all that is ready, so that it folds. */
  nextRound(): Promise<void> {
    this.#round ??= new Promise((resolve) =>
      setImmediate(() => {
        this.#round = undefined;
        resolve();
      }),
    );
    return this.#round;
  }

  awaitAtClose(woundDown: Promise<void>): void {
    this.#windingDown.add(woundDown);
    void woundDown.then(() => this.#windingDown.delete(woundDown));
  }

  async handOver(): Promise<void> {
    await Promise.all([...this.#actors.values()].map((actor) => actor.handOver()));
    await Promise.all(this.#windingDown);
  }

  #actorFor(key: RunKey): Actor {
    const actor = this.#actors.get(nameOf(key)) ?? new Actor(this.#node, key);
    this.#actors.set(nameOf(key), actor);
    return actor;
  }
}

/** An id may be any text that a caller gave. A workspace's name has no line break. */
function nameOf({ workspace, id }: RunKey): string {
  return `${workspace}\n${id}`;
}
