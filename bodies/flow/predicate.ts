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

/** What a predicate is about: a router's own run, or the child that a loop has just called. */
export interface Subject {
  /** Undefined where the key is absent. */
  read(placeholder: Placeholder): Json | undefined;
  /** Where relative paths start when no key names a folder. */
  workDir(): string;
  signal: AbortSignal;
}

export async function holds(predicate: Predicate, subject: Subject): Promise<boolean> {
  switch (predicate.type) {
    case 'comparison':
      return compare(predicate, subject);
    case 'fileExists':
      return (await findFile(predicate, subject)) !== Boolean(predicate.negate);
    case 'not':
      return !(await holds(predicate.of, subject));
    default: {
      const decisive = predicate.type === 'or';
      for (const part of predicate.of) if ((await holds(part, subject)) === decisive) return decisive;
      return !decisive;
    }
  }
}

function compare({ left, op, right }: Comparison, subject: Subject): boolean {
  const isKey = typeof left === 'string' && placeholdersIn(left).length === 0;
  const keyed = isKey ? readKey(left, subject) : undefined;
  const leftText = keyed === undefined ? render(asText(left), subject) : asText(keyed);
  const rightText = render(asText(right), subject);
  const exists = leftText !== '' && !(isKey && keyed === undefined);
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

function findFile({ paths, baseKey, recursive }: FileExists, subject: Subject): Promise<boolean> {
  const key = baseKey ?? 'repo_local_path';
  const base = readKey(key, subject) ?? '';
  if (typeof base !== 'string') throw new Error(`"${key}" must be the path of a folder, as text`);
  // With nothing for `dir`, `{{dir}}/etc` would ask about another file altogether.
  const isWhole = (path: string): boolean =>
    placeholdersIn(path).every((placeholder) => placeholder.optional || asText(subject.read(placeholder)) !== '');
  const rendered = paths.filter(isWhole).map((path) => render(path, subject));
  return anyFileExists(base ? resolve(base) : subject.workDir(), rendered.filter(Boolean), {
    recursive: Boolean(recursive),
    signal: subject.signal,
  });
}

function readKey(key: string, subject: Subject): Json | undefined {
  return subject.read({ key, source: 'any', optional: true });
}

function render(text: string, subject: Subject): string {
  return fillPlaceholders(text, (placeholder) => asText(subject.read(placeholder)));
}
