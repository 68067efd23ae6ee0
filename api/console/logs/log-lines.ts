export interface LogEntry {
  seq: number;
  stepId: string;
  address?: string;
  attempt: number;
  stream: 'log' | 'stdout' | 'stderr';
  text: string;
}

export interface LogLine {
  /** Lines are numbered from 1. */
  number: number;
  /** This identifies the entry in which the line began. */
  from: LogEntry;
  raw: string;
}

/** A longer line goes on in the next row, since a browser lays out all of a row that is partly in view. */
const maxRowLength = 1000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's escape sequences
const escapes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

/** Returns a line as a terminal would leave it: without colour codes, and with the last state of a progress bar. */
export function textOf({ raw }: LogLine): string {
  const text = raw.replace(escapes, '').replace(/\r+$/, '');
  return text.slice(text.lastIndexOf('\r') + 1);
}

/**
 * Joins a log's entries into lines. An entry may end in the middle of a line, which the next entry of its stream
 * continues.
 */
export class LogLines {
  readonly all: LogLine[] = [];
  /** This is the length of the longest line. */
  width = 0;
  #taken = 0;
  readonly #open = new Map<string, LogLine>();

  /** Takes the entries that are new since the last call. */
  catchUp(entries: readonly LogEntry[]): void {
    for (const entry of entries.slice(this.#taken)) this.#add(entry);
    this.#taken = entries.length;
  }

  #add(entry: LogEntry): void {
    const stream = `${entry.attempt} ${entry.stream} ${entry.address ?? entry.stepId}`;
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
    const line = { number: this.all.length + 1, from, raw: '' };
    this.all.push(line);
    return line;
  }
}
