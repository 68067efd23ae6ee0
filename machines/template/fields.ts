import type { z } from 'zod';
import { isObject, type Json, own } from '../json.ts';
import { type Mismatch, mismatchesOf, reportMismatches, reportUnknownField } from './mismatch.ts';
import type { Report } from './report.ts';
import { describe, pathText } from './wording.ts';
import { at, atKey, isGiven, itemsOf, mapMembers, membersOf, objectOf, type Path, type Written } from './written.ts';

/**
 * Parses a value, and lets the schema resolve what YAML leaves ambiguous. Where the first reading does not fit, an
 * unquoted scalar is read the other way, and `null` is treated as absent.
 */
export function parseWritten<Result extends { error?: z.ZodError }>(
  written: Written,
  parse: (value: Json | undefined) => Result,
): { written: Written; result: Result; mismatches: Mismatch[] } {
  for (let reading = written; ; ) {
    const result = parse(reading.value);
    const mismatches = mismatchesOf(result.error?.issues ?? []);
    const open = mismatches.filter((mismatch) => hasOtherReading(mismatch, reading)).map(({ path }) => path);
    if (open.length === 0) return { written: reading, result, mismatches };
    reading = reread(reading, open);
  }
}

function hasOtherReading(mismatch: Mismatch, written: Written): boolean {
  const { value, otherReading } = at(written, ...mismatch.path);
  if (value === null) return typeof mismatch.path.at(-1) === 'string';
  if (otherReading === undefined) return false;
  if (mismatch.code === 'invalid_type') return mismatch.expected === typeof otherReading;
  if (mismatch.code === 'invalid_value') return mismatch.values.includes(otherReading);
  return mismatch.code === 'invalid_union';
}

function reread(written: Written, paths: readonly Path[]): Written {
  if (paths.some((path) => path.length === 0))
    return { ...written, value: written.otherReading, otherReading: undefined };
  const below = new Map<string, Path[]>();
  for (const [key, ...rest] of paths) {
    const group = below.get(String(key)) ?? [];
    group.push(rest);
    below.set(String(key), group);
  }
  return mapMembers(written, (member, key) => {
    const group = below.get(key);
    return group ? reread(member, group) : member;
  });
}

/** Returns the value if it fits the schema, and otherwise reports its problems. */
export function readValue<Schema extends z.ZodType>(
  schema: Schema,
  written: Written,
  name: Path,
  report: Report,
): z.output<Schema> | undefined {
  const fitted = parseWritten(written, (value) => schema.safeParse(value));
  reportMismatches(fitted.mismatches, schema, fitted.written, name, report);
  return fitted.result.data;
}

/**
 * Reads an object one field at a time, so that a mistake in one field does not hide mistakes in the others. The fields
 * listed in `later` are skipped, because the caller reads them itself.
 */
export function readFields<Schema extends z.ZodObject, Later extends keyof z.output<Schema> & string = never>(
  schema: Schema,
  written: Written,
  name: Path,
  report: Report,
  later: readonly Later[] = [],
): Partial<Omit<z.output<Schema>, Later>> {
  const fields: Record<string, unknown> = {};
  if (expectObject(written, name, report)) {
    const isStrict = schema.def.catchall?._zod.def.type === 'never';
    for (const [key, field] of isStrict ? membersOf(written) : []) {
      if (!Object.hasOwn(schema.shape, key))
        reportUnknownField([...name, key], field, Object.keys(schema.shape), report);
    }
    for (const [key, fieldSchema] of Object.entries(schema.shape)) {
      const field = at(written, key);
      if (later.includes(key as Later) || (!isGiven(field) && fieldSchema._zod.optin)) continue;
      const value = readValue(
        fieldSchema,
        isGiven(field) ? field : { ...field, value: undefined },
        [...name, key],
        report,
      );
      if (value !== undefined) fields[key] = value;
    }
  }
  return fields as Partial<Omit<z.output<Schema>, Later>>;
}

export function expectObject(written: Written, name: Path, report: Report): boolean {
  if (isObject(written.value)) return true;
  report.error('schema', `${pathText(name) || 'it'} must be an object, not ${describe(written.value)}.`, written);
  return false;
}

/** Returns the items of an optional list, and reports a value that is not a list. */
export function readList(parent: Written, key: string, report: Report): Written[] {
  const list = at(parent, key);
  if (isGiven(list) && !Array.isArray(list.value)) {
    report.error('schema', `${key} must be a list, not ${describe(list.value)}.`, list);
  }
  return itemsOf(list);
}

/**
 * Renames fields that are written under an alternative name. `otherNames` maps each of our names to its alternative.
 */
export function renameFields(written: Written, otherNames: Readonly<Record<string, string>>, report: Report): Written {
  const ours = Object.fromEntries(Object.entries(otherNames).map(([name, other]) => [other, name]));
  if (!membersOf(written).some(([key]) => own(ours, key))) return written;
  const members = new Map<string, Written>();
  for (const [key, member] of membersOf(written)) {
    const name = own(ours, key) ?? key;
    const earlier = members.get(name);
    if (!earlier || !isGiven(earlier)) members.set(name, member);
    else if (isGiven(member) && member.value !== earlier.value) {
      report.error('schema', `${name} and ${otherNames[name]} are one field. Keep one of them.`, atKey(member));
    }
  }
  return objectOf(members, written);
}

/** Returns a copy of an object without its undefined fields, which JSON cannot hold. */
export function compact<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
