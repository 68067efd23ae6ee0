// A value never becomes part of a script's text. Each placeholder is replaced by a reference to a shell variable,
// quoted to suit the place where it stands, so bash has finished parsing before it sees any value.

import { asText, type Json } from '../../../machines/json.ts';
import { type Placeholder, parsePlaceholders } from '../../../machines/placeholders.ts';
import type { ConfigProblem } from '../../../machines/template/declaration.ts';
import { scanScript, scanSubstitution, skipSpace } from './commands.ts';
import {
  Cursor,
  NestingTooDeepError,
  type PlaceholderSite,
  placeholderMarker,
  type Quoting,
  ScanState,
} from './cursor.ts';

export interface BoundScript {
  /** The text keeps the author's line numbers, so that bash's errors point at the right line. */
  text: string;
  variables: Map<string, string>;
  /**
   * This is set if a placeholder is in the replacement of `${text/pattern/…}`. It describes a quoted one if there is
   * one.
   */
  replacement?: { description: string; isQuoted: boolean };
}

interface PlaceholderUse extends PlaceholderSite {
  placeholder: Placeholder;
  line: number;
}

interface ScannedScript {
  parts: (string | PlaceholderUse)[];
  problems: ConfigProblem[];
}

const quoteReference: Record<Quoting, (reference: string) => string> = {
  bare: (reference) => `"${reference}"`,
  double: (reference) => reference,
  single: (reference) => `'"${reference}"'`,
  ansi: (reference) => `'"${reference}"$'`,
};

/** Drops a byte-order mark, and turns CRLF line ends into LF. */
export function cleanScript(script: string): string {
  return script.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

/** Returns the reasons why a script cannot be run safely. The list is empty if it can. */
export function lintScript(script: string): ConfigProblem[] {
  return scan(script).problems;
}

/** Gives a script's placeholders their values. Throws, naming the placeholder, if a value cannot stand where it does. */
export function bindScript(script: string, resolve: (placeholder: Placeholder) => Json | undefined): BoundScript {
  const { parts, problems } = scan(script);
  if (problems[0]) throw new Error(problems[0].message);
  const variables = new Map<string, string>();
  const names = new Map<string, string>();
  const variableFor = (value: string): string => {
    const name = names.get(value) ?? `__runchart_${names.size + 1}`;
    names.set(value, name);
    variables.set(name, value);
    return name;
  };
  const toReference = (use: PlaceholderUse, previous: string | PlaceholderUse | undefined): string => {
    const value = checkValue(asText(resolve(use.placeholder)), use);
    // Bash would read the `$` and the reference as one expansion, so the `$` becomes a variable that holds a dollar
    // sign.
    const dollar = use.afterDollar ? `{${variableFor('$')}}` : '';
    if (use.quoting === 'none') return dollar + value;
    // In `a-{{n}}`, a negative value would otherwise make the operator `--`.
    const joinsMinus = use.integer && value.startsWith('-') && typeof previous === 'string' && previous.endsWith('-');
    // The `?` makes a function that was exported to another bash fail there, instead of going on with empty text.
    return dollar + quoteReference[use.quoting](`\${${variableFor(joinsMinus ? ` ${value}` : value)}?}`);
  };
  const text = parts
    .map((part, index) => (typeof part === 'string' ? part : toReference(part, parts[index - 1])))
    .join('');
  const replacements = parts.filter((part) => typeof part !== 'string').filter((use) => use.inReplacement);
  const use = replacements.find(({ inQuotedReplacement }) => inQuotedReplacement) ?? replacements[0];
  return {
    text,
    variables,
    replacement: use && { description: describe(use), isQuoted: Boolean(use.inQuotedReplacement) },
  };
}

function checkValue(value: string, use: PlaceholderUse): string {
  if (value.includes('\0'))
    throw new Error(`${describe(use)} has a NUL character in its value, which bash cannot hold`);
  if (!use.integer) return value;
  const integer = /^[-+]?\d+$/.test(value) ? BigInt(value) : undefined;
  if (integer === undefined || integer !== BigInt.asIntN(64, integer)) {
    throw new Error(`${describe(use)} stands in arithmetic, but its value is not an integer that fits in 64 bits`);
  }
  // A leading zero means octal in arithmetic, so it is dropped. In a range it asks for padding, so it is kept.
  return use.quoting === 'none' ? value : String(integer);
}

function scan(script: string): ScannedScript {
  if (script.includes(placeholderMarker))
    return failedScan('schema', 'The script has a NUL character, which bash cannot read');
  const pieces = parsePlaceholders(cleanScript(script));
  if (pieces.every((piece) => typeof piece === 'string')) return { parts: pieces, problems: [] };

  const scanState = new ScanState({ scanScript, scanSubstitution, skipSpace });
  try {
    scanScript(
      new Cursor(pieces.map((piece) => (typeof piece === 'string' ? piece : placeholderMarker)).join(''), scanState),
    );
  } catch (error) {
    if (!(error instanceof NestingTooDeepError)) throw error;
    return failedScan('unsafe-placeholder', 'The script nests too deeply to tell how its placeholders are quoted');
  }

  let position = 0;
  let line = 1;
  const parts = pieces.map((piece): string | PlaceholderUse => {
    const start = position;
    if (typeof piece !== 'string') {
      position += 1;
      const site = scanState.sites.get(start) ?? { quoting: 'bare', unsafePlace: 'where the script is not valid bash' };
      return { unsafePlace: scanState.unsafePlace, ...site, placeholder: piece, line };
    }
    position += piece.length;
    line += piece.split('\n').length - 1;
    return scanState.rewrites.size
      ? piece.replace(/./gs, (char, at) => scanState.rewrites.get(start + at) ?? char)
      : piece;
  });
  const problems = parts.flatMap((part) =>
    typeof part === 'string' || part.unsafePlace === undefined
      ? []
      : failedScan('unsafe-placeholder', `${describe(part)} cannot be kept as data ${part.unsafePlace}`).problems,
  );
  return { parts, problems };
}

function failedScan(code: ConfigProblem['code'], message: string): ScannedScript {
  return { parts: [], problems: [{ severity: 'error', code, message, path: ['script'] }] };
}

function describe({ placeholder, line }: PlaceholderUse): string {
  return `${placeholderText(placeholder)} on line ${line} of the script`;
}

/** Names a placeholder for a message. */
export function placeholderText({ source, step, key }: Placeholder): string {
  const path = [source === 'any' ? '' : `$${source}`, step, key];
  return `{{${path.filter(Boolean).join('.')}}}`;
}
