import { scanSubstitution, skipSpace } from './commands.ts';
import { type Cursor, requireIntegers, type Slot } from './cursor.ts';
import { scanBarePiece, scanBrackets } from './expansions.ts';

export interface Word {
  /** As written, less quotation marks and backslashes. */
  text: string;
  /** It has neither of those, and so can be a reserved word. */
  plain: boolean;
  /** The placeholders whose values become part of it, in order. */
  slots: Slot[];
  /** It is `name=(…)`. */
  isList: boolean;
}

/** `command` is where an assignment can stand, `element` is inside `name=(…)`, and `regex` follows `=~`. */
type Place = 'command' | 'argument' | 'element' | 'regex';

const separator = /[ \t\n;&|()<>]/;

/** Scans one word, which is empty if a separator comes next. */
export function scanWord(cursor: Cursor, place: Place): Word {
  const start = cursor.position;
  const slots = scanSubscript(cursor, place);
  const add = (found: readonly Slot[]): void => {
    for (const slot of found) slots.push(slot);
  };
  let isList = false;
  while (!cursor.done) {
    if (cursor.take(/[<>]\(/y)) scanSubstitution(cursor);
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
  return { text, plain: text === written, slots, isList };
}

/** The start of `name[subscript]=value`, or of `[subscript]=value` in a list. */
function scanSubscript(cursor: Cursor, place: Place): Slot[] {
  const opens = place === 'command' ? cursor.take(/[A-Za-z_]\w*\[/y) : place === 'element' && cursor.take('[');
  if (!opens) return [];
  const slots = scanBrackets(cursor, '[', ']');
  return cursor.peek(/\+?=/y) ? requireIntegers(slots) : slots;
}

function scanElements(cursor: Cursor): Slot[] {
  const elements: Word[] = [];
  for (skipSpace(cursor); !cursor.done && !cursor.take(')'); skipSpace(cursor)) {
    if (!cursor.take(/[;&|(]|[<>](?!\()/y)) elements.push(scanWord(cursor, 'element'));
  }
  return elements.flatMap((element) => element.slots);
}

/** `{1..n}`, which bash expands before any variable. */
function scanRange(cursor: Cursor): Slot[] | undefined {
  const range = cursor.char === '{' && cursor.peek(/\{(-?\d+|\0)(\.\.(-?\d+|\0)){1,2}\}/y);
  if (!range) return undefined;
  const slots = [...range].flatMap(() => cursor.step('bare'));
  for (const slot of slots) slot.quoting = 'none';
  return requireIntegers(slots);
}
