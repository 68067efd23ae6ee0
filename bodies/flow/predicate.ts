import { resolve } from 'node:path';
import { z } from 'zod';
import { asNumber, asText, type Json } from '../../machines/json.ts';
import { fillPlaceholders, type Placeholder, placeholdersIn } from '../../machines/placeholders.ts';
import { scalar } from '../config-fields.ts';
import { anyFileExists } from './file-search.ts';

export const operator = z.enum(['equals', 'notEquals', 'contains', 'gt', 'lt', 'exists', 'notExists']);

export const comparisonSchema = z
  .strictObject({ type: z.literal('comparison'), left: scalar, op: operator, right: scalar.nullish() })
  .refine(({ op, right }) => !['contains', 'gt', 'lt'].includes(op) || (right ?? undefined) !== undefined, {
    path: ['right'],
    error: 'contains, gt and lt need a value on the right',
  });

const fileExistsSchema = z.strictObject({
  type: z.literal('fileExists'),
  paths: z.array(z.string().min(1)).min(1),
  baseKey: z.string().min(1).nullish(),
  negate: z.boolean().nullish(),
  recursive: z.boolean().nullish(),
});

type Comparison = z.infer<typeof comparisonSchema>;
type FileExists = z.infer<typeof fileExistsSchema>;
export type Predicate =
  Comparison | FileExists | { type: 'and' | 'or'; of: Predicate[] } | { type: 'not'; of: Predicate };

export const predicateSchema: z.ZodType<Predicate> = z.lazy(() =>
  z.discriminatedUnion('type', [
    comparisonSchema,
    fileExistsSchema,
    z.strictObject({ type: z.enum(['and', 'or']), of: z.array(predicateSchema) }),
    z.strictObject({ type: z.literal('not'), of: predicateSchema }),
  ]),
);

/**
 * Supplies the values that a predicate reads. They come from a router's own run, or from the child that a loop has just
 * called.
 */
export interface PredicateContext {
  /** Returns undefined if the key is absent. */
  read(placeholder: Placeholder): Json | undefined;
  /** Returns the folder where relative paths start when no key names one. */
  workDir(): string;
  signal: AbortSignal;
}

export function readsFiles(predicate: Predicate): boolean {
  return 'of' in predicate ? [predicate.of].flat().some(readsFiles) : predicate.type === 'fileExists';
}

export async function evaluatePredicate(predicate: Predicate, context: PredicateContext): Promise<boolean> {
  switch (predicate.type) {
    case 'comparison':
      return compare(predicate, context);
    case 'fileExists':
      return (await findFile(predicate, context)) !== Boolean(predicate.negate);
    case 'not':
      return !(await evaluatePredicate(predicate.of, context));
    default: {
      const shortCircuitOn = predicate.type === 'or';
      for (const part of predicate.of)
        if ((await evaluatePredicate(part, context)) === shortCircuitOn) return shortCircuitOn;
      return !shortCircuitOn;
    }
  }
}

function compare({ left, op, right }: Comparison, context: PredicateContext): boolean {
  const isKey = typeof left === 'string' && placeholdersIn(left).length === 0;
  const keyValue = isKey ? readKey(left, context) : undefined;
  const leftText = keyValue === undefined ? render(asText(left), context) : asText(keyValue);
  const rightText = render(asText(right), context);
  const exists = leftText !== '' && !(isKey && keyValue === undefined);
  switch (op) {
    case 'exists':
      return exists;
    case 'notExists':
      return !exists;
    case 'equals':
      return leftText === rightText;
    case 'notEquals':
      return leftText !== rightText;
    case 'contains':
      return leftText.includes(rightText);
    case 'gt':
      return isGreater(leftText, rightText);
    case 'lt':
      return isGreater(rightText, leftText);
  }
}

function isGreater(left: string, right: string): boolean {
  // Integers too large for a double are kept as text, and would compare equal to their neighbours as numbers.
  if (/^-?\d+$/.test(left) && /^-?\d+$/.test(right)) return BigInt(left) > BigInt(right);
  return (asNumber(left) ?? Number.NaN) > (asNumber(right) ?? Number.NaN);
}

function findFile({ paths, baseKey, recursive }: FileExists, context: PredicateContext): Promise<boolean> {
  const key = baseKey ?? 'repo_local_path';
  const base = readKey(key, context) ?? '';
  if (typeof base !== 'string') throw new Error(`"${key}" must be the path of a folder, as text`);
  // A path with an empty placeholder is dropped, because `{{dir}}/etc` would otherwise become `/etc`.
  const hasAllValues = (path: string): boolean =>
    placeholdersIn(path).every((placeholder) => placeholder.optional || asText(context.read(placeholder)) !== '');
  const rendered = paths.filter(hasAllValues).map((path) => render(path, context));
  return anyFileExists(base ? resolve(base) : context.workDir(), rendered.filter(Boolean), {
    recursive: Boolean(recursive),
    signal: context.signal,
  });
}

function readKey(key: string, context: PredicateContext): Json | undefined {
  return context.read({ key, source: 'any', optional: true });
}

function render(text: string, context: PredicateContext): string {
  return fillPlaceholders(text, (placeholder) => asText(context.read(placeholder)));
}
