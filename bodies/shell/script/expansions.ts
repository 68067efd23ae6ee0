// These functions scan quotes and expansions. Each starts after the opening characters and ends after the closing ones.
// It returns the placeholders whose values become part of the result, which leaves out those in a command substitution.

import {
  Cursor,
  markUnsafe,
  type PlaceholderSite,
  placeholderMarker,
  type Quoting,
  requireIntegers,
} from './cursor.ts';

/** Scans one character, or one whole quotation or expansion, outside quotes. */
export function scanBarePiece(cursor: Cursor): PlaceholderSite[] {
  if (cursor.take("'")) return scanSingleQuotes(cursor, 'single');
  if (cursor.take("$'")) return scanSingleQuotes(cursor, 'ansi');
  if (cursor.take('"')) return scanUntil(cursor, '"', () => scanExpandingPiece(cursor, 'quotes'));
  return scanExpandingPiece(cursor, 'bare');
}

/** Scans one character or one whole expansion, in a place where a quotation mark is an ordinary character. */
export function scanExpandingPiece(cursor: Cursor, within: 'bare' | 'quotes' | 'document'): PlaceholderSite[] {
  const quoting = within === 'bare' ? 'bare' : 'double';
  if (!'\\`$'.includes(cursor.char)) return cursor.step(quoting);
  if (cursor.take(/\\[^\0]|\$\$/y)) return [];
  if (cursor.take('`')) return scanBackticks(cursor, within === 'quotes');
  if (cursor.take('${')) return scanParameter(cursor, within !== 'bare');
  if (cursor.take('$[')) return scanArithmetic(cursor, '[', ']');
  if (cursor.take(/\$(?=\()/y)) {
    const sites = tryDoubleParentheses(cursor);
    if (sites) return sites;
    cursor.take('(');
    cursor.scanState.commands.scanSubstitution(cursor);
    return [];
  }
  if (!cursor.take(/\$(?=\0)/y)) return cursor.step(quoting);
  const sites = cursor.step(quoting);
  for (const site of sites) site.afterDollar = true;
  return sites;
}

/** Scans `((…))`. As in bash, it is arithmetic only if it also closes with `))`; otherwise the cursor stays put. */
export function tryDoubleParentheses(cursor: Cursor): PlaceholderSite[] | undefined {
  const start = cursor.position;
  const { subshells } = cursor.scanState;
  if (subshells.has(cursor.origin(start)) || !cursor.take('((')) return undefined;
  const sites = scanArithmetic(cursor, '(', ')');
  if (cursor.take(')')) return sites;
  subshells.add(cursor.origin(start));
  cursor.position = start;
  return undefined;
}

/** Scans to the bracket that closes one which is already open. */
export function scanBrackets(cursor: Cursor, open: string, close: string, piece = scanBarePiece): PlaceholderSite[] {
  return scanUntil(cursor, close, () => (cursor.take(open) ? scanBrackets(cursor, open, close, piece) : piece(cursor)));
}

function scanArithmetic(cursor: Cursor, open: string, close: string): PlaceholderSite[] {
  return requireIntegers(scanBrackets(cursor, open, close, scanArithmeticPiece));
}

/** Arithmetic is read as if it stood in double quotes. */
function scanArithmeticPiece(cursor: Cursor): PlaceholderSite[] {
  return cursor.peek(/"|\$?'/y) ? scanBarePiece(cursor) : scanExpandingPiece(cursor, 'document');
}

function scanUntil(cursor: Cursor, close: string, piece: () => PlaceholderSite[]): PlaceholderSite[] {
  return cursor.nested(() => {
    const sites: PlaceholderSite[] = [];
    while (!cursor.done && !cursor.take(close)) for (const site of piece()) sites.push(site);
    return sites;
  });
}

function scanSingleQuotes(cursor: Cursor, quoting: Quoting): PlaceholderSite[] {
  return scanUntil(cursor, "'", () => (quoting === 'ansi' && cursor.take(/\\[^\0]/y) ? [] : cursor.step(quoting)));
}

/** Scans a parameter expansion, whose general form is `${name[subscript] operator word}`. */
function scanParameter(cursor: Cursor, quoted: boolean): PlaceholderSite[] {
  cursor.take(/[#!]?(\w+|[-@*#?$!])?/y);
  if (cursor.peek(/@?\0/y)) {
    const sites = scanUntil(cursor, '}', () => scanBarePiece(cursor));
    return markUnsafe(sites, 'in the name of a variable');
  }
  const subscript = cursor.take('[') ? scanArithmetic(cursor, '[', ']') : [];
  if (cursor.take(/:(?![-=?+])/y)) {
    return [...subscript, ...requireIntegers(scanUntil(cursor, '}', () => scanArithmeticPiece(cursor)))];
  }
  const singleQuotesAreText = quoted && cursor.peek(/:?[-=+]/y);
  const substitutes = cursor.take(/\/\/?/y) !== undefined;
  const scanPiece = (): PlaceholderSite[] => {
    if (quoted && cursor.take("$'")) {
      return markUnsafe(scanSingleQuotes(cursor, 'ansi'), "in $'…' within a quoted expansion, which bash reads twice");
    }
    if (!singleQuotesAreText) return scanBarePiece(cursor);
    if (cursor.take("'")) return scanUntil(cursor, "'", () => scanExpandingPiece(cursor, 'document'));
    return cursor.char === '"' ? scanBarePiece(cursor) : scanExpandingPiece(cursor, 'document');
  };
  let inReplacement = false;
  const word = scanUntil(cursor, '}', () => {
    inReplacement ||= substitutes && cursor.char === '/';
    const sites = scanPiece();
    for (const site of sites) {
      site.inReplacement ||= inReplacement;
      site.inQuotedReplacement ||= quoted && site.inReplacement;
    }
    return sites;
  });
  return [...subscript, ...word];
}

/** Bash finds the closing backtick, removes a level of backslashes, and only then reads the commands. */
function scanBackticks(cursor: Cursor, inQuotes: boolean): PlaceholderSite[] {
  const escaping = inQuotes ? /\\(?=[\\`$"])/y : /\\(?=[\\`$])/y;
  const origins: number[] = [];
  let text = '';
  while (!cursor.done && !cursor.take('`')) {
    cursor.take(escaping);
    text += cursor.char;
    origins.push(cursor.origin(cursor.position++));
  }
  if (text.includes(placeholderMarker))
    cursor.scanState.commands.scanScript(new Cursor(text, cursor.scanState, (at) => origins[at] ?? -1, true));
  return [];
}
