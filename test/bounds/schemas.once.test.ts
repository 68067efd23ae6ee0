import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { schemaProblem, violationsOf } from '../../machines/json-schema.ts';
import { errorsOf, issue, step, template } from '../templates/loading.ts';

const list = (length, item) => Array.from({ length }, (_, index) => item(index));
const stopped = [expect.stringMatching(/^the check was stopped, as it (is over the limit of \d+|nests too deeply)/)];

/** Each definition refers to the next one twice. */
const doubling = (keyword, last) => ({
  $ref: '#/$defs/0',
  $defs: { ...list(40, (index) => ({ [keyword]: list(2, () => ({ $ref: `#/$defs/${index + 1}` })) })), 40: last },
});

test('a pattern that backtracks is decided, for a value and for a key', () => {
  const [pattern, text] = ['^([a-z]+ ?)+$', `${'a'.repeat(60)}!`];
  expect(violationsOf({ pattern }, text)).toEqual([expect.stringContaining('must match pattern')]);
  expect(violationsOf({ patternProperties: { [pattern]: false } }, { [text]: 1 })).toEqual([]);
  expect(violationsOf({ format: 'url' }, `http://${'a:'.repeat(50_000)}`)).toEqual([expect.stringContaining('"url"')]);
  expect(violationsOf({ format: 'url' }, 'HTTPS://user@Bücher.example.com:8080/a?b')).toEqual([]);
});

test.each([
  ['a backreference', { pattern: '^(a+)+\\1$' }, `${'a'.repeat(60)}!`],
  ['a backreference under not', { not: { pattern: '^(a+)+\\1$' } }, `${'a'.repeat(60)}!`],
  ['anyOf that doubles', doubling('anyOf', { type: 'string' }), 1],
  ['allOf that doubles', doubling('allOf', { type: 'number' }), 1],
  ['a reference to itself', { anyOf: [{ $ref: '#' }] }, 1],
])('a check that would not end is stopped, and the value does not fit: %s', (_, schema, value) => {
  expect(violationsOf(schema, value)).toEqual(stopped);
});

test('long lists are checked within the budget', () => {
  const records = list(60_000, (id) => ({ id, tags: [] }));
  expect(violationsOf({ uniqueItems: true }, records)).toEqual([]);
  expect(violationsOf({ uniqueItems: true }, [...records, { tags: [], id: 7 }])).toEqual([
    expect.stringContaining('items ## 7 and 60000 are identical'),
  ]);
  expect(violationsOf({ uniqueItems: true }, [1, '1', [1], { 0: 1 }, null, 'null'])).toEqual([]);
  const codes = list(50_000, (index) => `code-${index}`);
  expect(violationsOf({ $schema: 'http://json-schema.org/draft-07/schema#', items: { enum: codes } }, codes)).toEqual(
    [],
  );
  const $defs = { last: { const: 'code-49999' } };
  expect(violationsOf({ contains: { $ref: '#/$defs/last' }, $defs }, codes)).toEqual([]);
});

test.each([
  [{ items: { type: 'string' } }, list(200_000, (index) => index)],
  [{ items: { $ref: '#/$defs/text' }, $defs: { text: { type: 'string' } } }, list(200_000, (index) => index)],
  [{ additionalProperties: false }, { ...list(50_000, () => 0) }],
  [{ items: { enum: list(100, (index) => `${index}`.repeat(80)) } }, list(1000, () => 'other')],
])('the violations are few and short: %#', (schema, value) => {
  const violations = violationsOf(schema, value);
  expect(violations.length).toBeLessThanOrEqual(51);
  expect(violations.join().length).toBeLessThan(13_000);
  expect(violations.at(-1)).toBe('there is more that is not listed');
});

test('an alternative that has stopped collecting errors still fails, and the next is still tried', () => {
  const schema = { anyOf: [{ items: { type: 'string' } }, { items: { type: 'number' } }] };
  const numbers = list(200_000, (index) => index);
  expect(violationsOf(schema, numbers)).toEqual([]);
  expect(violationsOf(schema, [...numbers, 'last'])).not.toEqual([]);
  expect(violationsOf({ contains: { type: 'string' } }, numbers)).toEqual([expect.stringContaining('must contain')]);
});

test('schemas that are too large to compile are refused, alone or together', () => {
  const wide = (count, name) => ({
    properties: Object.fromEntries(list(count, (at) => [name + at, { type: 'string' }])),
  });
  expect(schemaProblem(wide(10_000, 'a'))).toBe('it is over the limit of 20000 keywords and subschemas');
  const steps = list(20, (index) => step(`s${index}`, undefined, { outputSchema: wide(500, `k${index}_`) }));
  expect(errorsOf(template(steps))).toEqual([issue('limit', "the template's schemas are over the limit of 20000")]);
});

test('counting steps changes no verdict', () => {
  const scalar = fc.constantFrom(0, 1, 'a', 'ab', null, true);
  const { value, schema } = fc.letrec((tie) => {
    const inner = tie('schema');
    const few = fc.array(inner, { minLength: 1, maxLength: 2 });
    const keywords = {
      ...Object.fromEntries(
        ['items', 'contains', 'not', 'additionalProperties', 'propertyNames'].map((keyword) => [keyword, inner]),
      ),
      ...{ anyOf: few, oneOf: few, prefixItems: few, properties: fc.record({ a: inner }) },
      ...{ patternProperties: fc.record({ '^b': inner }), type: fc.constantFrom('array', 'object', 'string') },
      ...{ const: tie('value'), enum: fc.tuple(tie('value')), uniqueItems: fc.boolean(), minContains: fc.nat(2) },
    };
    const keyword = fc.oneof(...Object.entries(keywords).map(([name, each]) => fc.tuple(fc.constant(name), each)));
    return {
      schema: fc.oneof({ maxDepth: 3 }, fc.boolean(), {
        weight: 6,
        arbitrary: fc.array(keyword, { minLength: 1, maxLength: 2 }).map(Object.fromEntries),
      }),
      value: fc.oneof(
        { maxDepth: 2 },
        scalar,
        fc.array(tie('value'), { maxLength: 3 }),
        fc.tuple(scalar, scalar).map(([usual, last]) => [...Array(120).fill(usual), last]),
        fc.dictionary(fc.constantFrom('a', 'b', 'ab'), tie('value'), { noNullPrototype: true }),
      ),
    };
  });
  const plain = new Ajv2020({ strict: false, allErrors: true });
  // No schema here needs this, and with it Ajv throws on that of the next test.
  plain.opts.unevaluated = false;
  const agrees = (given, values) => {
    const fits = plain.compile(given);
    return values.every((each) => (violationsOf(given, each).length === 0) === fits(each));
  };
  fc.assert(fc.property(schema, fc.array(value, { minLength: 10 }), agrees), { seed: 18, numRuns: 300 });
});

test('patternProperties beside alternatives that all fail gives a violation, and does not throw', () => {
  const schema = { oneOf: [{ properties: { a: false } }], patternProperties: { '^b': { type: 'number' } } };
  expect(violationsOf(schema, { a: 0, b: 0 })).toContainEqual(expect.stringContaining('exactly one'));
});
