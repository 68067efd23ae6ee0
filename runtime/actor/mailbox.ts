import { RunchartError } from '../../machines/errors.ts';
import type { Run } from '../run.ts';
import type { Command, Reply, Report } from './messages.ts';

interface Ask {
  command: Command;
  resolve(run: Run | Promise<Run>): void;
  reject(error: unknown): void;
}

/** Someone who waits for the next turn, and is given the run that it committed, if it did. */
interface Visit {
  resolve(run: Run | undefined): void;
  reject(error: unknown): void;
}

/** What one turn has to deal with. */
export class Mail {
  reports: Report[] = [];
  asks: Ask[] = [];
  visits: Visit[] = [];
  /** There may be something in the inbox table. */
  checksInbox = false;

  /** `replies` are to the asks, in order. */
  settle(run: Run | undefined, replies: readonly Reply[]): void {
    for (const [index, { resolve, reject }] of this.asks.entries()) {
      const refusal = replies[index]?.refusal;
      if (refusal || !run)
        reject(new RunchartError(refusal?.code ?? 'not-found', refusal?.message ?? 'The run did not start'));
      else resolve(run);
    }
    for (const { resolve } of this.visits) resolve(run);
  }

  /** Has the commands answered elsewhere. */
  redirect(ask: (command: Command) => Promise<Run>): void {
    for (const { command, resolve } of this.asks) resolve(ask(command));
    for (const { resolve } of this.visits) resolve(undefined);
  }

  /** Tells everyone who waits. Only the reports are left. */
  fail(error: unknown): void {
    for (const { reject } of [...this.asks.splice(0), ...this.visits.splice(0)]) reject(error);
  }
}

const largestLogPiece = 64 * 1024;

/** The part of a run's mailbox that is in memory. Nothing in it has been acknowledged. */
export class Mailbox {
  readonly #onMail: () => void;
  #mail: Mail | undefined;
  #putBackLast: Report | undefined;

  constructor(onMail: () => void) {
    this.#onMail = onMail;
  }

  get isEmpty(): boolean {
    return this.#mail === undefined;
  }

  /** Asks for a turn, and gives the mail that it will have. */
  wake(): Mail {
    const mail = this.#mail ?? new Mail();
    this.#mail = mail;
    this.#onMail();
    return mail;
  }

  report(report: Report): void {
    const { reports } = this.wake();
    const last = reports.at(-1);
    const continues =
      report.type === 'log' && last?.type === 'log' && last.step === report.step && last.call === report.call;
    if (
      continues &&
      last.stream === report.stream &&
      last.text.length + report.text.length <= largestLogPiece &&
      last !== this.#putBackLast
    ) {
      last.text += report.text;
    } else {
      reports.push(report);
    }
  }

  ask(command: Command): Promise<Run> {
    const mail = this.wake();
    if (command.type === 'catchUp') mail.checksInbox = true;
    return new Promise((resolve, reject) => mail.asks.push({ command, resolve, reject }));
  }

  visit(checksInbox: boolean): Promise<Run | undefined> {
    const mail = this.wake();
    mail.checksInbox ||= checksInbox;
    return new Promise((resolve, reject) => mail.visits.push({ resolve, reject }));
  }

  take(): Mail {
    const mail = this.#mail ?? new Mail();
    this.#mail = undefined;
    return mail;
  }

  /** Puts mail back, ahead of what has come since. */
  putBack(earlier: Mail): void {
    const mail = this.wake();
    // A piece of log that may have been committed is dropped whole if it was, so nothing may be added to it.
    this.#putBackLast = earlier.reports.at(-1);
    mail.reports = [...earlier.reports, ...mail.reports];
    mail.asks = [...earlier.asks, ...mail.asks];
    mail.visits = [...earlier.visits, ...mail.visits];
  }
}
