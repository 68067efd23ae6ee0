import { expect, test } from 'vitest';
import { defaultLimits } from '../../machines/limits.ts';
import { errorsOf, issue, load, step, template, yamlStep } from './loading.ts';

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const chain = (length) => many(length, (n) => step(`s${n}`, n ? `s${n - 1}` : [], { outputKey: 'k' }));
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
const withExtra = (yaml) => yamlStep(`bodyKey: any\nextras: { value: ${yaml} }`);

const bomb = many(12, (n) => `l${n}: &l${n} [${many(9, () => (n ? `*l${n - 1}` : 'x'))}]`).join('\n');
const tower = many(200, (n) => `l${n}: &l${n} [${n ? `*l${n - 1}` : 'x'}]`).join('\n');

test.each([
  ['text', 'templateBytes', yamlStep(`script: ${'é'.repeat(2 ** 20)}`)],
  ['an object', 'templateBytes', template([step('a', [], { label: 'x'.repeat(2 ** 21) })])],
  ['an alias bomb', 'templateBytes', bomb],
  ['a chain', 'steps', template(chain(2001))],
  ['a fan-out', 'parallelBranches', template(many(257, (n) => step(`s${n}`)))],
  ['a value', 'nesting', withExtra(nested(65))],
  ['brackets', 'nesting', nested(500_000)],
  ['dashes', 'nesting', '- '.repeat(100_000)],
  ['tiny values', 'yamlTokens', withExtra(`[${'1,'.repeat(1_000_000)}1]`)],
  ['text that grows as JSON', 'templateBytes', yamlStep(`bodyKey: any\nlabel: a${'"'.repeat(2 ** 20)}`)],
  ['a tower of aliases', 'nesting', tower],
  ['a deep object', 'nesting', { id: JSON.parse(nested(100_000)) }],
])('%s over limits.%s is refused', (_name, limit, source) => {
  expect(errorsOf(source)).toEqual([issue('limit', `(limits.${limit})`)]);
});

test.each([
  ['a chain of 2,000', template(chain(2000).reverse())],
  ['a fan-out of 256', template(many(256, (n) => step(`s${n}`)))],
  ['a mesh of 2,000', template(many(2000, (n) => step(`s${n}`, n < 21 ? [] : [`s${n - 20}`, `s${n - 21}`])))],
  [
    'a router with 1,999 routes',
    template([
      step('r', [], { kind: 'router' }),
      ...many(1999, (n) => step(`s${n}`, 'r', { route: n, outputKey: 'k' })),
    ]),
  ],
  [
    'routers nested 1,000 deep',
    template(
      many(1000, (n) => [
        step(`r${n}`, n ? `r${n - 1}` : [], { kind: 'router', route: n ? 'on' : undefined }),
        step(`s${n}`, `r${n}`, { route: 'stop', outputKey: 'k' }),
      ]).flat(),
    ),
  ],
  ['a value nested 64 deep', withExtra(nested(64))],
])(
  '%s loads, and so does its full form',
  (_name, source) => {
    const loaded = load(source);
    expect(loaded.warnings).toEqual([]);
    expect(JSON.stringify(load(loaded.definition))).toBe(JSON.stringify(loaded));
  },
  30_000,
);

test('what loads at the size limit loads again as it is served', () => {
  const limits = { ...defaultLimits, templateBytes: 400, yamlTokens: 50 };
  const sized = (length) => template([step('a', [], { label: 'x'.repeat(length) })]);
  const loads = (length) => {
    try {
      return load(sized(length), { limits });
    } catch {}
  };
  const { definition } = many(400, loads).findLast(Boolean);
  const served = JSON.stringify({ ...definition, isEnabled: false, version: 12345 });
  expect(load(served, { limits }).definition).toEqual({ ...definition, isEnabled: false });
});

test('a cycle of 2,000 is one error', () => {
  const ring = many(2000, (n) => step(`s${n}`, `s${(n + 1) % 2000}`));
  expect(errorsOf(template(ring))).toEqual([issue('cycle', '"s0" → "s1999"')]);
});

test('reading stops after 10,000 problems', () => {
  const errors = errorsOf(template([step('a')], Object.fromEntries(many(50_000, (n) => [`field${n}`, n]))));
  expect(errors).toHaveLength(10_001);
  expect(errors.at(-1)).toEqual(issue('limit', '10000 problems'));
});

test('a limit is an option', () => {
  const limits = { ...defaultLimits, steps: 2 };
  expect(errorsOf(template(chain(3)), { limits })).toEqual([issue('limit', 'over the limit of 2 (limits.steps)')]);
});
