import { byteSize, isObject, type Json, type JsonObject, own } from './json.ts';
import { sampleMatching } from './pattern-sample.ts';
import type { JsonSchema } from './template/model.ts';

const formatSamples: Readonly<Record<string, string>> = {
  date: '2000-01-01',
  time: '00:00:00Z',
  'date-time': '2000-01-01T00:00:00Z',
  'iso-time': '00:00:00Z',
  'iso-date-time': '2000-01-01T00:00:00Z',
  duration: 'PT1S',
  email: 'sample@example.com',
  hostname: 'example.com',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uri: 'https://example.com/',
  url: 'https://example.com/',
  uuid: '00000000-0000-4000-8000-000000000000',
  'json-pointer': '/sample',
  'relative-json-pointer': '0/sample',
  byte: 'c2FtcGxl',
};

const typeHints = {
  object: ['properties', 'required', 'additionalProperties', 'minProperties'],
  array: ['items', 'prefixItems', 'minItems', 'contains'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
};

const bytesPerValue = 100;

/** An attempt holds the settings of one try at generating a sample. */
interface Attempt {
  root: JsonSchema;
  /** This number picks among the schema's alternatives, and among the values that fit. */
  variant: number;
  /** If this is true, optional parts are filled in too, so that later steps find the keys that they read. */
  full: boolean;
  /** The whole attempt shares this budget, because a schema can ask for an endless value. */
  budget: { values: number };
  /** These references are being followed. Once one repeats, only required parts are filled in. */
  references: readonly string[];
}

/** Returns values that probably fit a schema, the most useful first. */
export function candidateSamples(root: JsonSchema): Json[] {
  return [0, 1, 2, 3].flatMap((variant) =>
    [true, false].map((full) => sample(root, { root, variant, full, budget: { values: 10_000 }, references: [] })),
  );
}

/** A long text or a large constant uses up the budget as that many small values would. */
function charged(value: Json, { budget }: Attempt): Json {
  budget.values -= Math.floor(byteSize(value) / bytesPerValue);
  return value;
}

function sample(given: Json | undefined, attempt: Attempt): Json {
  if (attempt.budget.values-- <= 0 || attempt.references.length > 16) return null;
  const { $ref, allOf, anyOf, oneOf, ...schema } = isObject(given) ? given : ({} as JsonObject);
  if (typeof $ref === 'string') {
    const repeats = attempt.references.includes($ref);
    return sample(merge([resolve($ref, attempt.root), { ...(given as JsonObject), $ref: null }], attempt), {
      ...attempt,
      full: attempt.full && !repeats,
      variant: attempt.variant + Number(repeats),
      references: [...attempt.references, $ref],
    });
  }
  const parts = [...listIn(allOf), ...pick(listIn(anyOf), attempt), ...pick(listIn(oneOf), attempt)];
  if (parts.length > 0) return sample(merge([schema, ...parts], attempt), attempt);

  if (schema.const !== undefined) return charged(schema.const, attempt);
  if (Array.isArray(schema.enum)) return charged(pick(schema.enum, attempt)[0] ?? null, attempt);
  const suggested = schema.default ?? listIn(schema.examples)[0];
  if (suggested !== undefined && attempt.variant === 0) return charged(suggested, attempt);
  switch (typeOf(schema)) {
    case 'object':
      return sampleObject(schema, attempt);
    case 'array':
      return sampleList(schema, attempt);
    case 'integer':
      return sampleNumber(schema, attempt.variant, true);
    case 'number':
      return sampleNumber(schema, attempt.variant, false);
    case 'boolean':
      return attempt.variant % 2 === 0;
    case 'null':
      return null;
    default:
      return charged(sampleText(schema, attempt.variant), attempt);
  }
}

function typeOf(schema: JsonObject): Json | undefined {
  if (Array.isArray(schema.type)) return schema.type.find((type) => type !== 'null') ?? 'null';
  return schema.type ?? Object.entries(typeHints).find(([, hints]) => hints.some((hint) => hint in schema))?.[0];
}

function sampleObject(schema: JsonObject, attempt: Attempt): Json {
  const properties = objectIn(schema.properties);
  const declared = Object.keys(properties).filter((key) => properties[key] !== false);
  const keys = new Set([...(attempt.full ? declared : []), ...listIn(schema.required).map(String)]);
  const fewest = Math.min(numberIn(schema.minProperties) ?? 0, 1000);
  for (let index = 0; keys.size < fewest; index++) keys.add(declared[index] ?? `key${index}`);
  return Object.fromEntries(
    [...keys].map((key) => [key, sample(own(properties, key) ?? schema.additionalProperties, attempt)]),
  );
}

function sampleList(schema: JsonObject, attempt: Attempt): Json {
  const first = listIn(schema.prefixItems ?? schema.items);
  const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
  const containing = schema.contains === undefined ? 0 : (numberIn(schema.minContains) ?? 1);
  const wanted = Math.max(numberIn(schema.minItems) ?? 0, containing, attempt.full ? first.length || 1 : 0);
  const length = Math.min(wanted, numberIn(schema.maxItems) ?? wanted, Math.max(0, attempt.budget.values));
  return Array.from({ length }, (_, index) =>
    sample(first[index] ?? (index < containing ? { allOf: [rest ?? true, schema.contains ?? true] } : rest), {
      ...attempt,
      variant: attempt.variant + (schema.uniqueItems ? index : 0),
    }),
  );
}

function sampleNumber(schema: JsonObject, variant: number, whole: boolean): number {
  const [above, below] = [numberIn(schema.exclusiveMinimum), numberIn(schema.exclusiveMaximum)];
  const low = Math.max(numberIn(schema.minimum) ?? -Infinity, above ?? -Infinity);
  const high = Math.min(numberIn(schema.maximum) ?? Infinity, below ?? Infinity);
  const unit = numberIn(schema.multipleOf) ?? 1;
  const fits = (value: number): boolean =>
    value >= low && value <= high && value !== above && value !== below && (!whole || Number.isInteger(value));
  const start = Math.round(Math.min(Math.max(0, low), high) / unit);
  const near = Array.from({ length: 2 * variant + 24 }, (_, n) => (start + (n % 2 ? (n + 1) / 2 : -n / 2)) * unit + 0);
  const fitting = near.filter(fits);
  const between = low + (high - low) / (variant + 2);
  return fitting[variant % fitting.length] ?? (Number.isFinite(between) ? between : start * unit);
}

function sampleText(schema: JsonObject, variant: number): string {
  const formatted = own(formatSamples, String(schema.format));
  if (formatted !== undefined) return formatted;
  const shortest = Math.min(numberIn(schema.minLength) ?? 0, 100_000);
  if (typeof schema.pattern === 'string') return sampleMatching(schema.pattern, shortest);
  return `${variant || ''}sample`.padEnd(shortest, '.').slice(0, numberIn(schema.maxLength));
}

/** Merges schemas into one that requires what all of them do, as far as a sample needs. */
function merge(parts: readonly (Json | undefined)[], attempt: Attempt): JsonObject {
  let merged: JsonObject = {};
  for (const part of parts.map(objectIn)) {
    // A schema has room for one reference, so a second is followed at once.
    const next: JsonObject =
      typeof merged.$ref === 'string' && typeof part.$ref === 'string'
        ? { ...part, $ref: null, allOf: [...listIn(part.allOf), resolve(part.$ref, attempt.root) ?? true] }
        : part;
    const earlier = objectIn(merged.properties);
    const later = Object.entries(objectIn(next.properties)).map(([key, property]): [string, Json] => [
      key,
      Object.hasOwn(earlier, key) ? { allOf: [earlier[key] ?? true, property] } : property,
    ]);
    const required = [...listIn(merged.required), ...listIn(next.required)];
    merged = {
      ...merged,
      ...next,
      $ref: next.$ref ?? merged.$ref ?? null,
      allOf: [...listIn(merged.allOf), ...listIn(next.allOf)],
      ...(later.length > 0 && { properties: { ...earlier, ...Object.fromEntries(later) } }),
      ...(required.length > 0 && { required }),
    };
  }
  return merged;
}

/** Follows a reference within the schema, such as `#/$defs/finding`. */
function resolve(reference: string, root: JsonSchema): Json | undefined {
  const [, ...keys] = reference.slice(reference.indexOf('#')).split('/');
  return keys.reduce<Json | undefined>(
    (value, key) =>
      own((value ?? {}) as JsonObject, decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~')),
    root,
  );
}

function pick(choices: readonly Json[], { variant }: Attempt): Json[] {
  return choices.slice(variant % choices.length).slice(0, 1);
}

function listIn(value: Json | undefined): readonly Json[] {
  return Array.isArray(value) ? value : [];
}

function objectIn(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

function numberIn(value: Json | undefined): number | undefined {
  return typeof value === 'number' ? value : undefined;
}
