import type { CommandEntry } from '../../machines/commit.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Command, Reply, Report } from '../core/messages.ts';
import type { Run } from '../core/run.ts';

interface Ask {
  command: Command;
  /** The command's commit must hold this audit entry. */
  auditEntry: CommandEntry | undefined;
  resolve(run: Run | Promise<Run>): void;
  reject(error: unknown): void;
}

/** A caller that waits for the next turn. It gets the run that the turn committed, or undefined. */
interface Waiter {
  resolve(run: Run | undefined): void;
  reject(error: unknown): void;
}

/** The reports and the callers that one turn has to handle. */
export class Mail {
  reports: Report[] = [];
  asks: Ask[] = [];
  waiters: Waiter[] = [];
  /** There may be something in the inbox table. */
  checksInbox = false;

  /** Answers every caller. `replies` has one reply for each ask, in order. */
  settle(run: Run | undefined, replies: readonly Reply[]): void {
    for (const [index, { resolve, reject }] of this.asks.entries()) {
      const refusal = replies[index]?.refusal;
      if (refusal || !run)
        reject(new RunchartError(refusal?.code ?? 'not-found', refusal?.message ?? 'The run did not start'));
      else resolve(run);
    }
    for (const { resolve } of this.waiters) resolve(run);
  }

  /** Lists the audit entries of the commands that were applied. */
  auditEntries(replies: readonly Reply[]): CommandEntry[] {
    return this.asks.flatMap(({ auditEntry }, index) => (auditEntry && !replies[index]?.refusal ? auditEntry : []));
  }

  /** Passes the commands to `ask`, and gives their callers its results. An audit entry cannot be passed on. */
  redirect(ask: (command: Command) => Promise<Run>): void {
    for (const { command, auditEntry, resolve, reject } of this.asks) {
      if (auditEntry) reject(new RunchartError('conflict', 'Another node commits this run'));
      else resolve(ask(command));
    }
    for (const { resolve } of this.waiters) resolve(undefined);
  }

  /** Rejects every caller's promise. Only the reports remain in the mail. */
  fail(error: unknown): void {
    for (const { reject } of [...this.asks.splice(0), ...this.waiters.splice(0)]) reject(error);
  }
}

const maxLogChunkLength = 64 * 1024;
/** Log text is held this long before it asks for a turn, so that a quick step's log shares the commit of its result. */
const logDelayMs = 30;

/** The part of a run's mailbox that is in memory. Nothing in it has been acknowledged. */
export class Mailbox {
  readonly #onMail: () => void;
  #mail = new Mail();
  #wantsTurn = false;
  #logTimer: NodeJS.Timeout | undefined;
  /** More text may still be added to this log report. */
  #openLog: Extract<Report, { type: 'log' }> | undefined;

  constructor(onMail: () => void) {
    this.#onMail = onMail;
  }

  get wantsTurn(): boolean {
    return this.#wantsTurn;
  }

  /** Asks for a turn, and gives the mail that it will have. */
  wake(): Mail {
    this.#wantsTurn = true;
    this.#onMail();
    return this.#mail;
  }

  report(report: Report): void {
    if (report.type !== 'log') {
      this.wake().reports.push(report);
      return;
    }
    const open = this.#openLog;
    const isSameCall = open?.step === report.step && open.frame === report.frame && open.call === report.call;
    const continues = isSameCall && open.stream === report.stream;
    if (continues && open.text.length + report.text.length <= maxLogChunkLength) {
      open.text += report.text;
      return;
    }
    this.#mail.reports.push(report);
    this.#openLog = report;
    this.#logTimer ??= setTimeout(() => this.wake(), logDelayMs);
  }

  ask(command: Command, auditEntry?: CommandEntry): Promise<Run> {
    const mail = this.wake();
    if (command.type === 'catchUp') mail.checksInbox = true;
    return new Promise((resolve, reject) => mail.asks.push({ command, auditEntry, resolve, reject }));
  }

  nextTurn(checksInbox: boolean): Promise<Run | undefined> {
    const mail = this.wake();
    mail.checksInbox ||= checksInbox;
    return new Promise((resolve, reject) => mail.waiters.push({ resolve, reject }));
  }

  take(): Mail {
    const mail = this.#mail;
    clearTimeout(this.#logTimer);
    this.#mail = new Mail();
    this.#wantsTurn = false;
    this.#logTimer = undefined;
    this.#openLog = undefined;
    return mail;
  }

  /** Keeps the mail's callers for the next turn, which reads the inbox again. The reports stay in the mail. */
  postponeCallers(mail: Mail): void {
    this.putBack(Object.assign(new Mail(), { asks: mail.asks.splice(0), waiters: mail.waiters.splice(0) }));
    this.#mail.checksInbox = true;
  }

  /** Puts mail back, ahead of what has come since. */
  putBack(earlier: Mail): void {
    const mail = this.wake();
    mail.reports = [...earlier.reports, ...mail.reports];
    mail.asks = [...earlier.asks, ...mail.asks];
    mail.waiters = [...earlier.waiters, ...mail.waiters];
  }
}
