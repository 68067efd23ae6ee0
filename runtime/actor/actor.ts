import { setTimeout as sleep } from 'node:timers/promises';
import type { RunKey } from '../../db/commit.ts';
import { driverError, isDeadlock, isOutage, isUniqueViolation } from '../../db/database.ts';
import { readJournal } from '../../db/history.ts';
import { readInbox } from '../../db/inbox.ts';
import { unclaimed } from '../../db/nodes.ts';
import { findRun } from '../../db/runs.ts';
import { needsNode, nextTimer } from '../../machines/chart/chart.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { Node } from '../node/node.ts';
import { noSuch } from '../refusals.ts';
import { type Run, restoreRun } from '../run.ts';
import { announce } from './announce.ts';
import { Calls } from './calls.ts';
import { obey } from './commands.ts';
import { CommitPlan } from './commit-plan.ts';
import { forward } from './forward.ts';
import { type Mail, Mailbox } from './mailbox.ts';
import type { Command, InboxMessage, Note, Reply } from './messages.ts';
import { takeNote } from './notes.ts';
import { Turn } from './turn.ts';

const outagePauseMs = 200;

/**
 * One run, while it has work on this node: a mailbox and its last committed snapshot. It takes turns. Each empties
 * the mailbox into the chart, commits, and only then acts. If a commit is refused or its fate is unknown, the actor
 * forgets the snapshot, reads the run again and goes over the same mail.
 */
export class Actor {
  readonly key: RunKey;
  readonly mailbox = new Mailbox(() => void this.#work());
  readonly #node: Node;
  readonly #calls: Calls;
  #run: Run | undefined;
  /** The first journal entry of a run that has yet to be committed. */
  #created: JournalEntry | undefined;
  /** A commit that an outage cut off, and what it held. */
  #inDoubt: { run: Run; reports: number } | undefined;
  /** Why the run must fail: its last turn did, for no reason that waiting would cure. */
  #fault: string | undefined;
  #cancelTimer: (() => void) | undefined;
  #working: Promise<void> | undefined;
  #leaving = false;
  /** It has asked to own the run, and so knows which of its bodies have begun. */
  #hasClaimed = false;

  constructor(node: Node, key: RunKey, fresh?: { run: Run; created: JournalEntry }) {
    this.#node = node;
    this.key = { workspace: key.workspace, id: key.id };
    this.#calls = new Calls(node, (report) => this.mailbox.report(report));
    this.#run = fresh?.run;
    this.#created = fresh?.created;
  }

  /** The run as last committed, if no other node can have changed it since. */
  get current(): Run | undefined {
    return this.#calls.inCharge ? this.#run : undefined;
  }

  async handOver(): Promise<void> {
    await this.#calls.interrupt();
    this.#leaving = true;
    this.mailbox.wake();
    await this.#working;
  }

  #work(): Promise<void> {
    this.#working ??= this.#takeTurns();
    return this.#working;
  }

  async #takeTurns(): Promise<void> {
    do {
      await this.#node.actors.nextRound();
      const mail = this.mailbox.take();
      try {
        await this.#takeTurn(mail);
      } catch (error) {
        await this.#recover(error, mail);
      }
    } while (this.mailbox.wantsTurn);
    this.#working = undefined;
    if (this.#run?.owner === this.#node.lease.id) return;
    // All that can be left is the last of a stopped body's log, which only an owner may write.
    this.mailbox.take();
    this.#node.actors.remove(this);
  }

  async #takeTurn(mail: Mail): Promise<void> {
    const node = this.#node;
    const known = this.#run;
    const loaded = known ? undefined : await this.#load(mail);
    const before = known ?? loaded?.run;
    if (!before) return;
    const inbox: InboxMessage[] = JSON.parse(
      loaded?.inbox ?? (mail.checksInbox ? await readInbox(node.database, this.key) : '[]'),
    );
    const retries = [...mail.asks.map(({ command }) => command), ...inbox.map(({ message }) => message)].some(
      ({ type }) => type === 'retry',
    );
    const journal = retries ? await readJournal(node.database.orm, this.key) : [];

    const turn = new Turn(before, node.settings.clock.now(), node.settings.limits, this.#created);
    if (this.#fault !== undefined && !turn.hasEnded) turn.apply({ type: 'run.failed', error: this.#fault });
    if (loaded?.ownerDied) turn.interruptAll();
    turn.takeReports(mail.reports);
    const replies = inbox.map((stored) => takeStored(turn, stored, journal));
    turn.fireTimers(turn.now);
    const answers = mail.asks.map(({ command }) => obey(turn, command, journal));
    turn.completeWaits();

    const owner = this.#nextOwner(turn);
    // What was only remembered may be stale, so even a turn that changes nothing goes through the fence.
    const idle =
      loaded && owner === before.owner && owner !== node.lease.id && inbox.length + turn.entries.length === 0;
    if (idle) {
      this.#rest(before);
      mail.settle(before, answers);
      return;
    }
    const plan = new CommitPlan(turn, owner);
    for (const [index, { id, wantsReply }] of inbox.entries()) {
      if (wantsReply) plan.add('replied', { id, reply: JSON.stringify(replies[index]) });
      else plan.add('consumed', { id });
    }
    if (plan.children.length > 0) await plan.addChildren(node);
    await this.#commit(plan, before, mail, answers, known !== undefined && before.owner === owner);
  }

  async #commit(plan: CommitPlan, before: Run, mail: Mail, answers: Reply[], continues: boolean): Promise<void> {
    const node = this.#node;
    const { after } = plan;
    const { term } = node.lease;
    this.#created = undefined;
    this.#hasClaimed ||= after.owner === node.lease.id;
    this.#inDoubt = { run: after, reports: mail.reports.length };
    const landed = await node.committer.commit(this.key.id, plan.commit, plan.bytes);
    this.#inDoubt = undefined;
    if (!landed) {
      this.#run = undefined;
      if (before.version === 0) mail.settle(undefined, answers);
      else this.mailbox.putBack(mail);
      return;
    }

    this.#fault = undefined;
    if (after.owner === node.lease.id) {
      this.#run = after;
      this.#setTimer(after);
      this.#calls.follow(after, continues ? plan.changed : after.identity.template.chart.steps.all, term);
    } else {
      this.#rest(after);
    }
    const announced = announce(node, plan, before);
    if (announced) await announced;
    mail.settle(after, answers);
  }

  /** Gives nothing where the run is gone or is another node's, and has then dealt with the mail. */
  async #load(mail: Mail): Promise<{ run: Run; inbox: string; ownerDied: boolean } | undefined> {
    const node = this.#node;
    const stored = await findRun(node.database, this.key);
    const doubt = this.#inDoubt;
    this.#inDoubt = undefined;
    // Reports that an outage left in doubt must not count twice if their commit did land.
    if (doubt && stored?.version === doubt.run.version && stored.owner === doubt.run.owner)
      mail.reports.splice(0, doubt.reports);
    if (stored?.owner !== node.lease.id) {
      this.#calls.stopAll();
      this.#cancelTimer?.();
      mail.reports.length = 0;
    }
    if (!stored) {
      mail.fail(noSuch('run', this.key.id));
      return undefined;
    }
    node.actors.claimRoot(stored.rootId);
    const foreign = stored.owner !== null && stored.owner !== unclaimed && stored.owner !== node.lease.id;
    if (foreign && (stored.leaseHolds || (stored.leaseHolds === false && node.lease.inGracePeriod))) {
      node.peers.announceWork();
      mail.redirect((command) => forward(node, this.key, command));
      return undefined;
    }
    const ownerDied = foreign || (stored.owner === node.lease.id && !this.#hasClaimed);
    return { run: await restoreRun(node, this.key, stored), inbox: stored.inbox, ownerDied };
  }

  /** A run needs an owner only while it has bodies to execute. One that this node cannot serve is left for another. */
  #nextOwner({ before, snapshot }: Turn): string | null {
    const { lease, slots, peers, closing } = this.#node;
    if (!needsNode(snapshot)) return null;
    if (before.owner === lease.id) return this.#leaving ? unclaimed : lease.id;
    const hasBodies = before.identity.template.unregistered.every(({ id }) =>
      snapshot.context.unregistered.includes(id),
    );
    return hasBodies && !closing && (slots.free > 0 || !peers.present) ? lease.id : unclaimed;
  }

  #setTimer({ snapshot }: Run): void {
    this.#cancelTimer?.();
    const next = nextTimer(snapshot);
    this.#cancelTimer = next && this.#node.settings.clock.at(next.dueAt, () => this.mailbox.wake());
  }

  /** The run is only rows again. */
  #rest({ snapshot }: Run): void {
    this.#run = undefined;
    this.#calls.stopAll();
    this.#cancelTimer?.();
    const next = nextTimer(snapshot);
    if (next) this.#node.sweeper.wakeBy(next.dueAt);
  }

  async #recover(error: unknown, mail: Mail): Promise<void> {
    const node = this.#node;
    const mayOwn = this.#calls.size > 0 || mail.reports.length > 0;
    const passing = isOutage(error) || isDeadlock(error);
    this.#run = undefined;
    this.#created = undefined;
    if (!isOutage(error)) this.#inDoubt = undefined;
    if (isUniqueViolation(error) && mail.asks.some(({ command }) => command.type === 'retry')) {
      mail.fail(new RunchartError('conflict', 'Another run with the same dedupKey is unfinished'));
      return;
    }
    // Callers are told, since they can ask again. What the bodies reported is kept, since nobody else has it.
    mail.fail(error);
    const failedBefore = this.#fault !== undefined;
    if (!passing) {
      node.settings.logger.error({ err: driverError(error), runId: this.key.id }, "a run's turn failed");
      this.#fault = `The engine could not go on with this run: ${messageOf(driverError(error))}`;
    }
    if (node.closing || (passing ? !mayOwn : failedBefore)) {
      this.#hasClaimed = false;
      this.#calls.stopAll();
      this.#cancelTimer?.();
      return;
    }
    if (passing) this.mailbox.putBack(mail);
    else this.mailbox.wake();
    await sleep(passing ? outagePauseMs : 0);
  }
}

function takeStored(turn: Turn, { message, wantsReply, at }: InboxMessage, journal: readonly JournalEntry[]): Reply {
  // What came in time counts, however long it then lay in the inbox.
  turn.fireTimers(Math.min(at, turn.now));
  if (wantsReply) return obey(turn, message as Command, journal);
  takeNote(turn, message as Note);
  return {};
}
