import { describe, expect, test } from 'vitest';
import { issue, router, step, template, warningsOf, yamlStep } from './loading.ts';

test('an unknown body warns, except on a trigger or terminal', () => {
  const steps = [
    step('in', [], { kind: 'trigger', bodyKey: 'x' }),
    step('a', [], { bodyKey: 'pipeline.bashScirpt', extras: { anything: 1 } }),
    step('end', 'a', { kind: 'terminal', bodyKey: 'y' }),
  ];
  expect(warningsOf(template(steps))).toEqual([
    issue('unknown-body', 'Did you mean "pipeline.bashScript"?', { severity: 'warning', stepId: 'a' }),
  ]);
});

test.each([
  ['typed', 'Version', 'Did you mean "version"?'],
  ['typed', 'idempotant', 'Did you mean "idempotent"?'],
  ['typed', 'timeoutMs', 'belongs beside extras'],
  ['plain', 'version', 'does nothing'],
])('the body %s has no extra %s', (body, extra, text) => {
  const source = yamlStep(`bodyKey: ${body}\nprompt: p\nextras: { ${extra}: 1 }`);
  expect(warningsOf(source)).toEqual([issue('unknown-extra', text, { line: 6, column: 15 })]);
});

test('a body’s own warning has its place, and allow silences it', () => {
  const source = (allow) =>
    yamlStep(`bodyKey: pipeline.condition\nextras: { switchKey: k, cases: [ok, not ok], allow: [${allow}] }`);
  expect(warningsOf(source(''))).toEqual([issue('shadowed-case', 'not ok', { line: 5, column: 41 })]);
  expect(warningsOf(source('shadowed-case'))).toEqual([]);
});

test('only an event that is close to a known one warns', () => {
  const on = [{ event: 'RepoAdded' }, { event: 'repo_added' }, { event: 'Deployed' }];
  const wait = step('a', [], { bodyKey: 'flow.waitForEvent', extras: { eventType: 'RepoAded' } });
  expect(warningsOf(template([wait], { on }), { knownEvents: ['RepoAdded'] })).toEqual([
    issue('unknown-event', '"repo_added"'),
    issue('unknown-event', '"RepoAded"', { stepId: 'a' }),
  ]);
});

describe('ignored-rejection', () => {
  const completed = 'steps.review.status == "completed"';
  const review = { id: 'review', ask: 'Good?' };
  const loop = (until, fields = {}) => template([{ id: 'loop', repeat: { until }, steps: [review], ...fields }]);

  test.each([
    ['a block', loop(completed)],
    ['a loop of one step', template([{ ...review, repeat: { until: completed } }])],
  ])('warns in %s', (_name, source) => {
    expect(warningsOf(source)).toEqual([issue('ignored-rejection', '{ step: "review", route: approved }')]);
  });

  test.each([
    ['with a step and no route, which means approved', loop([completed, { step: 'review' }])],
    ['when the route is read', loop(`${completed} && steps.review.route == "approved"`)],
    ['when the answer is read', loop([completed, 'review.decision == "approved"'])],
    ['when the ask is not named', loop('round == 2')],
    ['when allowed', loop(completed, { extras: { allow: ['ignored-rejection'] } })],
  ])('is silent %s', (_name, source) => {
    expect(warningsOf(source)).toEqual([]);
  });
});

describe('write-race', () => {
  const writer = (id, after?, fields = {}) => step(id, after, { outputKey: 'k', ...fields });
  const when = (...values) => ({ extras: { runWhen: { key: 'env', in: values } } });
  const entry = (id) => ({ id, kind: 'trigger', extras: { eventType: id } });
  const branches = [router('r'), step('l', 'r', { route: 'left' }), step('m', 'r', { route: 'right' })];

  test.each([
    ['side by side', [writer('a'), writer('b')]],
    ['when only one has a reducer', [writer('a'), writer('b', [], { reducer: 'sum' })]],
    ['through a body’s default key', [step('a', [], { bodyKey: 'typed' }), step('b', [], { bodyKey: 'typed' })]],
    ['on one route', [...branches, writer('a', 'l'), writer('b', 'l')]],
    ['below a join, which runs on any route', [...branches, writer('a', 'l', { kind: 'join' }), writer('b', 'm')]],
    ['under conditions that overlap', [writer('a', [], when(1, 2)), writer('b', [], when('2'))]],
    ['when one follows any trigger', [entry('x'), entry('y'), writer('a', 'x'), writer('b')]],
  ])('warns %s', (_name, steps) => {
    expect(warningsOf(template(steps))).toEqual([issue('write-race', '"a" and "b"')]);
  });

  test.each([
    ['in a chain', [writer('b', 'between'), step('between', 'a'), writer('a')]],
    ['with reducers', [writer('a', [], { reducer: 'sum' }), writer('b', [], { reducer: 'sum' })]],
    ['on exclusive routes', [...branches, writer('a', 'l'), writer('b', 'm')]],
    ['under exclusive conditions', [writer('a', [], when('prod')), writer('b', [], when('test', null))]],
    ['under different triggers', [entry('x'), entry('y'), writer('a', 'x'), writer('b', 'y')]],
    ['when allowed', [writer('a', [], { extras: { allow: ['write-race'] } }), writer('b')]],
  ])('is silent %s', (_name, steps) => {
    expect(warningsOf(template(steps))).toEqual([]);
  });

  test('warns once for a key, however many write it', () => {
    const steps = Array.from({ length: 200 }, (_, index) => writer(`s${index}`));
    expect(warningsOf(template(steps))).toEqual([issue('write-race', '170 more')]);
  });
});
