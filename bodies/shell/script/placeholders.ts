// A value never becomes part of a script's text. Each placeholder is replaced by a reference to a shell variable,
// quoted to suit the place where it stands, so bash has finished parsing before it sees any value.

import { asText, type Json } from '../../../machines/json.ts';
import { type Placeholder, parsePlaceholders } from '../../../machines/placeholders.ts';
import type { ConfigProblem } from '../../../machines/template/declaration.ts';
import { scanScript } from './commands.ts';
import { Cursor, Findings, mark, NestedTooDeeply, type Quoting, type Slot } from './cursor.ts';

export interface BoundScript {
  /** It has the lines of the script that the author wrote, so that bash's errors point at the right one. */
  text: string;
  variables: Map<string, string>;
  /** A placeholder in the replacement of `${text/pattern/…}`, if there is one. A quoted one is chosen first. */
  replacement?: { description: string; isQuoted: boolean };
}

interface Use extends Slot {
  placeholder: Placeholder;
  line: number;
}

interface ScannedScript {
  parts: (string | Use)[];
  problems: ConfigProblem[];
}

const quoted: Record<Quoting, (reference: string) => string> = {
  bare: (reference) => `"${reference}"`,
  double: (reference) => reference,
  single: (reference) => `'"${reference}"'`,
  ansi: (reference) => `'"${reference}"$'`,
};

/** Why a script cannot be run safely, if it cannot. */
export function problemsOf(script: string): ConfigProblem[] {
  return scan(script).problems;
}

/** Gives a script's placeholders their values. Throws, naming the placeholder, if a value cannot stand where it does. */
export function bindScript(script: string, resolve: (placeholder: Placeholder) => Json | undefined): BoundScript {
  const { parts, problems } = scan(script);
  if (problems[0]) throw new Error(problems[0].message);
  const variables = new Map<string, string>();
  const names = new Map<string, string>();
  const nameOf = (value: string): string => {
    const name = names.get(value) ?? `__runchart_${names.size + 1}`;
    names.set(value, name);
    variables.set(name, value);
    return name;
  };
  const write = (use: Use, previous: string | Use | undefined): string => {
    const value = checked(asText(resolve(use.placeholder)), use);
    // `$` and what follows would be read as one expansion, so it is made into one that gives a dollar sign.
    const dollar = use.afterDollar ? `{${nameOf('$')}}` : '';
    if (use.quoting === 'none') return dollar + value;
    // In `a-{{n}}`, a negative value would otherwise make the operator `--`.
    const joinsMinus = use.integer && value.startsWith('-') && typeof previous === 'string' && previous.endsWith('-');
    // With `?`, a function that was exported to another bash fails there, instead of going on with empty text.
    return dollar + quoted[use.quoting](`\${${nameOf(joinsMinus ? ` ${value}` : value)}?}`);
  };
  const text = parts.map((part, index) => (typeof part === 'string' ? part : write(part, parts[index - 1]))).join('');
  const replacements = parts.filter((part) => typeof part !== 'string').filter((use) => use.inReplacement);
  const use = replacements.find(({ inQuotedReplacement }) => inQuotedReplacement) ?? replacements[0];
  return {
    text,
    variables,
    replacement: use && { description: describe(use), isQuoted: Boolean(use.inQuotedReplacement) },
  };
}

function checked(value: string, use: Use): string {
  if (value.includes('\0'))
    throw new Error(`${describe(use)} has a NUL character in its value, which bash cannot hold`);
  if (!use.integer) return value;
  const integer = /^[-+]?\d+$/.test(value) ? BigInt(value) : undefined;
  if (integer === undefined || integer !== BigInt.asIntN(64, integer)) {
    throw new Error(`${describe(use)} stands in arithmetic, but its value is not an integer that fits in 64 bits`);
  }
  // Arithmetic reads a leading zero as octal, whereas a range takes it as a wish for padding.
  return use.quoting === 'none' ? value : String(integer);
}

function scan(script: string): ScannedScript {
  if (script.includes(mark)) return refused('schema', 'The script has a NUL character, which bash cannot read');
  const pieces = parsePlaceholders(script.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  if (pieces.every((piece) => typeof piece === 'string')) return { parts: pieces, problems: [] };

  const findings = new Findings();
  try {
    scanScript(new Cursor(pieces.map((piece) => (typeof piece === 'string' ? piece : mark)).join(''), findings));
  } catch (error) {
    if (!(error instanceof NestedTooDeeply)) throw error;
    return refused('unsafe-placeholder', 'The script nests too deeply to tell how its placeholders are quoted');
  }

  let position = 0;
  let line = 1;
  const parts = pieces.map((piece): string | Use => {
    const start = position;
    if (typeof piece !== 'string') {
      position += 1;
      const slot = findings.slots.get(start) ?? { quoting: 'bare', refusal: 'where the script is not valid bash' };
      return { ...slot, placeholder: piece, line };
    }
    position += piece.length;
    line += piece.split('\n').length - 1;
    return findings.rewrites.size
      ? piece.replace(/./gs, (char, at) => findings.rewrites.get(start + at) ?? char)
      : piece;
  });
  const problems = parts.flatMap((part) =>
    typeof part === 'string' || part.refusal === undefined
      ? []
      : refused('unsafe-placeholder', `${describe(part)} cannot be kept as data ${part.refusal}`).problems,
  );
  return { parts, problems };
}

function refused(code: ConfigProblem['code'], message: string): ScannedScript {
  return { parts: [], problems: [{ severity: 'error', code, message, path: ['script'] }] };
}

function describe({ placeholder, line }: Use): string {
  return `{{${placeholder.key}}} on line ${line} of the script`;
}
