import { styleText } from 'node:util';

type Style = 'red' | 'green' | 'yellow' | 'cyan' | 'dim' | 'bold';

/** Text to print. A plain string may come from a user, so its control characters never reach the terminal. */
export type Piece = string | { style: Style; text: string };

export function paint(style: Style, text: string): Piece {
  return { style, text };
}

/** This matches control characters, and the Unicode marks that reorder text. */
const controls = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(controls, (found) => ('\n\t'.includes(found) ? found : escaped(found)));
}

/** Keeps an id or a name on one line, so that it cannot imitate a line of our own output. */
export function oneLine(text: string): string {
  return text.replace(controls, escaped);
}

export function render(stream: NodeJS.WriteStream, pieces: Piece[]): string {
  const coloured = stream.isTTY && stream.hasColors();
  return pieces
    .map((piece) => {
      if (typeof piece === 'string') return harmless(piece);
      return coloured ? styleText(piece.style, harmless(piece.text), { validateStream: false }) : harmless(piece.text);
    })
    .join('');
}

/** Writes a line. */
export type Write = (...pieces: Piece[]) => void;

/** Results go to stdout. */
export const print: Write = (...pieces) => void process.stdout.write(`${render(process.stdout, pieces)}\n`);

/** Progress, questions and errors go to stderr. */
export const note: Write = (...pieces) => void process.stderr.write(`${render(process.stderr, pieces)}\n`);

/** Every control character that is left in JSON stands inside a string, where its escape means the same. */
export function jsonLine(value: unknown): string {
  return oneLine(JSON.stringify(value));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function indent(text: string, width: number): string {
  return text.replace(/^/gm, ' '.repeat(width));
}

/** Lines up the cells of rows. */
export function table(write: Write, rows: Piece[][]): void {
  const textOf = (cell: Piece | undefined): string => (typeof cell === 'object' ? cell.text : (cell ?? ''));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => textOf(row[column]).length)));
  for (const row of rows) {
    const cells = row.slice(0, row.findLastIndex((cell) => textOf(cell) !== '') + 1);
    const gap = (cell: Piece, column: number): string =>
      column === cells.length - 1 ? '' : ' '.repeat((widths[column] ?? 0) - textOf(cell).length + 2);
    write(...cells.flatMap((cell, column) => [cell, gap(cell, column)]));
  }
}
