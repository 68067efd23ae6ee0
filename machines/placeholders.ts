import { stringsIn } from './json.ts';

export interface Placeholder {
  /** This is a key or dotted path. For a secret it is the name, and for a step it is what follows the step's id. */
  key: string;
  /** Where to look. `any` is the state, then the input. */
  source: 'any' | 'state' | 'trigger' | 'secret' | 'steps' | 'run';
  /** After `$steps`, this is the step's id. */
  step?: string;
  /** Written `{{key?}}`: with no value it renders empty. */
  optional: boolean;
}

// A key starts like a name and has no spaces, which leaves Go's `{{.State}}` and `{{ json . }}` alone.
const nameCharacter = String.raw`[\p{L}\p{M}\p{N}_.$-]`;
const dottedPath = String.raw`[\p{L}\p{N}_]${nameCharacter}*`;
const bracket = String.raw`\[(?:\d+|"[^"\\\n]+"|'[^'\\\n]+')\]`;
// Brackets count only after a prefix, because `{{ list[0] }}` is also how Jinja and other template languages are written.
const bracketPath = String.raw`(?:\.${dottedPath})?(?:${bracket}(?:\.${dottedPath})?)+`;
const reference = String.raw`(?:\$(state|trigger|secret|steps|run)\.)?(${dottedPath})|\$(state|trigger|steps)(${bracketPath})`;
const syntax = new RegExp(String.raw`(\\?)\{\{[ \t]*(?:${reference})(\??)[ \t]*\}\}`, 'gu');

const bracketSyntax = new RegExp(bracket, 'gu');
const firstPart = new RegExp(String.raw`^(?:${bracket}|\.?[^.[]+)`, 'u');
const plainKey = new RegExp(`^${dottedPath}$`, 'u');
/** This matches text that has brackets and looks like a placeholder, whether or not it is one. */
const lookalike = new RegExp(
  String.raw`(?<!\\)\{\{[ \t]*(\$(?:state|trigger|steps)\b\.?)?(${dottedPath})?(\[[^{}\n]*)\}\}`,
  'gu',
);

/** Splits a text into its literal pieces and its placeholders. `\{{key}}` is literal, less the backslash. */
export function parsePlaceholders(text: string): (string | Placeholder)[] {
  // Most texts have none, and compiling the pattern's Unicode classes takes several milliseconds.
  if (!text.includes('{{')) return text ? [text] : [];
  const parts: (string | Placeholder)[] = [];
  let literal = '';
  let end = 0;
  for (const found of text.matchAll(syntax)) {
    const [whole, escaped, prefix, dottedKey, bracketPrefix, path = '', optional] = found;
    literal += text.slice(end, found.index);
    end = found.index + whole.length;
    if (escaped) {
      literal += whole.slice(1);
      continue;
    }
    if (literal) parts.push(literal);
    literal = '';
    const source = (prefix ?? bracketPrefix ?? 'any') as Placeholder['source'];
    const target = source === 'steps' ? splitStep(dottedKey ?? path) : { key: dottedKey ?? toDottedPath(path) };
    parts.push({ ...target, source, optional: optional === '?' });
  }
  literal += text.slice(end);
  return literal ? [...parts, literal] : parts;
}

/** Puts text in the place of each placeholder. What goes in is never looked at again. */
export function fillPlaceholders(text: string, textOf: (placeholder: Placeholder) => string): string {
  return parsePlaceholders(text)
    .map((part) => (typeof part === 'string' ? part : textOf(part)))
    .join('');
}

/** Gives a text that renders as this one stands. */
export function escapePlaceholders(text: string): string {
  return text.replace(syntax, '\\$&');
}

/** Escapes the placeholders that version 0.1.0 did not have: those of `$steps` and `$run`, and those with brackets. */
export function escapeNewerPlaceholders(text: string): string {
  if (!text.includes('{{')) return text;
  return text.replace(syntax, (whole, _escape, prefix, _key, bracketPrefix) =>
    bracketPrefix || prefix === 'steps' || prefix === 'run' ? `\\${whole}` : whole,
  );
}

export function hasNewerPlaceholders(value: unknown): boolean {
  return stringsIn(value).some((text) => escapeNewerPlaceholders(text) !== text);
}

export function placeholdersIn(text: string): Placeholder[] {
  return parsePlaceholders(text).filter((part) => typeof part !== 'string');
}

/** Turns `.list[0]["unit tests"]` into `list.0.unit tests`. */
function toDottedPath(path: string): string {
  return path
    .replace(bracketSyntax, (part) => `.${/^\[\d/.test(part) ? part.slice(1, -1) : part.slice(2, -2)}`)
    .replace(/^\./, '');
}

/** Splits what follows `$steps` into the step's id and the rest. Only an id in brackets can hold a dot. */
function splitStep(path: string): { step: string; key: string } {
  const [first = ''] = firstPart.exec(path) ?? [];
  return { step: toDottedPath(first), key: toDottedPath(path.slice(first.length)) };
}

/** Explains each text such as `{{list[0]}}` that stays as it is, although it begins with a prefix or a known key. */
export function literalPlaceholderWarnings(text: string, isKey: (key: string) => boolean): string[] {
  const warnings = [...text.matchAll(lookalike)].flatMap(([written, prefix, start = '', rest = '']) => {
    const isMeant = prefix !== undefined || isKey(start) || isKey(start.replace(/\..*/, ''));
    if (!isMeant || placeholdersIn(written).length > 0) return [];
    const dotted = toDottedPath(start + rest.trimEnd());
    const remedy =
      prefix === undefined && plainKey.test(dotted.replace(/\?$/, ''))
        ? `To read the value, write {{${dotted}}}`
        : 'Brackets need $state, $trigger or $steps before them, and hold an index from 0 or a quoted key';
    return [`${written} is not a placeholder, so it stays as it is. ${remedy}`];
  });
  return [...new Set(warnings)];
}

/** Says what an author can do about a placeholder that has no value. */
export function adviceForMissingValue({ key, source, step }: Placeholder): string {
  if (source === 'steps') return `Write {{$steps["${step}"].${key}?}} if it may be absent`;
  if (source === 'any') return `Write {{${key}?}} if it may be absent, or \\{{${key}}} if it is meant as text`;
  return `Write {{$${source}${plainKey.test(key) ? `.${key}` : `["${key}"]`}?}} if it may be absent`;
}
