import { Cursor, markUnsafe, placeholderMarker } from './cursor.ts';
import { scanExpandingPiece } from './expansions.ts';
import { scanWord } from './words.ts';

interface Span {
  start: number;
  end: number;
}

const generatedDelimiter = '__runchart_end';

/** Scans the delimiter after `<<`. The document's text is scanned later, when the current line has ended. */
export function scanHereDocument(cursor: Cursor, stripsTabs: boolean): void {
  const start = cursor.position;
  const { isUnquoted, sites } = scanWord(cursor, 'argument');
  const openingDelimiter = { start, end: cursor.position };
  markUnsafe(sites, 'in the delimiter of a here-document');
  const delimiter = unquote(cursor.text.slice(start, cursor.position));

  cursor.pendingDocuments.push(() => {
    const { body, closingDelimiter } = takeLines(cursor, delimiter, { stripsTabs, joinsLines: isUnquoted });
    const text = cursor.text.slice(body.start, body.end);
    if (!text.includes(placeholderMarker)) return;
    const inner = new Cursor(text, cursor.scanState, (at) => cursor.origin(body.start + at), cursor.inBackticks);
    if (isUnquoted) {
      while (!inner.done) scanExpandingPiece(inner, 'document');
      return;
    }
    // A quoted here-document expands no variables. It is rewritten as an unquoted one, with its own text escaped.
    for (const { start, end } of [openingDelimiter, closingDelimiter]) cursor.rewrite(start, end, generatedDelimiter);
    while (!inner.done) {
      if ('\\$`'.includes(inner.char)) inner.rewrite(inner.position, inner.position + 1, `\\${inner.char}`);
      const found = inner.step('double');
      if (cursor.inBackticks) markUnsafe(found, 'in a quoted here-document within backticks; write $(…) for those');
      else if (delimiter === '') markUnsafe(found, 'in a here-document whose delimiter is empty');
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
): { body: Span; closingDelimiter: Span } {
  const start = cursor.position;
  while (!cursor.done) {
    const end = cursor.position;
    if (stripsTabs) cursor.take(/\t+/y);
    const closingDelimiter = { start: cursor.position, end: cursor.position + delimiter.length };
    // Inside `$(…)`, bash lets the closing parenthesis share the delimiter's line.
    const ending = cursor.inSubstitution ? /\n|$|(?=[^\n]*\))/y : /\n|$/y;
    if (cursor.take(delimiter) !== undefined && cursor.take(ending) !== undefined) {
      return { body: { start, end }, closingDelimiter };
    }
    while (!cursor.done && !cursor.take('\n')) {
      if (!(joinsLines && cursor.take(/\\./sy))) cursor.position++;
    }
  }
  return { body: { start, end: cursor.position }, closingDelimiter: { start: cursor.position, end: cursor.position } };
}
