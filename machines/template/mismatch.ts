import type { z } from 'zod';
import { own } from '../json.ts';
import { adviceForForeignField } from './habits.ts';
import type { Report } from './report.ts';
import { describe, didYouMean, listOf, pathText, show, typeNames } from './wording.ts';
import { at, atKey, isGiven, type Path, type Written } from './written.ts';
import { keysAt } from './zod-keys.ts';

/** A mismatch is a place where a value does not fit its zod schema. */
export type Mismatch = z.core.$ZodIssue;

/**
 * Flattens zod's issues. A failed union is replaced by the issues of the alternative that the author probably meant.
 */
export function mismatchesOf(issues: readonly Mismatch[], prefix: Path = []): Mismatch[] {
  return issues.flatMap((issue) => {
    const path = [...prefix, ...issue.path];
    const plausible = issue.code === 'invalid_union' ? issue.errors.filter((branch) => !branch.some(isWrongType)) : [];
    const [closest] = plausible.toSorted((a, b) => a.length - b.length);
    return closest && !hasCustomMessage(issue) ? mismatchesOf(closest, path) : [{ ...issue, path }];
  });
}

/** Reports mismatches in plain words. `name` is the path by which the author knows `written`. */
export function reportMismatches(
  mismatches: readonly Mismatch[],
  schema: z.core.$ZodType,
  written: Written,
  name: Path,
  report: Report,
): void {
  for (const mismatch of mismatches) {
    const found = at(written, ...mismatch.path);
    const path = [...name, ...mismatch.path];
    if (mismatch.code === 'unrecognized_keys') {
      const allowed = keysAt(schema, mismatch.path) ?? [];
      for (const key of mismatch.keys) reportUnknownField([...path, key], at(found, key), allowed, report);
    } else {
      report.error('schema', sentence(mismatch, pathText(path), found), found);
    }
  }
}

export function reportUnknownField(path: Path, field: Written, allowed: readonly string[], report: Report): void {
  const advice = adviceForForeignField(String(path.at(-1)), allowed);
  const remedy = advice
    ? ` ${advice}`
    : `${didYouMean(path.at(-1), allowed)} The fields are ${listOf(allowed, 'and')}.`;
  report.error('schema', `${pathText(path)} is not a field.${remedy}`, atKey(field));
}

function sentence(mismatch: Mismatch, name: string, found: Written): string {
  const subject = name || 'it';
  if (hasCustomMessage(mismatch)) {
    const message = mismatch.message.replace(/\.$/, '');
    if (!/^(must|is) /.test(message)) return `${name && `${name}: `}${message}.`;
    return `${subject} ${message}${isGiven(found) && message.startsWith('must') ? ` (found ${show(found.value)})` : ''}.`;
  }
  const wanted = listOf([...new Set(wantedBy(mismatch))], 'or');
  if (!wanted) return found.value === undefined ? `${subject} is required.` : `${subject}: ${mismatch.message}.`;
  if (found.value === undefined) return `${subject} is required, and must be ${wanted}.`;
  if (mismatch.code === 'too_small' && mismatch.minimum === 1 && mismatch.origin !== 'number') {
    return `${subject} must not be empty.`;
  }
  const shown = mismatch.code === 'invalid_type' ? describe(found.value) : show(found.value);
  const advice = adviceOnQuotes(mismatch, found) || didYouMean(found.value, choicesOf(mismatch).map(String));
  return `${subject} must be ${wanted}, not ${shown}.${advice}`;
}

/** Quotes turn a number or a boolean into text, which is easy to miss. */
function adviceOnQuotes(mismatch: Mismatch, { source = '' }: Written): string {
  const [, , quoted] = /^(["'])(-?\d+(?:\.\d+)?|true|false)\1$/.exec(source) ?? [];
  if (quoted === undefined) return '';
  const fitting = /\d/.test(quoted) ? [typeNames.number, typeNames.int] : [typeNames.boolean];
  const fits = wantedBy(mismatch).some((wanted) => fitting.includes(wanted) || wanted === quoted);
  return fits ? ` Quotes make it text, so write ${quoted} without them.` : '';
}

function wantedBy(mismatch: Mismatch): string[] {
  const choices = choicesOf(mismatch);
  switch (mismatch.code) {
    case 'invalid_type':
      return mismatch.expected === 'nonoptional' ? [] : [own(typeNames, mismatch.expected) ?? mismatch.expected];
    case 'too_small':
      return [`${mismatch.inclusive ? 'at least' : 'more than'} ${mismatch.minimum}${unitOf(mismatch.origin)}`];
    case 'too_big':
      return [`${mismatch.inclusive ? 'at most' : 'less than'} ${mismatch.maximum}${unitOf(mismatch.origin)}`];
    case 'invalid_format':
      return [mismatch.format === 'regex' ? `text that matches ${mismatch.pattern}` : `a valid ${mismatch.format}`];
    case 'invalid_union':
      return mismatch.errors.length > 0
        ? mismatch.errors.flat().filter(isWrongType).flatMap(wantedBy)
        : choices.map(show);
    default:
      return choices.map(show);
  }
}

function choicesOf(mismatch: Mismatch): readonly unknown[] {
  if (mismatch.code === 'invalid_value') return mismatch.values;
  if (mismatch.code !== 'invalid_union') return [];
  return ('options' in mismatch && mismatch.options) || mismatch.errors.flat().flatMap(choicesOf);
}

function unitOf(origin: string): string {
  return own({ string: ' characters long', array: ' items long' }, origin) ?? '';
}

function isWrongType({ code, path }: Mismatch): boolean {
  return path.length === 0 && ['invalid_type', 'invalid_value', 'invalid_union'].includes(code);
}

/** Says whether the schema's author wrote the message. Zod's own messages all start with one of these words. */
function hasCustomMessage({ message }: Mismatch): boolean {
  return !/^(Invalid|Too small|Too big|Unrecognized)\b/.test(message);
}
