export interface Placeholder {
  /** A key or dotted path; for a secret, its name. */
  key: string;
  /** Where to look. `any` is the state, then the input. */
  source: 'any' | 'state' | 'trigger' | 'secret';
  /** Written `{{key?}}`: with no value it renders empty. */
  optional: boolean;
}

// A key starts like a name and has no spaces, which leaves Go's `{{.State}}` and `{{ json . }}` alone.
const syntax = /(\\?)\{\{[ \t]*(?:\$(state|trigger|secret)\.)?([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.$-]*)(\??)[ \t]*\}\}/gu;

/** Splits a text into its literal pieces and its placeholders. `\{{key}}` is literal, less the backslash. */
export function parsePlaceholders(text: string): (string | Placeholder)[] {
  const parts: (string | Placeholder)[] = [];
  let literal = '';
  let end = 0;
  for (const found of text.matchAll(syntax)) {
    const [whole, escaped, source = 'any', key = '', optional] = found;
    literal += text.slice(end, found.index);
    end = found.index + whole.length;
    if (escaped) {
      literal += whole.slice(1);
      continue;
    }
    if (literal) parts.push(literal);
    literal = '';
    parts.push({ key, source: source as Placeholder['source'], optional: optional === '?' });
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

export function placeholdersIn(text: string): Placeholder[] {
  return parsePlaceholders(text).filter((part) => typeof part !== 'string');
}
