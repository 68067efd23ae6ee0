import { Cursor, mark, refuse } from './cursor.ts';
import { scanExpandingPiece } from './expansions.ts';
import { scanWord } from './words.ts';

interface Span {
  start: number;
  end: number;
}

const ownDelimiter = '__runchart_end';

/** Scans the word after `<<`, and leaves the text for when the line has ended. */
export function scanHereDocument(cursor: Cursor, stripsTabs: boolean): void {
  const start = cursor.position;
  const { plain, slots } = scanWord(cursor, 'argument');
  const opener = { start, end: cursor.position };
  refuse(slots, 'in the delimiter of a here-document');
  const delimiter = unquote(cursor.text.slice(start, cursor.position));

  cursor.pendingDocuments.push(() => {
    const { body, closer } = takeLines(cursor, delimiter, { stripsTabs, joinsLines: plain });
    const text = cursor.text.slice(body.start, body.end);
    if (!text.includes(mark)) return;
    const inner = new Cursor(text, cursor.findings, (at) => cursor.origin(body.start + at), cursor.inBackticks);
    if (plain) {
      while (!inner.done) scanExpandingPiece(inner, 'document');
      return;
    }
    // A quoted here-document expands no variable, so it becomes an unquoted one in which all else is escaped.
    for (const { start, end } of [opener, closer]) cursor.rewrite(start, end, ownDelimiter);
    while (!inner.done) {
      if ('\\$`'.includes(inner.char)) inner.rewrite(inner.position, inner.position + 1, `\\${inner.char}`);
      const found = inner.step('double');
      if (cursor.inBackticks) refuse(found, 'in a quoted here-document within backticks; write $(…) for those');
      else if (delimiter === '') refuse(found, 'in a here-document whose delimiter is empty');
    }
  });
}

function unquote(word: string): string {
  return word.replace(
    /\$?'([^']*)'|\$?"((?:[^"\\]|\\.)*)"|\\\n|\\(.)/gs,
    (_whole, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([\\"$`])/g, '$1') ?? escaped ?? '',
  );
}

/** Moves past a document's lines and its closing delimiter. */
function takeLines(
  cursor: Cursor,
  delimiter: string,
  { stripsTabs, joinsLines }: { stripsTabs: boolean; joinsLines: boolean },
): { body: Span; closer: Span } {
  const start = cursor.position;
  while (!cursor.done) {
    const end = cursor.position;
    if (stripsTabs) cursor.take(/\t+/y);
    const closer = { start: cursor.position, end: cursor.position + delimiter.length };
    // Inside `$(…)`, bash lets the closing parenthesis share the delimiter's line.
    const ending = cursor.inSubstitution ? /\n|$|(?=[^\n]*\))/y : /\n|$/y;
    if (cursor.take(delimiter) !== undefined && cursor.take(ending) !== undefined) {
      return { body: { start, end }, closer };
    }
    while (!cursor.done && !cursor.take('\n')) {
      if (!(joinsLines && cursor.take(/\\./sy))) cursor.position++;
    }
  }
  return { body: { start, end: cursor.position }, closer: { start: cursor.position, end: cursor.position } };
}
