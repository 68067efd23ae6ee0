import { expect, test } from 'vitest';
import { executeAll } from './bash.ts';
import { fuzz } from './fuzz.ts';
import { placeholders } from './placeholders.ts';
import { bash, scripts } from './scripts.ts';
import { templates } from './templates.ts';

test.each([
  ['placeholders', placeholders, 5000, 'with placeholders'],
  ['scripts', scripts, 3000, 'bound'],
  ['scripts in bash', bash, 1000, 'executed and compared'],
  ['templates', templates, 1000, 'loaded'],
])('a short fuzz run finds nothing: %s', (_, target, count, deepest) => {
  const { outcomes, failures } = fuzz(target, { count });
  expect(failures).toEqual([]);
  expect(outcomes[deepest]).toBeGreaterThan(count / 20);
});

test('the fuzzer notices a value that bash splits or evaluates', () => {
  const variables = new Map([['v', 'a[$(ran)] b']]);
  const [split, evaluated, quoted] = executeAll(['p $v', 'p $((v))', 'p "$v"'].map((text) => ({ text, variables })));
  expect(() => bash.check('p {{v}}', [split, quoted])).toThrow('deep-equal');
  expect(() => bash.check('p {{v}}', [evaluated, quoted])).toThrow('executed a part of the value');
});
