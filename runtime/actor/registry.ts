import type { JournalEntry } from '../../machines/chart/events.ts';
import type { CommandEntry, RunKey } from '../../machines/commit.ts';
import { noSuch } from '../../machines/errors.ts';
import type { Command } from '../core/messages.ts';
import type { Run } from '../core/run.ts';
import { isRunId } from '../names.ts';
import { engineClosed } from '../refusals.ts';
import type { ActorParent } from './actor.ts';
import { Actor } from './actor.ts';
import type { ActorHost } from './host.ts';

/** Holds the actors that are in memory on this node. Sending to a run that has no actor here makes one. */
export class ActorRegistry implements ActorParent {
  /** This is roughly how much the runs that this node owns take in memory. */
  heldBytes = 0;
  readonly #host: ActorHost;
  readonly #actors = new Map<string, Actor>();
  /** Under `moves: 'own'`, the roots of the runs that this node was asked to start or move. */
  readonly #roots: Set<string> | undefined;
  #round: Promise<void> | undefined;

  constructor(host: ActorHost) {
    this.#host = host;
    this.#roots = host.settings.moves === 'own' ? new Set() : undefined;
  }

  /** Commits a new run. Gives undefined if its template has changed or one of its keys is taken. */
  async create(run: Run, created: JournalEntry): Promise<Run | undefined> {
    if (this.#host.lifecycle.closing) throw engineClosed();
    const actor = new Actor(this.#host, this, run.identity, { run, created });
    this.#actors.set(nameOf(actor.key), actor);
    this.claimRoot(run.identity.rootId);
    return actor.mailbox.nextTurn(false);
  }

  /** Resolves once these runs have read their inboxes. Their mail is stored, so a failure here is not reported. */
  async catchUp(workspace: string, runIds: readonly string[]): Promise<void> {
    const left = [...new Set(runIds)];
    // Each answer is dropped as it comes, since it holds its whole run.
    const drop = (): void => {};
    const catchUp = (id: string): Promise<void> => this.ask({ workspace, id }, { type: 'catchUp' }).then(drop, drop);
    while (left.length > 0) await Promise.all(left.splice(0, 200).map(catchUp));
  }

  /**
   * Resolves with the run once the command is committed, by whichever node owns the run. With `auditEntry`, the command
   * is refused unless this node can commit the two together.
   */
  async ask(key: RunKey, command: Command, auditEntry?: CommandEntry): Promise<Run> {
    if (this.#host.lifecycle.closing) throw engineClosed();
    if (!isRunId(key.id)) throw noSuch('run', key.id);
    return this.#actorFor(key).mailbox.ask(command, auditEntry);
  }

  /** Has a run check its inbox and its timers. Gives false if this node could not load the run. */
  async wake(key: RunKey): Promise<boolean> {
    if (this.#host.lifecycle.closing) return false;
    return this.#actorFor(key)
      .mailbox.nextTurn(true)
      .then(Boolean, () => false);
  }

  has(key: RunKey): boolean {
    return this.#actors.has(nameOf(key));
  }

  current(key: RunKey): Run | undefined {
    return this.#actors.get(nameOf(key))?.current;
  }

  addHeldBytes(bytes: number): void {
    this.heldBytes += bytes;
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

  /** Has each actor commit once, and so learn whether it still owns its run. This is needed after the lease has lapsed. */
  confirmAll(): void {
    for (const actor of this.#actors.values()) actor.mailbox.wake();
  }

  /** Actors take their turns together, after the event loop has delivered all that is ready, so that commits are shared. */
  nextRound(): Promise<void> {
    this.#round ??= new Promise((resolve) =>
      setImmediate(() => {
        this.#round = undefined;
        resolve();
      }),
    );
    return this.#round;
  }

  async handOver(): Promise<void> {
    await Promise.all([...this.#actors.values()].map((actor) => actor.handOver()));
    await this.#host.stopping.drained();
  }

  #actorFor(key: RunKey): Actor {
    const actor = this.#actors.get(nameOf(key)) ?? new Actor(this.#host, this, key);
    this.#actors.set(nameOf(key), actor);
    return actor;
  }
}

/** A line break can separate the two, because a workspace's name never has one. */
function nameOf({ workspace, id }: RunKey): string {
  return `${workspace}\n${id}`;
}
