import { messageOf } from '../../machines/errors.ts';
import type { SpawnRequest } from '../../runtime/call/request.ts';
import type { CallEnd, Report, WorkerOutput } from '../../runtime/core/messages.ts';
import type { Ticket } from '../../runtime/remote/protocol.ts';
import { isRefusedContent, type Server } from './server.ts';

/** Each batch adds an entry to the run's journal, so the pause between two grows from the first to the second value. */
const firstPauseMs = 100;
const maxPauseMs = 1000;
const maxBatchLength = 128 * 1024;
const maxLogChunkLength = 64 * 1024;
/** A text this short is not refused for its size. */
const minLogChunkLength = 256;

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
      else for (const piece of piecesOf(text, maxLogChunkLength)) this.#waiting.push({ type, stream, text: piece });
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
    let output = this.#takeBatch();
    for (; this.#waiting.length > 0; output = this.#takeBatch()) await this.#sendOutput(output);
    try {
      await this.#send({ output, end, spawns });
    } catch (error) {
      if (output.length === 0 || !isRefusedContent(error)) throw error;
      // Either of the two may be to blame, and must not take the other with it.
      await this.#sendOutput(output);
      await this.#send({ output: [], end, spawns });
    }
  }

  #flush(): void {
    this.#timer = undefined;
    const sendAll = async (): Promise<void> => {
      // Output that comes meanwhile waits for its own timer, unless there is more than one batch of it.
      for (let left = this.#waiting.length; left > 0 && this.#waiting.length > 0; ) {
        const output = this.#takeBatch();
        left -= output.length;
        await this.#sendOutput(output);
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

  /** Sends in halves what is refused. To give the call up instead would have its step executed a second time. */
  async #sendOutput(output: WorkerOutput[]): Promise<void> {
    try {
      await this.#send({ output });
    } catch (error) {
      if (!isRefusedContent(error)) throw error;
      const parts = halvesOf(output);
      if (parts) for (const part of parts) await this.#sendOutput(part);
      else {
        const text = `The server refused a part of a step's output, which is left out. ${messageOf(error)}`;
        await this.#send({ output: [{ type: 'warning', text: text.slice(0, 300) }] });
      }
    }
  }

  #send(fields: object): Promise<void> {
    return this.#server.postUntilAnswered(
      'report',
      { ticket: this.#ticket, batch: ++this.#batches, ...fields },
      this.#signal,
    );
  }
}

/** Gives undefined if the output cannot be divided. */
function halvesOf(output: WorkerOutput[]): WorkerOutput[][] | undefined {
  const [first] = output;
  const middle = output.length >> 1;
  if (middle > 0) return [output.slice(0, middle), output.slice(middle)];
  if (first?.type !== 'log' || first.text.length <= minLogChunkLength) return undefined;
  return piecesOf(first.text, Math.ceil(first.text.length / 2)).map((text) => [{ ...first, text }]);
}

/** Cuts a text into pieces of about this length, and never between the two halves of a character. */
function piecesOf(text: string, length: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + length + ((text.codePointAt(start + length - 1) ?? 0) > 0xffff ? 1 : 0);
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}
