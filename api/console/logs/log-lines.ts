import { attemptThatLogged, attemptTitle, type StepAttempt } from '../../../machines/attempt.ts';
import type { LogEntry } from '../../../machines/log-entry.ts';
import { plainLine } from '../ui/terminal-text.ts';

export interface LogLine {
  /** Lines are numbered from 1. A mark, which says that another attempt begins, has no number. */
  number?: number;
  /** This identifies the entry in which the line began. */
  from: LogEntry;
  raw: string;
}

/** A longer line goes on in the next row, since a browser lays out all of a row that is partly in view. */
const maxRowLength = 1000;

export function textOf({ raw }: LogLine): string {
  return plainLine(raw);
}

export function writerOf({ address, stepId }: LogEntry): string {
  return address ?? stepId;
}

/**
 * Joins a log's entries into lines. An entry may end in the middle of a line, which the next entry of its stream
 * continues. A mark goes before the first line of each attempt that is not its step's first.
 */
export class LogLines {
  readonly all: LogLine[] = [];
  /** This counts the lines without the marks. */
  count = 0;
  /** This is the length of the longest line. */
  width = 0;
  #taken = 0;
  readonly #open = new Map<string, LogLine>();
  readonly #repeats: Map<string, StepAttempt[]>;
  /** By address, this is the attempt of the latest entry, unless that was the step's first. */
  readonly #latest = new Map<string, StepAttempt | undefined>();

  /** `repeats` are the attempts that are not their step's first. */
  constructor(repeats: readonly StepAttempt[]) {
    this.#repeats = Map.groupBy(repeats, ({ address }) => address);
  }

  /** These are the addresses of the steps that have logged. */
  get writers(): string[] {
    return [...this.#latest.keys()];
  }

  /** Takes the entries that are new since the last call. */
  catchUp(entries: readonly LogEntry[]): void {
    for (const entry of entries.slice(this.#taken)) this.#add(entry);
    this.#taken = entries.length;
  }

  #add(entry: LogEntry): void {
    const writer = writerOf(entry);
    const attempt = attemptThatLogged(this.#repeats.get(writer) ?? [], entry);
    if (attempt && attempt !== this.#latest.get(writer)) this.all.push({ from: entry, raw: attemptTitle(attempt) });
    this.#latest.set(writer, attempt);

    const stream = `${attempt?.seq} ${entry.call} ${entry.stream} ${writer}`;
    const pieces = entry.text.split('\n');
    let line = this.#open.get(stream);
    for (const [index, piece] of pieces.entries()) {
      const isEnded = index < pieces.length - 1;
      if (isEnded || piece !== '') line = this.#append(line ?? this.#begin(entry), piece);
      if (isEnded) line = undefined;
    }
    if (line) this.#open.set(stream, line);
    else this.#open.delete(stream);
  }

  /** Gives the row in which the piece ends. */
  #append(first: LogLine, piece: string): LogLine {
    let line = first;
    let rest = line.raw + piece;
    if (rest.length > maxRowLength) rest = rest.slice(rest.lastIndexOf('\r', rest.length - 3) + 1);
    for (; rest.length > maxRowLength; rest = rest.slice(maxRowLength)) {
      line.raw = rest.slice(0, maxRowLength);
      this.width = maxRowLength;
      line = this.#begin(line.from);
    }
    line.raw = rest;
    this.width = Math.max(this.width, textOf(line).length);
    return line;
  }

  #begin(from: LogEntry): LogLine {
    const line = { number: ++this.count, from, raw: '' };
    this.all.push(line);
    return line;
  }
}
