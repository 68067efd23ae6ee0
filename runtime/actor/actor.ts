import { setTimeout as sleep } from 'node:timers/promises';
import { driverError, isDeadlock, isOutage, isUniqueViolation } from '../../db/database.ts';
import { type InboxPage, readInbox } from '../../db/inbox.ts';
import { findRun, type StoredRun } from '../../db/runs.ts';
import { hasTag, nextTimer } from '../../machines/chart/chart.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { type RunKey, unclaimed } from '../../machines/commit.ts';
import { messageOf, noSuch, RunchartError } from '../../machines/errors.ts';
import { hasEnded } from '../../machines/run.ts';
import type { CommitPlan } from '../core/commit-plan.ts';
import { decide, needsJournal } from '../core/decide.ts';
import type { InboxMessage, Reply } from '../core/messages.ts';
import { inputBytesOf, type Run } from '../core/run.ts';
import type { TemplateVersion } from '../core/template-version.ts';
import { readDigest } from '../read-digest.ts';
import { restoreRun } from '../run.ts';
import { Calls } from './calls.ts';
import type { ActorHost } from './host.ts';
import { type Mail, Mailbox } from './mailbox.ts';

const outagePauseMs = 200;
/** An actor with its calls takes about this much memory besides its run's values. */
const actorBytes = 8 * 1024;

/** What an actor needs from the registry that holds it. */
export interface ActorParent {
  /** Resolves when it is time for actors to take their next turns. */
  nextRound(): Promise<void>;
  claimRoot(rootId: string): void;
  /** Notes that the actors hold this many bytes more, or fewer. */
  addHeldBytes(bytes: number): void;
  remove(actor: Actor): void;
}

/**
 * One run, while it has work on this node. It holds a mailbox and the last committed snapshot, and takes turns. In each
 * turn it gives the mail to the core, commits what the core decided, and only then performs the effects. If a commit is
 * refused, or it is unknown whether it was stored, the actor reads the run again and handles the same mail once more.
 */
export class Actor {
  readonly key: RunKey;
  readonly mailbox = new Mailbox(() => void this.#work());
  readonly #host: ActorHost;
  readonly #parent: ActorParent;
  readonly #calls: Calls;
  #run: Run | undefined;
  /** The first journal entry of a run that has yet to be committed. */
  #created: JournalEntry | undefined;
  /** A commit that an outage interrupted, which may or may not have been stored, and how many reports it held. */
  #uncertainCommit: { run: Run; reports: number } | undefined;
  /** The error of the last turn, if trying again later would not help. The next turn fails the run with it. */
  #fault: string | undefined;
  #cancelTimer: (() => void) | undefined;
  #working: Promise<void> | undefined;
  #isHandingOver = false;
  /** Whether this actor has asked to own the run. If it has, it knows which of the run's bodies have begun. */
  #hasClaimed = false;
  #heldBytes = 0;
  /** Gives back this turn's part of the node's read budget. */
  #releaseRead: (() => void) | undefined;

  constructor(host: ActorHost, parent: ActorParent, key: RunKey, fresh?: { run: Run; created: JournalEntry }) {
    this.#host = host;
    this.#parent = parent;
    this.key = { workspace: key.workspace, id: key.id };
    this.#calls = new Calls(host, key.id, (report) => this.mailbox.report(report));
    this.#run = fresh?.run;
    this.#created = fresh?.created;
  }

  /** The run as last committed, if no other node can have changed it since. */
  get current(): Run | undefined {
    return this.#calls.ownsRun ? this.#run : undefined;
  }

  async handOver(): Promise<void> {
    await this.#calls.interrupt();
    this.#isHandingOver = true;
    this.mailbox.wake();
    await this.#working;
  }

  #work(): Promise<void> {
    this.#working ??= this.#takeTurns();
    return this.#working;
  }

  async #takeTurns(): Promise<void> {
    do {
      await this.#parent.nextRound();
      const mail = this.mailbox.take();
      try {
        await this.#takeTurn(mail);
        this.#releaseRead?.();
      } catch (error) {
        this.#releaseRead?.();
        await this.#recover(error, mail);
      }
    } while (this.mailbox.wantsTurn);
    this.#working = undefined;
    if (this.#run?.owner === this.#host.lease.id) return;
    // The mailbox can now hold only the end of a stopped body's log. That is dropped, because only an owner may write it.
    this.mailbox.take();
    this.#hold(0);
    this.#parent.remove(this);
  }

  async #takeTurn(mail: Mail): Promise<void> {
    const { database, settings, lease, acceptsRuns } = this.#host;
    const known = this.#run;
    const loaded = known ? undefined : await this.#load(mail);
    const before = known ?? loaded?.run;
    if (!before) return;
    const page =
      loaded?.page ?? (mail.checksInbox ? await this.#read((max) => readInbox(database, this.key, max)) : undefined);
    const inbox: InboxMessage[] = JSON.parse(page?.inbox ?? '[]');
    // Callers are answered only after all the mail that was stored before they asked.
    if (page?.hasMoreInbox) this.mailbox.postponeCallers(mail);
    const commands = mail.asks.map(({ command }) => command);
    const journal = needsJournal(commands, inbox)
      ? await readDigest(database.orm, before, settings.limits, 'retry')
      : undefined;

    const { plan, replies } = decide(
      before,
      {
        reports: mail.reports,
        commands,
        inbox,
        hasMoreInbox: page?.hasMoreInbox,
        journal,
        created: this.#created,
        ownerDied: loaded?.ownerDied,
        fault: this.#fault,
      },
      {
        now: settings.clock.now(),
        limits: settings.limits,
        evaluator: settings.evaluator,
        publicUrl: settings.publicUrl,
        notify: settings.notify,
        nodeId: lease.id,
        acceptsRuns: acceptsRuns(this.key),
        isHandingOver: this.#isHandingOver || this.#givesWay(),
      },
    );
    for (const entry of mail.auditEntries(replies)) plan.add('audited', entry);
    const { owner } = plan.after;
    const isUnchanged = inbox.length + plan.entries.length === 0 && !plan.commit.audited;
    // A run that was just read and has not changed needs no commit. A remembered run may be stale, so it is committed
    // even when nothing has changed, and the check of its version then finds that out.
    if (loaded && owner === before.owner && owner !== lease.id && isUnchanged) {
      this.#unload(before);
      mail.settle(before, replies);
      return;
    }
    if (plan.children.length > 0) await this.#addChildren(plan);
    await this.#commit(plan, before, mail, replies, known !== undefined && before.owner === owner);
  }

  /** Whether the run should wait for its next steps in the database, and not on this node. */
  #givesWay(): boolean {
    const { lifecycle, isFull } = this.#host;
    if (lifecycle.draining) return this.#calls.isIdle;
    return isFull() && this.#calls.haveAllEnded;
  }

  async #addChildren(plan: CommitPlan): Promise<void> {
    const templates = new Map<string, TemplateVersion>();
    for (const { spawn } of plan.children) {
      templates.set(
        spawn.id,
        await this.#host.catalog.version(this.key.workspace, spawn.templateId, spawn.templateVersion),
      );
    }
    plan.addChildren(({ id }) => templates.get(id) as TemplateVersion);
  }

  async #commit(plan: CommitPlan, before: Run, mail: Mail, replies: Reply[], continues: boolean): Promise<void> {
    const host = this.#host;
    const { after } = plan;
    const { term } = host.lease;
    this.#created = undefined;
    this.#hasClaimed ||= after.owner === host.lease.id;
    this.#uncertainCommit = { run: after, reports: mail.reports.length };
    const wasStored = await host.committer.commit(this.key, plan.commit, plan.bytes);
    // An effect may wait for another run, which needs the budget in turn.
    this.#releaseRead?.();
    this.#uncertainCommit = undefined;
    if (!wasStored) {
      this.#run = undefined;
      if (before.version === 0) mail.settle(undefined, replies);
      else this.mailbox.putBack(mail);
      return;
    }

    this.#fault = undefined;
    this.#calls.committed(plan);
    if (after.owner === host.lease.id) {
      this.#run = after;
      this.#hold(actorBytes + Math.max(plan.bytes, plan.snapshotBytes + inputBytesOf(after)));
      this.#setTimer(after);
      this.#calls.sync(after, continues ? plan.changed : undefined, term);
      if (hasTag(after.snapshot, 'deciding')) this.mailbox.wake();
    } else {
      this.#unload(after);
      host.recentRuns.keep(after, hasEnded(after.status) ? 0 : plan.snapshotBytes + inputBytesOf(after));
    }
    const performing = host.performEffects(plan, before);
    if (performing) await performing;
    mail.settle(after, replies);
  }

  /** Reads the run. If it is gone or belongs to another node, this answers or forwards the mail and gives undefined. */
  async #load(mail: Mail): Promise<{ run: Run; page: InboxPage; ownerDied: boolean } | undefined> {
    const host = this.#host;
    const recent = host.recentRuns.get(this.key);
    const find = (evenIfSetAside: boolean): Promise<StoredRun | undefined> =>
      this.#read((maxBytes) =>
        findRun(host.database, this.key, { maxBytes, knownVersion: recent?.version, evenIfSetAside, withInbox: true }),
      );
    let stored = await find(false);
    if (stored?.status === 'failed' && stored.input === null) {
      const commands = mail.asks.map(({ command }) => command);
      // Only a retry loads a run that was set aside.
      if (needsJournal(commands, JSON.parse(stored.inbox ?? '[]'))) stored = await find(true);
    }
    const uncertain = this.#uncertainCommit;
    this.#uncertainCommit = undefined;
    // If the interrupted commit was stored after all, its reports must not be applied a second time.
    if (uncertain && stored?.version === uncertain.run.version && stored.owner === uncertain.run.owner)
      mail.reports.splice(0, uncertain.reports);
    if (stored?.owner !== host.lease.id) {
      this.#calls.stopAll();
      this.#cancelTimer?.();
      mail.reports.length = 0;
    }
    if (!stored) {
      mail.fail(noSuch('run', this.key.id));
      return undefined;
    }
    this.#parent.claimRoot(stored.rootId);
    const foreign = stored.owner !== null && stored.owner !== unclaimed && stored.owner !== host.lease.id;
    if (foreign && (stored.leaseHolds || (stored.leaseHolds === false && host.lease.inGracePeriod))) {
      host.alertPeers();
      mail.redirect((command) => host.forward(this.key, command));
      return undefined;
    }
    const ownerDied = foreign || (stored.owner === host.lease.id && !this.#hasClaimed);
    const run = recent?.version === stored.version ? recent : await restoreRun(host.catalog, this.key, stored);
    return { run, page: stored, ownerDied };
  }

  async #read<Found extends { bytes: number } | undefined>(
    query: (maxBytes: number) => Promise<Found>,
  ): Promise<Found> {
    this.#releaseRead?.();
    const { found, release } = await this.#host.readBudget.read(this.key.workspace, query);
    this.#releaseRead = release;
    return found;
  }

  #hold(bytes: number): void {
    this.#parent.addHeldBytes(bytes - this.#heldBytes);
    this.#heldBytes = bytes;
  }

  #setTimer({ snapshot }: Run): void {
    this.#cancelTimer?.();
    const next = nextTimer(snapshot);
    this.#cancelTimer = next && this.#host.settings.clock.at(next.dueAt, () => this.mailbox.wake());
  }

  /** Forgets the run, which now exists only in the database. */
  #unload({ snapshot }: Run): void {
    this.#run = undefined;
    this.#calls.stopAll();
    this.#cancelTimer?.();
    const next = nextTimer(snapshot);
    if (next) this.#host.wakeBy(next.dueAt);
  }

  async #recover(error: unknown, mail: Mail): Promise<void> {
    const host = this.#host;
    const mayOwn = this.#calls.size > 0 || mail.reports.length > 0;
    const isTransient = isOutage(error) || isDeadlock(error);
    this.#run = undefined;
    this.#created = undefined;
    if (!isOutage(error)) this.#uncertainCommit = undefined;
    if (isUniqueViolation(error) && mail.asks.some(({ command }) => command.type === 'retry')) {
      mail.fail(new RunchartError('conflict', 'Another run with the same dedupKey or concurrency key is unfinished'));
      return;
    }
    const hadAuditEntry = mail.asks.some(({ auditEntry }) => auditEntry);
    // Callers get the error, since they can ask again. The bodies' reports are kept, since nobody else has them.
    mail.fail(error);
    // The database may have refused only the audit entry, which must not fail the run. The next turn has none.
    if (hadAuditEntry && !isTransient) return this.mailbox.putBack(mail);
    const failedBefore = this.#fault !== undefined;
    if (!isTransient) {
      host.settings.logger.error({ err: driverError(error), runId: this.key.id }, "a run's turn failed");
      this.#fault = `The engine could not go on with this run: ${messageOf(driverError(error))}`;
    }
    if (host.lifecycle.closing || (isTransient ? !mayOwn : failedBefore)) {
      this.#hasClaimed = false;
      this.#calls.stopAll();
      this.#cancelTimer?.();
      return;
    }
    if (isTransient) this.mailbox.putBack(mail);
    else this.mailbox.wake();
    await sleep(isTransient ? outagePauseMs : 0);
  }
}
