import type { SpawnRequest } from '../../runtime/call/request.ts';
import type { CallEnd, Report, WorkerOutput } from '../../runtime/core/messages.ts';
import type { Ticket } from '../../runtime/remote/protocol.ts';
import type { Server } from './server.ts';

/** Each batch adds an entry to the run's journal, so the pause between two grows from the first to the second value. */
const firstPauseMs = 100;
const maxPauseMs = 1000;
const maxBatchLength = 128 * 1024;
const maxLogChunkLength = 64 * 1024;

/**
 * Sends one call's output to the server, in order and one numbered batch at a time. While the server is away the output
 * waits in memory, where `limits.logBytes` bounds it.
 */
export class Reporter {
  readonly #server: Server;
  readonly #ticket: Ticket;
  readonly #signal: AbortSignal;
  readonly #onRefusal: (error: unknown) => void;
  #waiting: WorkerOutput[] = [];
  #batches = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void> = Promise.resolve();

  constructor(server: Server, ticket: Ticket, signal: AbortSignal, onRefusal: (error: unknown) => void) {
    this.#server = server;
    this.#ticket = ticket;
    this.#signal = signal;
    this.#onRefusal = onRefusal;
  }

  add(report: Report): void {
    const last = this.#waiting.at(-1);
    if (report.type === 'log') {
      const { type, stream, text } = report;
      if (last?.type === 'log' && last.stream === stream && last.text.length + text.length <= maxLogChunkLength)
        last.text += text;
      else this.#waiting.push({ type, stream, text });
    } else if (report.type === 'progress') {
      this.#waiting = [...this.#waiting.filter(({ type }) => type !== 'progress'), report];
    } else if (report.type === 'cost' || report.type === 'warning') {
      this.#waiting.push(report);
    }
    this.#timer ??= setTimeout(() => this.#flush(), Math.min(firstPauseMs + 20 * this.#batches, maxPauseMs));
  }

  /** Resolves once the server has committed the rest of the output, and the call's end. */
  async finish(end: CallEnd, spawns: readonly SpawnRequest[] = []): Promise<void> {
    clearTimeout(this.#timer);
    await this.#sending;
    for (;;) {
      const output = this.#takeBatch();
      if (this.#waiting.length === 0) return this.#send({ output, end, spawns });
      await this.#send({ output });
    }
  }

  #flush(): void {
    this.#timer = undefined;
    const sendAll = async (): Promise<void> => {
      // Output that comes meanwhile waits for its own timer, unless there is more than one batch of it.
      for (let left = this.#waiting.length; left > 0 && this.#waiting.length > 0; ) {
        const output = this.#takeBatch();
        left -= output.length;
        await this.#send({ output });
      }
    };
    this.#sending = this.#sending.then(sendAll).catch(this.#onRefusal);
  }

  #takeBatch(): WorkerOutput[] {
    let length = 0;
    const count = this.#waiting.findIndex((each) => {
      const isFull = length >= maxBatchLength;
      length += each.type === 'log' ? each.text.length + 50 : 1000;
      return isFull;
    });
    return this.#waiting.splice(0, count < 0 ? this.#waiting.length : count);
  }

  #send(fields: object): Promise<void> {
    return this.#server.postUntilAnswered(
      'report',
      { ticket: this.#ticket, batch: ++this.#batches, ...fields },
      this.#signal,
    );
  }
}
