// This scanner knows enough of bash's grammar to tell where each word starts and which command it is an argument of.
// A script that bash would refuse is scanned as far as it goes, and bash reports the error.

import { type Cursor, requireIntegers } from './cursor.ts';
import { isAssignment, restrictCommand, restrictTest } from './evaluated-words.ts';
import { tryDoubleParentheses } from './expansions.ts';
import { scanHereDocument } from './here-documents.ts';
import { scanWord, type Word } from './words.ts';

/** A new command starts after each of these reserved words. */
export const wordsBeforeCommand = new Set([
  '!',
  '{',
  'if',
  'then',
  'elif',
  'else',
  'while',
  'until',
  'do',
  'time',
  'coproc',
]);
const redirection = /(\d+|\{\w+\})?(<<<|<<-|<<|[<>]&|>>|>\||<>|[<>](?!\())|&>>?/y;
const esac = /esac(?![^\s;&|()<>])/y;

export function scanScript(cursor: Cursor): void {
  while (!cursor.done) {
    scanCommands(cursor);
    cursor.take(/\)|;;?&?|esac/y);
  }
}

/**
 * Scans the commands of `$(…)` or `<(…)`. A line break among them does not start a here-document that was opened
 * outside.
 */
export function scanSubstitution(cursor: Cursor): void {
  const { pendingDocuments, inSubstitution } = cursor;
  cursor.pendingDocuments = [];
  cursor.inSubstitution = true;
  scanCommands(cursor);
  cursor.take(')');
  cursor.pendingDocuments.unshift(...pendingDocuments);
  cursor.inSubstitution = inSubstitution;
}

/** Moves past blanks, comments, line breaks, and the here-documents that those start. */
export function skipSpace(cursor: Cursor): void {
  for (skipBlanks(cursor); cursor.take('\n'); skipBlanks(cursor)) {
    for (const scanDocument of cursor.pendingDocuments.splice(0)) scanDocument();
  }
}

function skipBlanks(cursor: Cursor): void {
  while (cursor.take(/[ \t]+|\\\n/y));
  if (cursor.char !== '#') return;
  while (!cursor.done && cursor.peek('\n') === undefined) cursor.step('double');
}

/** Scans up to what closes a list of commands: `)`, or the end of a branch of `case`. */
function scanCommands(cursor: Cursor): void {
  cursor.nested(() => {
    for (skipSpace(cursor); !cursor.done && !cursor.peek(/\)|;[;&]/y) && !cursor.peek(esac); skipSpace(cursor)) {
      const { position, scanState } = cursor;
      scanToken(cursor);
      if (scanState.depth > 1) continue;
      scanState.topLevelTokens.push({ position, text: cursor.text.slice(position, cursor.position).trimEnd() });
    }
  });
}

function scanToken(cursor: Cursor): void {
  if (cursor.take(/&&|\|[|&]?|;|&(?!>)/y) || tryDoubleParentheses(cursor)) return;
  // Bash reads these subshells a second time, and then starts a here-document at another line break than usual.
  if (cursor.pendingDocuments.length > 0 && cursor.peek('(('))
    cursor.scanState.unsafePlace = 'in a script where "((" opens two subshells on the line of a "<<"; write "( ("';
  if (cursor.take('(')) {
    scanCommands(cursor);
    cursor.take(')');
  } else {
    scanCommand(cursor);
  }
}

function scanCommand(cursor: Cursor): void {
  const words: Word[] = [];
  let hasCommandName = false;
  for (; !cursor.done; skipBlanks(cursor)) {
    if (scanRedirection(cursor)) continue;
    if (/[\n;&|()]/.test(cursor.char)) break;
    const word = scanWord(cursor, hasCommandName ? 'argument' : 'command');
    if (words.length === 0 && word.isUnquoted && scanCompound(cursor, word.text)) return;
    words.push(word);
    hasCommandName ||= !isAssignment(word);
  }
  restrictCommand(words, cursor.scanState);
}

/** Scans the syntax that follows a reserved word. Returns false if the word is not reserved. */
function scanCompound(cursor: Cursor, word: string): boolean {
  if (word === '[[') scanTest(cursor);
  else if (word === 'case') scanCase(cursor);
  else if (word === 'function' || word === 'for' || word === 'select') {
    skipBlanks(cursor);
    scanWord(cursor, 'argument');
  } else if (word === 'time') cursor.take(/[ \t]+-p\b/y);
  else return wordsBeforeCommand.has(word);
  return true;
}

function scanRedirection(cursor: Cursor): boolean {
  const operator = cursor.take(redirection);
  if (!operator) return false;
  skipBlanks(cursor);
  if (/(?<!<)<<-?$/.test(operator)) {
    scanHereDocument(cursor, operator.endsWith('-'));
  } else {
    const { sites } = scanWord(cursor, 'argument');
    // What follows `>&` is expanded a second time unless it is a number.
    if (operator.endsWith('&')) requireIntegers(sites);
  }
  return true;
}

function scanTest(cursor: Cursor): void {
  const words: Word[] = [];
  for (skipSpace(cursor); !cursor.done && !cursor.take(/\]\](?![^\s;&|()<>])/y); skipSpace(cursor)) {
    const isRegex = words.at(-1)?.text === '=~' && words.at(-1)?.isUnquoted;
    if (!isRegex && cursor.take(/[;&|()]|[<>](?!\()/y)) continue;
    const word = scanWord(cursor, isRegex ? 'regex' : 'argument');
    words.push(word);
  }
  restrictTest(words);
}

/** Scans a `case` command. It needs its own rule because each pattern ends in a `)` that has no matching `(`. */
function scanCase(cursor: Cursor): void {
  skipSpace(cursor);
  scanWord(cursor, 'argument');
  skipSpace(cursor);
  cursor.take('in');
  for (skipSpace(cursor); !cursor.done && !cursor.take(esac); skipSpace(cursor)) {
    cursor.take('(');
    do {
      skipBlanks(cursor);
      scanWord(cursor, 'argument');
      skipBlanks(cursor);
    } while (cursor.take('|'));
    if (!cursor.take(')')) return;
    scanCommands(cursor);
    cursor.take(/;;&|;;|;&/y);
  }
}
