import { expect, test } from 'vitest';
import { analyzeExpression, evaluateCondition } from '../../machines/expression/expression.ts';
import { deepFreeze, own } from '../../machines/json.ts';
import { placeholdersIn } from '../../machines/placeholders.ts';

const state = deepFreeze({
  count: 3,
  price: 2.25,
  printed: '3',
  skipped: null,
  odd: { constructor: 1, $typeName: 'google.protobuf.BoolValue', empty: null },
  numbers: Array.from({ length: 20_000 }, (_, index) => index),
  keyed: Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`k${index}`, index])),
  huge: 'aB,1'.repeat(2_000_000),
  same: 'a'.repeat(4_000_000),
  nearly: `${'a'.repeat(500_000)}b${'a'.repeat(500_000)}`,
  digits: '9'.repeat(2_000_000),
  long: `${'a'.repeat(10_000)}!`,
});

const evaluate = (text) =>
  evaluateCondition(text, {
    read: (name) => own(state, name),
    state: () => state,
    input: { branch: 'main' },
    steps: () => ({ 'unit tests': { status: 'failed', output: null } }),
    run: { id: 'r1' },
  });

test.each([
  'count + 1 > 3 && price * 2 < 5',
  'count / 2 == 1.5 && count % 2 == 1 && 7 / 2 == 3',
  'numbers[count] == 3 && count in [1, 3] && !(count in [])',
  'int(printed) == count && string(count) == printed',
  'skipped == null && skipped.reason == null && skipped != "text"',
  'steps["unit tests"].status == "failed" && steps["unit tests"].output.url == null',
  'input.branch.startsWith("ma") && run.id == "r1" && state.count == 3',
  'odd.constructor == 1 && has(odd.empty) && "empty" in odd && !has(odd.toString)',
  '!has(state.absent) || absent > 1',
  'numbers.filter(n, n % 2 == 0).map(n, n * 2)[9999] == 39996',
  '[1, 2].exists_one(count, count == 1)',
  '!long.matches("^(a+)+$")',
  '"É😀aZ".lowerAscii() == "É😀az" && "é😀aZ".upperAscii() == "é😀AZ" && size("é😀") == 2 && "😀".size() == 1',
  '",a,,b,".split(",") == ["", "a", "", "b", ""] && "".split(",") == [""] && "ab".split("") == ["a", "b"]',
  '"a,b,c".split(",", 2) == ["a", "b"] && "a,b".split(",", 1) == ["a,b"] && "a,b".split(",", 0) == []',
  '("a" + long + "b" + long).split(long) == ["a", "b", ""] && ("aa" + long).contains(long) && "".contains("")',
  '!same.contains(nearly) && size(same.split(nearly)) == 1',
  '[1, 2, 3, 4].map(n, huge.lowerAscii()).size() == 4',
  '" Yes ".trim().lowerAscii() == "yes" && type(printed) == string',
])('%s holds', (text) => {
  expect(evaluate(text)).toBe(true);
  expect(evaluate(`!(${text})`)).toBe(false);
});

test.each([
  ['cuont > 1', 'there is no key "cuont". Did you mean "count"?'],
  ['absent == 1 && false', 'there is no key "absent"'],
  ['absent == 1 || true', 'there is no key "absent"'],
  ['[1, 2].exists(n, n == 2 || absent)', 'there is no key "absent"'],
  ['odd.missing == 1', 'there is no key "missing"'],
  ['toString == null', 'there is no key "toString"'],
  ['numbers[20000] == 1', 'there is no index 20000 in a list'],
  ['printed == 3', 'it compares the text "3" with the number 3'],
  ['printed != true', 'it compares the text "3" with true'],
  ['printed in [1, 3]', 'it compares the text "3" with the number 1'],
  ['printed > 1', '> does not work on (string, int)'],
  ['count && true', 'must be true or false, not the number 3'],
  ['count', 'it must give true or false, not the number 3'],
  ['skipped', 'it must give true or false, not null'],
  ['count / 0 > 1', '3 / 0 is not a number'],
  ['numbers.all(n, long.contains("!"))', 'over the limit of 5000000 operations'],
  ['huge.split("").size() > 0', 'over the limit of 5000000 operations'],
  ['huge.split(",").size() > 0', 'over the limit of 5000000 operations'],
  ['numbers.exists(n, n in keyed)', 'over the limit of 5000000 operations'],
  ['int(digits) > 0', 'over the limit of 5000000 operations'],
  ['long.matches("(a?){1000}b")', 'over the limit of 5000000 operations'],
  [`[long]${'.map(s, s + s)'.repeat(30)}.size() > 0`, 'over the limit of 5000000 operations'],
])('%s is an error, and never false', (text, reason) => {
  expect(() => evaluate(text)).toThrow(`The expression \`${text}\` cannot be evaluated: `);
  expect(() => evaluate(text)).toThrow(reason);
});

test('an analysis lists what is read, less macro variables and keys whose presence is tested', () => {
  const text = 'a.b > input.c && list.all(x, x > 0) && (!has(state.d) || d.e) && steps["f g"].output.h == run.id';
  expect(analyzeExpression(text)).toEqual({
    keys: ['a.b', 'c', 'list'],
    testedKeys: ['d'],
    steps: [{ id: 'f g', field: 'output', offset: text.indexOf('steps') }],
    run: [{ field: 'id', offset: text.indexOf('run') }],
  });
});

test.each([
  [`"${'x'.repeat(4096)}" == ""`, '4096 characters'],
  [`${'('.repeat(33)}true${')'.repeat(33)}`, '32 nested brackets'],
  [`${'1 + '.repeat(200)}1 > 0`, '128 operators'],
])('an expression over a limit is refused (%#)', (text, limit) => {
  expect(analyzeExpression(text).problem?.message).toContain(limit);
});

test('a placeholder names a step with a dot or in brackets', () => {
  expect(placeholdersIn('{{$steps.a.error}} {{$steps["b.c d"].output.list[0]?}} {{$run.id}} \\{{$run.id}}')).toEqual([
    { source: 'steps', step: 'a', key: 'error', optional: false },
    { source: 'steps', step: 'b.c d', key: 'output.list.0', optional: true },
    { source: 'run', key: 'id', optional: false },
  ]);
});
