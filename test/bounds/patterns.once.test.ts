import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Budget } from '../../machines/validation/budget.ts';
import { patternMatcher } from '../../machines/validation/pattern.ts';

const matches = (pattern, text) => patternMatcher(pattern)(text, new Budget(text));

test.each([
  ['^(?=.*\\d)(?=.*[A-Z])(?!.*\\s).{8,}$', 'Passw0rd!', 'Pass w0rd!'],
  ['^(["\']).*\\1$', '"quoted"', '"quoted\''],
  ['^(?<word>\\w+) \\k<word>$', 'bye bye', 'bye now'],
  ['(?<=\\$)\\d+(?<!0)\\b', 'costs $25', 'costs $20'],
  ['^\\p{Lu}\\P{Lu}{1,3}$', 'Élan', 'élan'],
  ['^\\u{1F600}\\uD83D\\uDE00.$', '😀😀😀', '😀😀😀😀'],
  ['^[\\]/-]\\cJ\\x41\\0\\/$', ']\nA\0/', ']\nB\0/'],
  ['^[^]?[]?$', '\n', 'ab'],
  ['^v?(0|[1-9]\\d*)(\\.(0|[1-9]\\d*)){2}(?:-[\\w.]+)?$', 'v1.20.3-rc.1', '1.02.3'],
  ['^.{0,65535}$', 'x'.repeat(65_535), 'x'.repeat(65_536)],
])('%s means what it does in JavaScript', (pattern, fitting, other) => {
  expect([matches(pattern, fitting), matches(pattern, other)]).toEqual([true, false]);
});

test('a pattern reads a whole output of four megabytes within the budget', () => {
  expect(matches('^[A-Za-z0-9+/]*={0,2}$', 'QUJD'.repeat(2 ** 20))).toBe(true);
});

test.each(['^([a-z]+ ?)+$', '^(?=a)(a|aa)*$', '^(a*)*$', 'a+a+a+b', '^(a?){0,1}(a+)+$'])(
  '%s is decided within the budget, although backtracking would never end',
  (pattern) => expect(matches(pattern, `${'a'.repeat(20_000)}!`)).toBe(false),
);

test('random patterns agree with JavaScript on random texts', () => {
  const quantifier = fc.constantFrom(
    '',
    '',
    '',
    '*',
    '+',
    '?',
    '*?',
    '+?',
    '??',
    '{2}',
    '{0,2}',
    '{1,2}?',
    '{2,}',
    '{0}',
  );
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc
      .array(fc.array(tie('term'), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
      .map((alternatives) => alternatives.map((terms) => terms.join('')).join('|')),
    term: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(fc.constantFrom('a', 'b', '.', '[ab]', '[^a]', '😀', '\\w', '\\1', '\\2'), quantifier)
        .map((parts) => parts.join('')),
      fc.constantFrom('^', '$', '\\b'),
      fc
        .tuple(fc.constantFrom('(', '(?:'), tie('pattern'), quantifier)
        .map(([open, inner, times]) => `${open}${inner})${times}`),
      fc
        .tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!'), tie('pattern'))
        .map(([open, inner]) => `${open}${inner})`),
    ),
  }));
  const texts = fc.array(fc.string({ unit: fc.constantFrom('a', 'a', 'b', ' ', '😀'), maxLength: 6 }), {
    minLength: 8,
  });
  // V8 also tries an empty match between the halves of a surrogate pair, which the standard does not.
  const native = (source, text) => new RegExp(`^[^]*?(?:${source})`, 'u').test(text);
  const agrees = (inner, isAnchored, samples) => {
    const groups = inner.match(/\((?!\?)/g)?.length ?? 0;
    const valid = inner.replace(/\\(\d)/g, (reference, number) => (number <= groups ? `(?:${reference})` : 'b'));
    const source = isAnchored ? `^(?:${valid})$` : valid;
    const matcher = patternMatcher(source);
    return samples.every((text) => matcher(text, new Budget('x'.repeat(10_000))) === native(source, text));
  };
  const numRuns = Number(process.env.RUNCHART_TEST_PATTERNS ?? 1000);
  fc.assert(fc.property(pattern, fc.boolean(), texts, agrees), { seed: 18, numRuns });
});
