import { expect, test } from 'vitest';
import { prepareInput } from '../../machines/template/inputs.ts';
import { load, step, template } from './loading.ts';

const prepare = (inputs, input) => prepareInput(load(template([step('a')], { inputs })).definition, input);

test.each([
  ['number', ' 4.5 ', 4.5],
  ['number', '9007199254740993', '9007199254740993'],
  ['number', '', undefined],
  ['boolean', 'False', false],
  ['boolean', 'yes', true],
  ['text', 7, '7'],
  ['text', '', ''],
  ['text', null, undefined],
  ['select', 1, '1'],
  ['repo', 'acme/app', 'acme/app'],
])('a %s input given %j is %j', (type, given, value) => {
  expect(prepare([{ key: 'k', type, options: ['1'] }], { k: given })).toEqual({ k: value });
});

test('defaults fill only what was left out, and other keys pass through', () => {
  const inputs = ['constructor', 'zero'].map((key) => ({ key, type: 'number', defaultValue: '3', required: true }));
  const prepared = prepare(inputs, JSON.parse('{"zero": 0, "__proto__": [1]}'));
  expect(JSON.stringify(prepared)).toBe('{"zero":0,"__proto__":[1],"constructor":3}');
});

test('every missing or ill-typed input is refused by name', () => {
  const inputs = [
    { key: 'pr_number', required: true },
    { key: 'count', type: 'number' },
    { key: 'env', type: 'select', options: ['prod', 'test'] },
    { key: 'title' },
  ];
  const message =
    'The input "pr_number" is required ("prNumber" was given). ' +
    'The input "count" must be a number, not the text "0x10". ' +
    'The input "env" must be "prod" or "test", not the text "prd". Did you mean "prod"? ' +
    'The input "title" must be text, not a list.';
  expect(() => prepare(inputs, { prNumber: 1, count: '0x10', env: 'prd', title: [] })).toThrow(
    expect.objectContaining({ code: 'invalid-input', message }),
  );
});
