import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../machines/parse-json.ts';

test.each([
  ['9007199254740993', '9007199254740993'],
  ['[-9007199254740993,9007199254740991]', ['-9007199254740993', 9007199254740991]],
  ['[0.12345678901234567890, 12345678901234567890e-10]', [0.12345678901234568, 1234567890.1234567]],
  ['["\\"12345678901234567890\\\\", 12345678901234567890]', ['"12345678901234567890\\', '12345678901234567890']],
])('%s', (text, value) => {
  expect(parseJson(text)).toEqual(value);
});

test('everything around a large integer is read as JSON.parse reads it', () => {
  const texts = fc.json().filter((text) => !/\d{16}/.test(text));
  const property = fc.property(texts, (text) => {
    expect(parseJson(`[${text},9007199254740993,${text}]`)).toEqual([
      JSON.parse(text),
      '9007199254740993',
      JSON.parse(text),
    ]);
  });
  fc.assert(property, { seed: 1 });
});

test('__proto__ stays an own key', () => {
  expect(Object.entries(parseJson('{"__proto__": 9007199254740993}'))).toEqual([['__proto__', '9007199254740993']]);
});

test.each(['', '{9007199254740993: 1}', '09007199254740993', '"9007199254740993'])('%j is a syntax error', (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test('25 MiB of escapes and deep nesting overflow no stack', () => {
  expect(parseJson(`["${'\\"'.repeat(12.5 * 2 ** 20)}", 9007199254740993]`)[1]).toBe('9007199254740993');
  expect(parseJson(`${'['.repeat(100_000)}9007199254740993${']'.repeat(100_000)}`).length).toBe(1);
});
