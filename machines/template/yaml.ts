import {
  type Alias,
  Composer,
  CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { isObject } from '../json.ts';
import { type Limits, overLimit } from '../limits.ts';
import { parseJson } from '../parse-json.ts';
import { type Report, refusal } from './report.ts';
import { didYouMean, show } from './wording.ts';
import { itemsOf, listOfItems, membersOf, objectOf, type Position, type Written } from './written.ts';

const quoteAdvice = 'Put text that has a placeholder in quotes, as in "{{key}}": YAML reads a bare brace as an object.';
const fenceMessage =
  'This line is a Markdown code fence, which is not YAML. Keep only the lines between the opening and the closing fence.';
const maxSyntaxErrors = 20;

/** Reads a template's YAML or JSON text, and keeps the position of every value. `maxDepth` limits its nesting. */
export function readYaml(source: string, maxDepth: number, limits: Limits, report: Report): Written {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  if (!hasMoreTokens(text, limits.yamlTokens)) return new YamlReader(text, maxDepth, limits, report).read();
  if (!isJson(text)) report.stop('limit', overLimit("The number of the template's YAML tokens", 'yamlTokens', limits));
  // A saved template is served as JSON, and that must always load again. It loses only its positions here.
  return { value: parseJson(text) };
}

/**
 * Counts tokens with the lexer, which is fast. The parser would block a server for seconds on a megabyte of tiny
 * values.
 */
function hasMoreTokens(text: string, maxTokens: number): boolean {
  if (text.length <= maxTokens) return false;
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) if (lexeme !== CST.SCALAR && ++count > maxTokens) return true;
  return false;
}

class YamlReader {
  readonly #text: string;
  readonly #maxDepth: number;
  readonly #limits: Limits;
  readonly #report: Report;
  readonly #lines = new LineCounter();
  readonly #isJson: boolean;
  readonly #anchors = new Map<string, { written: Written; size: number }>();
  /** This is a lower bound on the size of the values read so far, with every alias counted in full. */
  #size = 0;

  constructor(text: string, maxDepth: number, limits: Limits, report: Report) {
    this.#text = text;
    this.#maxDepth = maxDepth;
    this.#limits = limits;
    this.#report = report;
    this.#isJson = isJson(text);
  }

  read(): Written {
    // The core schema reads `no`, `on` and dates as text. `uniqueKeys` takes quadratic time, so `#convertMap` finds
    // duplicates.
    const composer = new Composer({ schema: 'core', resolveKnownTags: false, uniqueKeys: false });
    let root: ParsedNode | undefined;
    for (const { contents, errors, warnings, range } of composer.compose(this.#tokens(), true, this.#text.length)) {
      this.#refuseSyntax([...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')]);
      if (contents === null || (isScalar(contents) && contents.source === '')) continue;
      if (root) {
        const message = 'A second YAML document starts here. A file holds one template.';
        this.#report.stop('schema', message, this.#placeOf(range[0]));
      }
      root = contents;
    }
    return root ? this.#convert(root) : { value: undefined, ...this.#placeOf(0) };
  }

  /** Drives the parser by hand, to stop at deep nesting before the composer recurses into it. */
  *#tokens(): Generator<CST.Token> {
    const parser = new Parser(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(this.#text)) {
      yield* parser.next(lexeme);
      // Besides the collections, the stack holds the document and a scalar.
      if (parser.stack.length > this.#maxDepth + 2) {
        const message = overLimit("The template's nesting", 'nesting', this.#limits);
        this.#report.stop('limit', message, this.#placeOf(parser.offset));
      }
    }
    yield* parser.end();
  }

  #refuseSyntax(errors: YAMLError[]): void {
    if (errors.length === 0) return;
    const lines = this.#text.split('\n');
    const fence = fenceAt(this.#text);
    if (fence !== undefined) this.#report.stop('schema', fenceMessage, this.#placeOf(fence));
    const reportedLines = new Set<number>();
    // A tab also causes errors on the lines around it, which would hide the cause.
    const tabs = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
    for (const error of tabs.length > 0 ? tabs : errors) {
      const place = this.#placeOf(error.pos[0]);
      const { line } = place.position;
      if (reportedLines.has(line) || reportedLines.size >= maxSyntaxErrors) continue;
      reportedLines.add(line);
      this.#report.error(
        'schema',
        `This is not valid YAML: ${error.message}.${adviceOn(error, lines[line - 1])}`,
        place,
      );
    }
    throw refusal(this.#report.issues);
  }

  #placeOf(offset: number): { position: Position } {
    const { line, col } = this.#lines.linePos(offset);
    return { position: { line, column: col } };
  }

  #convert(node: ParsedNode): Written {
    const place = this.#placeOf(node.range[0]);
    if (isAlias(node)) return { ...this.#follow(node, place), ...place, source: undefined };
    if (node.tag === '!') {
      this.#report.error('schema', 'YAML drops a "!" at the start of a value. Put the value in quotes.', place);
    }
    const sizeBefore = this.#size;
    this.#size += isScalar(node) ? node.source.length + 1 : 1;
    let written: Written;
    if (isMap(node)) written = this.#convertMap(node, place);
    else if (isSeq(node)) written = listOfItems(node.items.map(this.#convert, this), place);
    else written = { ...this.#readings(node), ...place, source: this.#text.slice(node.range[0], node.range[1]) };
    if (node.anchor) this.#anchors.set(node.anchor, { written, size: this.#size - sizeBefore });
    return written;
  }

  /**
   * Resolves an alias. It shares its anchor's value, so a document that expands hugely is measured without being built.
   */
  #follow({ source }: Alias, place: { position: Position }): Written {
    const anchored = this.#anchors.get(source);
    if (!anchored) {
      const advice = didYouMean(source, this.#anchors.keys()) || ' Put text that starts with "*" in quotes.';
      this.#report.stop('schema', `No anchor called ${show(source)} ends before this alias.${advice}`, place);
    }
    this.#size += anchored.size;
    if (this.#size > this.#limits.templateBytes) {
      const message = overLimit('With its aliases written out, the template', 'templateBytes', this.#limits);
      this.#report.stop('limit', message, place);
    }
    return anchored.written;
  }

  #readings({ value, source, tag }: Scalar.Parsed): Pick<Written, 'value' | 'otherReading'> {
    if (typeof value === 'string' || value === null) return { value };
    const explicit = this.#isJson || tag !== undefined;
    if (typeof value !== 'number') return { value: value === true, otherReading: explicit ? undefined : source };
    if (!Number.isFinite(value)) return { value: source };
    const losesDigits = /^-?\d+$/.test(source) && !Number.isSafeInteger(value);
    if (losesDigits || (!explicit && String(value) !== source)) return { value: source, otherReading: value + 0 };
    return { value: value + 0, otherReading: explicit ? undefined : source };
  }

  #convertMap(node: YAMLMap.Parsed, place: { position: Position }): Written {
    const members = new Map<string, Written>();
    const merged: Written[] = [];
    for (const { key, value } of node.items) {
      const keyPlace = this.#placeOf(key.range[0]);
      if (!isScalar(key)) {
        const text = this.#text.slice(node.range[0], node.range[1]);
        const bare = text.startsWith('{{');
        const message = bare ? `${show(text)} has no quotes. ${quoteAdvice}` : 'A key must be text.';
        this.#report.error('schema', message, bare ? place : keyPlace);
        if (bare) return { value: text, ...place };
        continue;
      }
      this.#size += key.source.length;
      const member = value ? this.#convert(value) : { value: null, ...keyPlace };
      const earlier = members.get(key.source)?.keyPosition;
      if (key.source === '<<' && key.type === 'PLAIN') {
        merged.push(member);
      } else if (earlier) {
        const message = `The key ${show(key.source)} is written twice, first on line ${earlier.line}.`;
        this.#report.error('schema', message, keyPlace);
      } else {
        members.set(key.source, { ...member, keyPosition: keyPlace.position });
      }
    }
    for (const source of merged.flatMap((each) => (Array.isArray(each.value) ? itemsOf(each) : [each]))) {
      if (!isObject(source.value)) this.#report.error('schema', '"<<" merges objects only.', source);
      for (const [key, member] of membersOf(source)) if (!members.has(key)) members.set(key, member);
    }
    return objectOf(members, place);
  }
}

/** Finds a Markdown fence around the text. An indented one after the first line may belong to a prompt, so it does not count. */
function fenceAt(text: string): number | undefined {
  const first = text.search(/\S/);
  if (/^(```|~~~)/.test(text.slice(first))) return first;
  return /^(```|~~~)/m.exec(text)?.index;
}

function adviceOn(error: YAMLError, line = ''): string {
  if (error.code === 'TAB_AS_INDENT') return ' Indent with spaces.';
  if (line.includes('\u00A0')) return ' This line has a no-break space, which YAML does not take for a space.';
  if (/^[^"']*\{\{/.test(line)) return ` ${quoteAdvice}`;
  if (error.code === 'TAG_RESOLVE_FAILED') return ' Put text that starts with "!" in quotes.';
  return error.code === 'BLOCK_AS_IMPLICIT_KEY' ? ' Check the indentation, and put text that has ": " in quotes.' : '';
}

/** In JSON, text always has quotes, so `1.0` can only mean the number. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
