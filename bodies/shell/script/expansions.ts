// Quotes and expansions. Each function starts after the opening characters, ends after the closing ones, and gives
// the placeholders whose values become part of the result. Those in a command substitution go to its commands instead.

import { scanScript, scanSubstitution } from './commands.ts';
import { Cursor, mark, type Quoting, refuse, requireIntegers, type Slot } from './cursor.ts';

/** One character, or one whole quotation or expansion, outside quotes. */
export function scanBarePiece(cursor: Cursor): Slot[] {
  if (cursor.take("'")) return scanSingleQuotes(cursor, 'single');
  if (cursor.take("$'")) return scanSingleQuotes(cursor, 'ansi');
  if (cursor.take('"')) return scanUntil(cursor, '"', () => scanExpandingPiece(cursor, 'quotes'));
  return scanExpandingPiece(cursor, 'bare');
}

/** One character, or one whole expansion, in a place where quotation marks start nothing. */
export function scanExpandingPiece(cursor: Cursor, within: 'bare' | 'quotes' | 'document'): Slot[] {
  const quoting = within === 'bare' ? 'bare' : 'double';
  if (!'\\`$'.includes(cursor.char)) return cursor.step(quoting);
  if (cursor.take(/\\[^\0]|\$\$/y)) return [];
  if (cursor.take('`')) return scanBackticks(cursor, within === 'quotes');
  if (cursor.take('${')) return scanParameter(cursor, within !== 'bare');
  if (cursor.take('$[')) return scanArithmetic(cursor, '[', ']');
  if (cursor.take(/\$(?=\()/y)) {
    const slots = tryDoubleParentheses(cursor);
    if (slots) return slots;
    cursor.take('(');
    scanSubstitution(cursor);
    return [];
  }
  if (!cursor.take(/\$(?=\0)/y)) return cursor.step(quoting);
  const slots = cursor.step(quoting);
  for (const slot of slots) slot.afterDollar = true;
  return slots;
}

/** Scans `((…))`. As in bash, it is arithmetic only if it also closes with `))`; otherwise the cursor stays put. */
export function tryDoubleParentheses(cursor: Cursor): Slot[] | undefined {
  const start = cursor.position;
  const { subshells } = cursor.findings;
  if (subshells.has(cursor.origin(start)) || !cursor.take('((')) return undefined;
  const slots = scanArithmetic(cursor, '(', ')');
  if (cursor.take(')')) return slots;
  subshells.add(cursor.origin(start));
  cursor.position = start;
  return undefined;
}

/** Scans to the bracket that closes one which is already open. */
export function scanBrackets(cursor: Cursor, open: string, close: string, piece = scanBarePiece): Slot[] {
  return scanUntil(cursor, close, () => (cursor.take(open) ? scanBrackets(cursor, open, close, piece) : piece(cursor)));
}

function scanArithmetic(cursor: Cursor, open: string, close: string): Slot[] {
  return requireIntegers(scanBrackets(cursor, open, close, scanArithmeticPiece));
}

/** Arithmetic is read as if it stood in double quotes. */
function scanArithmeticPiece(cursor: Cursor): Slot[] {
  return /["']/.test(cursor.char) ? scanBarePiece(cursor) : scanExpandingPiece(cursor, 'document');
}

function scanUntil(cursor: Cursor, close: string, piece: () => Slot[]): Slot[] {
  return cursor.nested(() => {
    const slots: Slot[] = [];
    while (!cursor.done && !cursor.take(close)) for (const slot of piece()) slots.push(slot);
    return slots;
  });
}

function scanSingleQuotes(cursor: Cursor, quoting: Quoting): Slot[] {
  return scanUntil(cursor, "'", () => (quoting === 'ansi' && cursor.take(/\\[^\0]/y) ? [] : cursor.step(quoting)));
}

/** `${name[subscript] operator word}` */
function scanParameter(cursor: Cursor, quoted: boolean): Slot[] {
  cursor.take(/[#!]?(\w+|[-@*#?$!])?/y);
  if (cursor.peek(/@?\0/y)) {
    const slots = scanUntil(cursor, '}', () => scanBarePiece(cursor));
    return refuse(slots, 'in the name of a variable');
  }
  const subscript = cursor.take('[') ? scanArithmetic(cursor, '[', ']') : [];
  if (cursor.take(/:(?![-=?+])/y)) {
    return [...subscript, ...requireIntegers(scanUntil(cursor, '}', () => scanArithmeticPiece(cursor)))];
  }
  const singleQuotesAreText = quoted && cursor.peek(/:?[-=+]/y);
  const substitutes = cursor.take(/\/\/?/y) !== undefined;
  const scanPiece = (): Slot[] => {
    if (quoted && cursor.take("$'")) {
      return refuse(scanSingleQuotes(cursor, 'ansi'), "in $'…' within a quoted expansion, which bash reads twice");
    }
    if (!singleQuotesAreText) return scanBarePiece(cursor);
    if (cursor.take("'")) return scanUntil(cursor, "'", () => scanExpandingPiece(cursor, 'document'));
    return cursor.char === '"' ? scanBarePiece(cursor) : scanExpandingPiece(cursor, 'document');
  };
  let inReplacement = false;
  const word = scanUntil(cursor, '}', () => {
    inReplacement ||= substitutes && cursor.char === '/';
    const slots = scanPiece();
    for (const slot of slots) {
      slot.inReplacement ||= inReplacement;
      slot.inQuotedReplacement ||= quoted && slot.inReplacement;
    }
    return slots;
  });
  return [...subscript, ...word];
}

/** Bash finds the closing backtick, removes a level of backslashes, and only then reads the commands. */
function scanBackticks(cursor: Cursor, inQuotes: boolean): Slot[] {
  const escaping = inQuotes ? /\\(?=[\\`$"])/y : /\\(?=[\\`$])/y;
  const origins: number[] = [];
  let text = '';
  while (!cursor.done && !cursor.take('`')) {
    cursor.take(escaping);
    text += cursor.char;
    origins.push(cursor.origin(cursor.position++));
  }
  if (text.includes(mark)) scanScript(new Cursor(text, cursor.findings, (at) => origins[at] ?? -1, true));
  return [];
}
