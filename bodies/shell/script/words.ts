import { type Cursor, type PlaceholderSite, requireIntegers } from './cursor.ts';
import { scanBarePiece, scanBrackets } from './expansions.ts';

export interface Word {
  /** This is the word as written, without its quotation marks and backslashes. */
  text: string;
  /** The word has no quotation marks or backslashes, so it can be a reserved word. */
  isUnquoted: boolean;
  /** These are the placeholders whose values become part of the word, in order. */
  sites: PlaceholderSite[];
  /** The word assigns an array, as in `name=(…)`. */
  isList: boolean;
}

/** `command` is where an assignment can stand, `element` is inside `name=(…)`, and `regex` follows `=~`. */
type WordPosition = 'command' | 'argument' | 'element' | 'regex';

const separator = /[ \t\n;&|()<>]/;

/** Scans one word, which is empty if a separator comes next. */
export function scanWord(cursor: Cursor, place: WordPosition): Word {
  const start = cursor.position;
  const sites = scanSubscript(cursor, place);
  const add = (found: readonly PlaceholderSite[]): void => {
    for (const site of found) sites.push(site);
  };
  let isList = false;
  while (!cursor.done) {
    if (cursor.take(/[<>]\(/y)) cursor.scanState.commands.scanSubstitution(cursor);
    else if (cursor.take(place === 'regex' ? '(' : /[?*+@!]\(/y)) add(scanBrackets(cursor, '(', ')'));
    else if (place === 'regex' && cursor.take('|')) continue;
    else if (cursor.take('=(')) {
      isList = true;
      add(cursor.nested(() => scanElements(cursor)));
    } else if (separator.test(cursor.char)) break;
    else add(scanRange(cursor) ?? scanBarePiece(cursor));
  }
  const written = cursor.text.slice(start, cursor.position).replaceAll('\\\n', '');
  const text = written.replace(/\$?["']|\\/g, '');
  return { text, isUnquoted: text === written, sites, isList };
}

/** Scans the subscript at the start of `name[subscript]=value`, or of `[subscript]=value` in an array. */
function scanSubscript(cursor: Cursor, place: WordPosition): PlaceholderSite[] {
  const opens = place === 'command' ? cursor.take(/[A-Za-z_]\w*\[/y) : place === 'element' && cursor.take('[');
  if (!opens) return [];
  const sites = scanBrackets(cursor, '[', ']');
  return cursor.peek(/\+?=/y) ? requireIntegers(sites) : sites;
}

function scanElements(cursor: Cursor): PlaceholderSite[] {
  const elements: Word[] = [];
  for (
    cursor.scanState.commands.skipSpace(cursor);
    !cursor.done && !cursor.take(')');
    cursor.scanState.commands.skipSpace(cursor)
  ) {
    if (!cursor.take(/[;&|(]|[<>](?!\()/y)) elements.push(scanWord(cursor, 'element'));
  }
  return elements.flatMap((element) => element.sites);
}

/**
 * Scans a range such as `{1..n}`. Bash expands it before any variable, so the digits must be written into the script.
 */
function scanRange(cursor: Cursor): PlaceholderSite[] | undefined {
  const range = cursor.char === '{' && cursor.peek(/\{(-?\d+|\0)(\.\.(-?\d+|\0)){1,2}\}/y);
  if (!range) return undefined;
  const sites = [...range].flatMap(() => cursor.step('bare'));
  for (const site of sites) site.quoting = 'none';
  return requireIntegers(sites);
}
