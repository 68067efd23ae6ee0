// The fields that a form works out from a schema, and the values that they give. The server's validator judges those.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { fieldOfInput } from '../../api/console/forms/field-of-input.ts';
import { fieldOfSchema } from '../../api/console/forms/field-of-schema.ts';
import { type Field, faultyFields } from '../../api/console/forms/form-field.ts';
import { SchemaDocument } from '../../api/console/forms/schema.ts';
import { answersOf, formOf } from '../../api/console/gates/answer-fields.ts';
import { violationsOf } from '../../machines/json-schema.ts';

const allIn = (field: Field): Field[] => [field, ...(field.control.fields ?? []).flatMap(allIn)];

/** Enters each text in turn at the field with that label. `Kind of` picks an alternative, and `+` adds an item or group. */
function filled(yaml: string, actions: [label: string, text: string][] = [], initial?: unknown): Field {
  const document = new SchemaDocument(parse(yaml));
  const entries = {};
  const root = () =>
    fieldOfSchema(document.root, { document, entries, path: [], label: 'Root', isRequired: true, initial });
  for (const [label, text] of actions) {
    const { id, control, selectors } = allIn(root()).findLast((field) => field.label === label.replace('Kind of ', ''));
    if (label.startsWith('Kind of '))
      entries[selectors[0].id] = selectors[0].options.find((each) => each.label === text).id;
    else if (control.kind === 'list')
      entries[id] = text === '+' ? [...control.itemIds, `new ${control.itemIds.length}`] : [];
    else if (control.kind === 'choice') entries[id] = control.options.find((each) => each.label === text)?.id ?? '';
    else entries[id] = text === '+' ? 'true' : text;
  }
  return root();
}

test.each([
  [
    'an emptied default',
    '{ properties: { a: { type: string, default: x }, b: { type: number, default: 0 } } }',
    [['A', '']],
    { b: 0 },
  ],
  ['an emptied list', '{ properties: { a: { items: { type: string }, default: [x] } } }', [['A', '']], { a: [] }],
  [
    'a list that may not be empty',
    '{ properties: { a: { items: { type: string }, minItems: 1, default: [x] } } }',
    [['A', '']],
    {},
  ],
  [
    'an optional object that is not added',
    '{ properties: { a: { required: [b], properties: { b: { type: boolean } } } } }',
    [],
    {},
  ],
  [
    'a schema that refers to itself',
    '{ properties: { name: { type: string }, next: { $ref: "#" } } }',
    [
      ['Next', '+'],
      ['Name', 'x'],
    ],
    { next: { name: 'x' } },
  ],
  [
    'allOf',
    '{ allOf: [{ properties: { a: { type: number } } }, { required: [a], properties: { a: { type: integer } } }] }',
    [['A', '2']],
    { a: 2 },
  ],
  [
    'a required value that may be null',
    '{ required: [a, b], properties: { a: { type: [string, "null"] }, b: { anyOf: [{ type: number }, { type: "null" }] } } }',
    [],
    { a: null, b: null },
  ],
  [
    'a list of types',
    '{ type: [string, number] }',
    [
      ['Kind of Root', 'A number'],
      ['Root', '5'],
    ],
    5,
  ],
  ['titled constants', '{ oneOf: [{ const: 1, title: Low }, { const: 2, title: High }] }', [['Root', 'High']], 2],
  [
    'a tuple',
    '{ type: array, prefixItems: [{ type: string }, { type: number }], items: false }',
    [
      ['Root 1', 'x'],
      ['Root 2', '1'],
    ],
    ['x', 1],
  ],
  [
    'a map',
    '{ type: object, additionalProperties: { type: number } }',
    [
      ['Entries', '+'],
      ['Name', '__proto__'],
      ['Value', '1'],
    ],
    JSON.parse('{"__proto__": 1}'),
  ],
  [
    'one of two properties',
    '{ properties: { a: { type: string }, b: { type: string } }, anyOf: [{ required: [a] }, { required: [b] }] }',
    [['B', 'x']],
    { b: 'x' },
  ],
  [
    'a dependent schema',
    '{ properties: { a: { type: string } }, dependentSchemas: { a: { required: [b], properties: { b: { type: number } } } } }',
    [
      ['A', 'x'],
      ['B', '1'],
    ],
    { a: 'x', b: 1 },
  ],
  [
    'keys with dots and slashes',
    '{ properties: { a.b/c: { type: string }, constructor: { type: string } } }',
    [['A.b/c', 'x']],
    { 'a.b/c': 'x' },
  ],
  ['empty text as a default', '{ required: [a], properties: { a: { type: string, default: "" } } }', [], { a: '' }],
  [
    'a schema that only the server reads',
    '{ properties: { a: { id: k }, b: { id: k } } }',
    [['Root', '{"a": 1}']],
    { a: 1 },
  ],
  ['no schema', 'true', [['Root', '[9007199254740993]']], ['9007199254740993']],
  [
    'an optional choice that is left alone',
    '{ properties: { a: { anyOf: [{ const: auto }, { type: number }] } } }',
    [],
    {},
  ],
  [
    'an optional choice of objects',
    '{ properties: { a: { oneOf: [{ type: string }, { required: [b], properties: { b: { type: number } } }] } } }',
    [
      ['Kind of A', 'B'],
      ['B', '1'],
    ],
    { a: { b: 1 } },
  ],
  [
    'a tree',
    '{ anyOf: [{ title: Sum, required: [l, r], properties: { l: { $ref: "#" }, r: { $ref: "#" } } }, { type: number }] }',
    [
      ['Kind of L', 'A number'],
      ['L', '1'],
      ['Kind of R', 'A number'],
      ['R', '2'],
    ],
    { l: 1, r: 2 },
  ],
  [
    'an anchor, an $id and an escaped pointer',
    '{ $id: "urn:x:y", properties: { a: { $ref: "#n" }, b: { $ref: "#/definitions/a~1b%20c" } }, definitions: { n: { $anchor: n, type: number }, a/b c: { type: number } } }',
    [
      ['A', '1'],
      ['B', '2'],
    ],
    { a: 1, b: 2 },
  ],
])('gives a value that fits, for %s', (_, schema, actions, value) => {
  const field = filled(schema, actions);
  expect([field.value, faultyFields([field])]).toEqual([value, []]);
  expect(violationsOf(parse(schema), field.value)).toEqual([]);
});

test.each([
  ['{ type: integer }', '1.5', 'This must be a whole number.'],
  ['{ type: integer }', '9007199254740993.0', expect.stringContaining('cannot be kept exactly')],
  ['{ type: number }', '1,5', expect.stringContaining('must be a number')],
  ['{ type: string, maxLength: 1 }', '😀😀', 'This must have at most 1 character.'],
  ['{ type: object }', '[]', 'This must be an object.'],
  ['{ type: string, not: { const: root } }', 'root', 'This must not fit {"const":"root"}'],
  ['{ type: array, contains: { const: x } }', '["y"]', 'At least 1 item must fit {"const":"x"}'],
  ['{ type: array, contains: true, maxContains: 1 }', '[1, 2]', 'No more than 1 item may fit true'],
  ['{ type: object, anyOf: [{ required: [a] }, { required: [b, c] }] }', '{}', 'Fill in A, or B and C.'],
  [
    '{ type: object, oneOf: [{ required: [a] }, { required: [b] }] }',
    '{"a": 1, "b": 2}',
    'Fill in only one of these: A, or B.',
  ],
  ['{ const: true }', '', 'This is required.'],
])('%s refuses %j', (schema, text, problem) => {
  expect(filled(schema, [['Root', text]]).problem).toEqual(problem);
});

test('a required text is missing until it is ticked as empty, which is offered only where the server takes empty text', () => {
  const { problem, leaveEmpty } = filled('{ type: string }');
  expect([problem, leaveEmpty.isChecked]).toEqual(['This is required.', false]);
  expect(filled('{ type: string, minLength: 1 }').leaveEmpty).toBeUndefined();
  const input = { key: 'note', type: 'json', required: true, schema: { type: 'string' } } as const;
  expect(fieldOfInput(input, { entries: {} }).leaveEmpty).toBeUndefined();
});

test('an initial value comes back whole, and one that is no longer offered is not replaced', () => {
  const schema = `
    properties:
      mode: { enum: [fast, safe] }
      to: { anyOf: [{ type: string }, { type: array, items: { properties: { id: { type: integer } } } }] }
      by: { anyOf: [{ required: [team], properties: { team: { type: string } } }, { required: [name], properties: { name: { type: string } } }] }
      note: { type: [string, "null"] }`;
  const initial = { mode: 'safe', to: [{ id: 1, undeclared: [true] }], by: { name: 'lee', undeclared: 1 }, note: null };
  expect(filled(schema, [], initial).value).toEqual(initial);
  expect(faultyFields([filled(schema, [], { mode: 'slow' })])).toMatchObject([{ label: 'Mode' }]);
});

test('a choice within itself waits for the user, and so does not unfold a whole tree', () => {
  const field = filled(
    '{ anyOf: [{ required: [l, r], properties: { l: { $ref: "#" }, r: { $ref: "#" } } }, { type: number }] }',
  );
  expect(allIn(field).map(({ label }) => label)).toEqual(['Root', 'L', 'R']);
  expect(faultyFields([field])).toHaveLength(2);
});

test('a schema that requires itself ends in a field for JSON', () => {
  const field = filled('{ required: [next], properties: { next: { $ref: "#" } } }');
  expect(allIn(field).at(-1).control.kind).toBe('json');
});

test('each decision of a oneOf gets its button and its own fields', () => {
  const document = new SchemaDocument(
    parse(`oneOf:
      - { required: [decision, ticket], properties: { decision: { const: approved }, ticket: { type: string } } }
      - { required: [decision], properties: { decision: { const: rejected }, reason: { type: string } } }`),
  );
  const answers = answersOf(document, {});
  expect(answers.map(({ field }) => [field.value, faultyFields([field]).length])).toEqual([
    [{ decision: 'approved' }, 1],
    [{ decision: 'rejected' }, 0],
  ]);
  expect(formOf(answers, undefined).fields).toMatchObject([
    { label: 'Ticket', remark: 'needed to approve' },
    { label: 'Reason', remark: 'sent only if you reject' },
  ]);
});
