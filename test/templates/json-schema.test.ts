import { describe, expect, test, vi } from 'vitest';
import { sampleOf, schemaProblem, violationsOf } from '../../machines/json-schema.ts';

test.each([
  ['text', 'must be an object'],
  [{ required: 'a' }, 'required must be a list'],
  [{ properties: { a: { type: 'strng' } } }, 'properties.a.type must be'],
  [{ $ref: '#/$defs/missing' }, '#/$defs/missing'],
  [{ pattern: '(' }, 'regular expression'],
  [{ $schema: 'http://json-schema.org/draft-03/schema#' }, 'draft-07, 2019-09 or 2020-12'],
])('%j is no schema', (schema, text) => {
  expect(schemaProblem(schema)).toContain(text);
});

test('multipleOf counts in decimal', () => {
  const prices = Array.from({ length: 20_000 }, (_, cents) => Number(`${cents * 7919}e-2`));
  expect(violationsOf({ items: { multipleOf: 0.01 } }, [19.99, -0.07, ...prices])).toEqual([]);
  expect(violationsOf({ items: { multipleOf: 0.01 } }, [19.991, 1e-12, 123456789.005])).toHaveLength(3);
  expect(violationsOf({ items: { multipleOf: 2 ** 40 } }, [1, 2 ** 52 + 1])).toHaveLength(2);
  expect(violationsOf({ properties: { a: { multipleOf: 0.25 } } }, { a: 0.3 })[0]).toContain('multiple of 0.25');
});

describe('violations', () => {
  test('are all told, each with its path', () => {
    const finding = { properties: { line: { type: 'integer', minimum: 1 }, at: { format: 'date' } } };
    const schema = {
      required: ['constructor'],
      additionalProperties: false,
      properties: { verdict: { enum: ['ship', 'hold'] }, findings: { items: finding } },
    };
    expect(
      violationsOf(schema, { verdict: 'no', findings: [{ line: '1' }, { line: 0, at: 'noon' }], more: 1 }),
    ).toEqual([
      'constructor is required',
      'more is not allowed',
      'verdict must be "ship" or "hold", not "no"',
      'findings[0].line must be a whole number, not the text "1"',
      'findings[1].line must be >= 1, but is 0',
      'findings[1].at must match format "date", but is "noon"',
    ]);
  });

  test.each([
    { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'string' }] },
    { $schema: 'https://json-schema.org/draft/2019-09/schema', unevaluatedItems: false },
    { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'string' }] },
    { items: [{ type: 'string' }] },
    { prefixItems: [{ type: 'string' }] },
    { $async: true, maxItems: 0 },
    false,
  ])('are found by %j', (schema) => {
    expect(violationsOf(schema, [1])).toHaveLength(1);
  });

  test('of two schemas with one $id do not mix', () => {
    expect(violationsOf({ $id: 'answer', type: 'string' }, 1)).toHaveLength(1);
    expect(violationsOf({ $id: 'answer', type: 'number' }, 1)).toEqual([]);
  });

  test('ignore unknown keywords and formats, silently', () => {
    const warn = vi.spyOn(console, 'warn');
    expect(violationsOf({ id: 'old', 'x-order': 1, format: 'colour' }, 'red')).toEqual([]);
    expect(warn).not.toHaveBeenCalled();
    warn.mockRestore();
  });
});

describe('a sample', () => {
  const tree = {
    type: 'object',
    required: ['children'],
    properties: { children: { type: 'array', items: { $ref: '#' } } },
  };
  const node = {
    type: 'object',
    required: ['next'],
    properties: { next: { anyOf: [{ $ref: '#/$defs/node' }, { type: 'null' }] } },
  };
  const formats = [
    'date',
    'time',
    'date-time',
    'duration',
    'email',
    'hostname',
    'ipv4',
    'ipv6',
    'uri',
    'uuid',
    'regex',
  ];

  test.each([
    { type: 'integer', exclusiveMinimum: 10, multipleOf: 7 },
    { type: 'number', exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { type: 'integer', maximum: -2.5 },
    { type: 'string', minLength: 20 },
    { type: 'string', maxLength: 2 },
    { type: 'string', pattern: '^(?:feat|fix)\\([a-z]+\\): [A-Z]{2,}-\\d+$', minLength: 20 },
    { type: 'number', default: 'wrong' },
    { type: ['null', 'boolean'] },
    { type: 'array', minItems: 3, uniqueItems: true, items: { type: 'integer' } },
    { type: 'array', prefixItems: [{ const: 1 }, { type: 'string' }], items: false },
    { type: 'array', contains: { const: 5 } },
    { type: 'object', minProperties: 2, additionalProperties: { type: 'number' } },
    {
      allOf: [
        { required: ['a'], properties: { a: { type: 'integer' } } },
        { required: ['b'], properties: { a: { minimum: 3 } } },
      ],
    },
    { oneOf: [{ type: 'string' }, { type: ['integer', 'string'] }] },
    { $defs: { node }, $ref: '#/$defs/node' },
    tree,
    ...formats.map((format) => ({ type: 'string', format })),
  ])('fits %j', (schema) => {
    expect(violationsOf(schema, sampleOf(schema))).toEqual([]);
  });

  test('takes the constant, the first choice and the default, of optional keys too', () => {
    const properties = { a: { const: null }, b: { enum: ['approved', 'rejected'] }, c: { default: 5 } };
    expect(sampleOf({ properties })).toEqual({ a: null, b: 'approved', c: 5 });
    expect(sampleOf(undefined)).toBe('sample');
  });

  test('of a schema that asks for a value without end is still given', () => {
    const endless = { type: 'object', required: ['a', 'b'], additionalProperties: { $ref: '#' } };
    expect(Object.keys(sampleOf(endless))).toEqual(['a', 'b']);
  });
});
