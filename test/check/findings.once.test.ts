import { check, defineBody, StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { fortyRouters } from '../support/forty-routers.js';
import { choice, script, tangle } from './steps.ts';

const issuesOf = (steps, fields = {}, bodies = {}) => check({ id: 't', ...fields, steps }, { bodies }).issues;
const found = (steps, fields?, bodies?) =>
  issuesOf(steps, fields, bodies).map(({ code, stepId }) => `${code} ${stepId}`);
const reader = (text, fields = {}) => script('read', { script: `echo ${text}`, ...fields });
const when = (key, ...values) => ({ extras: { runWhen: { key, in: values } } });
const run = () => StepResult.ok();
const branches = [
  choice('pick'),
  script('a', { after: 'pick', route: 'yes' }),
  script('b', { after: 'pick', route: 'no' }),
];

describe('dead-step', () => {
  test.each([
    [[choice('pick'), script('x', { after: 'pick', route: 'Yes' })], 'never "Yes". Did you mean "yes"?'],
    [[...branches, script('x', { after: ['a', 'b'] })], 'give it "kind: join"'],
    [
      [script('a'), { id: 'end', kind: 'terminal', after: 'a' }, script('x', { after: 'a' })],
      'The run always ends first',
    ],
    [[script('x', when('level', 'hihg'))], '"level" has no value that its runWhen lists'],
  ])('says why: %#', (steps, reason) => {
    const inputs = [{ key: 'level', type: 'select', options: ['low', 'high'] }];
    expect(issuesOf(steps, { inputs })).toEqual([
      { severity: 'warning', code: 'dead-step', stepId: 'x', message: expect.stringContaining(reason), path: [] },
    ]);
  });

  test('a branch that only races a terminal is alive', () => {
    const lane = [script('x'), script('y', { after: 'x' }), script('z', { after: 'y' })];
    expect(found([script('a'), { id: 'end', kind: 'terminal', after: 'a' }, ...lane])).toEqual([]);
  });

  test('an unknown body is told once, and not again for all that follows it', () => {
    expect(found([{ id: 'a', bodyKey: 'my.own' }, reader('{{x}}', { after: 'a' })])).toEqual(['unknown-body a']);
  });
});

describe('no-terminal and empty-join', () => {
  const join = (fields = {}) => script('join', { kind: 'join', after: ['a', 'b'], ...fields });

  test('a router that fails under continueOnFail chooses no route', () => {
    const steps = [
      choice('pick', { continueOnFail: true }),
      ...branches.slice(1),
      join(),
      { id: 'end', kind: 'terminal', after: ['a', 'b'] },
    ];
    const path = [{ type: 'fails', stepId: 'pick', text: '"pick" fails under continueOnFail' }];
    expect(issuesOf(steps)).toMatchObject([
      { code: 'empty-join', path },
      { code: 'no-terminal', path },
    ]);
    expect(found([...branches, join(), { id: 'end', kind: 'terminal', after: 'join' }])).toEqual([]);
  });

  test('a body that declares endsRun counts as a terminal', () => {
    const bodies = { stop: defineBody({ endsRun: true, run }) };
    const stop = { id: 'stop', bodyKey: 'stop', after: 'a' };
    expect(found([...branches, stop], {}, bodies)).toEqual(['no-terminal stop']);
    expect(found([...branches, stop, { id: 'end', kind: 'terminal', after: 'b' }], {}, bodies)).toEqual([]);
  });

  test('tests of one key agree with each other, and with the values that it can have', () => {
    const steps = (key, first, second) => [
      script('a', { after: 'ask', ...when(key, first) }),
      script('b', { after: 'ask', ...when(key, second) }),
      join(),
      { id: 'ask', bodyKey: 'human.gate', outputKey: 'answer' },
    ];
    const input = { key: 'fast', type: 'boolean' };
    expect(found(steps('answer.decision', 'approved', 'rejected'))).toEqual([]);
    expect(found(steps('fast', true, false), { inputs: [{ ...input, defaultValue: false }] })).toEqual([]);
    expect(found(steps('fast', true, false), { inputs: [input] })).toEqual(['empty-join join']);
  });

  test('the path is the shortest, and leaves out the choices of steps beside it', () => {
    const steps = [
      ...[choice('aside'), choice('first'), choice('second', { after: 'first', route: 'yes' })],
      ...[script('a', { after: 'second', route: 'yes' }), script('join', { kind: 'join', after: 'a' })],
    ];
    expect(issuesOf(steps)[0].path).toEqual([
      { type: 'route', stepId: 'first', route: 'no', text: '"first" chooses "no"' },
    ]);
  });

  test('extras.allow silences them', () => {
    const steps = (allow) => [
      ...branches,
      join({ after: 'a', extras: { allow } }),
      { id: 'end', kind: 'terminal', after: 'a', extras: { allow } },
    ];
    expect(found(steps([]))).toEqual(['empty-join join', 'no-terminal end']);
    expect(found(steps(['empty-join', 'no-terminal']))).toEqual([]);
  });
});

describe('missing-key', () => {
  const write = (fields = {}) => script('write', { outputKey: 'x', ...fields });
  const after = { after: 'write' };
  const switchOnX = (fields) => choice('read', { extras: { switchKey: 'x', cases: ['yes'] }, ...fields });
  const skippable = (extra = {}) => write({ extras: { runWhen: { key: 'flag', in: ['on'], ...extra } } });
  const join = script('join', { kind: 'join', after: ['write', 'trigger'] });
  const schedule = { schedule: '0 9 * * *' };

  test.each([
    ['an earlier output, or a part of it', [write(), reader('{{x}} {{x.a.0}} {{$state.x}} {{write_runDir}}', after)]],
    ['the output of a step that failed', [write({ continueOnFail: true }), reader('{{x}} {{_stepErrors}}', after)]],
    ['the output of a step that was skipped', [skippable(), join, reader('{{x}}', { after: 'join' })]],
    ['a skippedOutput', [skippable({ skippedOutput: 'yes' }), join, switchOnX({ after: 'join' })]],
    ['what is always there, optional or escaped', [reader('{{pipeline_run_id}} {{step_id}} {{x?}} \\{{y}}')]],
    ['anything, where that is allowed', [reader('{{x}}', { extras: { allowUnresolvedPlaceholders: true } })]],
    ['the key that its runWhen has just found', [reader('{{x}}', when('x', 'yes'))]],
    ['a key in a predicate', [choice('read', { extras: { left: '{{x}}', op: 'exists' } })]],
    ['an optional input', [reader('{{x}} {{$trigger.x}}')], { inputs: [{ key: 'x' }] }],
    [
      'the keys of a repository',
      [reader('{{repo_full_name}}')],
      { inputs: [{ key: 'r', type: 'repo', required: true }] },
    ],
    ["a schedule's keys", [reader('{{x}} {{planned_at}}')], { on: [{ ...schedule, input: { x: 1 } }] }],
    ["a webhook's keys", [reader('{{payload.ref}} {{event}}')], { on: ['webhook'] }],
    ["a known event's data", [reader('{{template_id}}')], { on: [{ event: 'RunEnded' }] }],
    ["a custom event's data", [reader('{{x}}')], { on: [{ event: 'deploy.asked' }] }],
    ['whatever a plain function may have written', [{ id: 'write', bodyKey: 'plain' }, reader('{{x}}', after)]],
  ])('a step may read %s', (_, steps, fields = {}) => {
    expect(found(steps, fields, { plain: run })).toEqual([]);
  });

  test.each([
    ['a misspelt key', [write({ outputKey: 'summary' }), reader('{{sumary}}', after)], 'Did you mean "summary"?'],
    ['an inputKey', [script('read', { inputKeys: ['x'] })], 'no input or trigger supplies'],
    ['the output of a parallel step', [write(), reader('{{x}}')], 'does not wait for "write"'],
    ['the output of a later step', [reader('{{x}}'), write({ after: 'read' })], 'does not wait for "write"'],
    [
      'a side key of a step that failed',
      [write({ continueOnFail: true }), reader('{{write_runDir}}', after)],
      '"write" fails',
    ],
    ['a switch on a skipped output', [skippable(), join, switchOnX({ after: 'join' })], 'skipped by its runWhen'],
    ['a switch on an optional input', [switchOnX({})], 'may be left out', { inputs: [{ key: 'x' }] }],
    ['an input as state', [reader('{{$state.x}}')], 'not in $state', { inputs: [{ key: 'x', required: true }] }],
    ['an output as input', [write(), reader('{{$trigger.x}}', after)], 'no input or trigger'],
    ["the template's cwd", [script('read')], '"dir"', { cwd: '{{dir}}' }],
    [
      "another trigger's key",
      [reader('{{payload}}')],
      'Path: the schedule starts the run',
      { on: ['webhook', schedule] },
    ],
    ['what a known event lacks', [reader('{{pr_number}}')], '"pr_number"', { on: [{ event: 'RunEnded' }] }],
  ])('is found for %s', (_, steps, words, fields = {}) => {
    expect(issuesOf(steps, fields)).toMatchObject([
      { code: 'missing-key', stepId: 'read', message: expect.stringContaining(words) },
    ]);
  });

  test('points at the text that reads the key, with a byte-order mark and CRLF too', () => {
    const text = 'id: t\nsteps:\n  - id: __proto__\n    script: echo {{constructor}}\n';
    expect(check(text).issues).toMatchObject([{ code: 'missing-key', stepId: '__proto__', line: 4, column: 13 }]);
    expect(check(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(check(text));
  });
});

describe('large templates', () => {
  test.each(['series', 'parallel'])('forty routers in %s are checked exactly', (arrangement) => {
    const template = fortyRouters(arrangement);
    expect(check(template)).toEqual({ ok: true, issues: [] });

    const router = template.steps.find(({ id }) => id === 'router30');
    router.continueOnFail = true;
    template.rules.push({ step: 'publish', requires: { step: 'router30' } });
    const { issues } = check(template);
    expect(issues.map(({ code }) => code)).toEqual(['rule-broken', 'empty-join']);
    for (const { path } of issues)
      expect(path).toContainEqual(expect.objectContaining({ type: 'fails', stepId: 'router30' }));
  });

  test('forty optional steps side by side, and forty ways out, are too', () => {
    const numbers = Array.from({ length: 40 }, (_, index) => index);
    const lanes = numbers.flatMap((n) => [
      script(`a${n}`, when(`flag${n}`, 'on')),
      script(`b${n}`, { after: `a${n}` }),
      { id: `end${n}`, kind: 'terminal', after: `b${n}` },
    ]);
    expect(found(lanes)).toEqual(['no-terminal end0']);
  });

  test('past the bound nothing is claimed, but a rule that the tangle cannot affect is still proved', () => {
    const rules = [{ step: 'a', requires: { step: 'pick', route: 'yes' } }];
    const result = check({ id: 't', rules, steps: [...tangle(), ...branches] });
    expect(result).toMatchObject({ ok: false, issues: [{ severity: 'error', code: 'unproved', path: [] }] });
    expect(result.issues[0].stepId).toBeUndefined();
  });
});

test('an invalid template gives its errors, and wrong options are refused', () => {
  expect(check('id: t\nsteps: [')).toMatchObject({ ok: false, issues: [{ code: 'schema' }] });
  expect(found(branches, { rules: [{ step: 'c', requires: { step: 'pick', route: 'maybe' } }] })).toEqual([
    'unknown-step undefined',
    'bad-route undefined',
  ]);
  expect(() => check('id: t', { bodies: { x: 1 } })).toThrow('bodies.x');
});
