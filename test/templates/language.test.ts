// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these templates hold GitHub Actions' syntax
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { ask as askBody } from '../../bodies/human/ask.ts';
import { standardBodies } from '../../bodies/index.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { templateEditorSchema } from '../../machines/template/editor-schema.ts';
import { prepareInput } from '../../machines/template/inputs.ts';
import { errorsOf, issue, load, router, step, template, warningsOf, yamlStep } from './loading.ts';

const ask = (id, fields = {}) => ({ id, ask: 'Go on?', ...fields });
const block = (id, steps, fields = {}) => ({ id, steps, ...fields });
const decision = (...choices) => ({ outputSchema: { properties: { decision: { enum: choices } } } });
const form = { outputSchema: { properties: { name: { type: 'string' } } } };
const lastStep = (steps) => load(template(steps)).definition.steps.at(-1);
const nested = (depth, fields = {}) =>
  depth === 0 ? step('leaf') : block(`b${depth}`, [nested(depth - 1, fields)], fields);

const whole = template(
  [
    { id: 'code', checkout: 'app', ref: '{{sha}}' },
    block(
      'work',
      [
        { id: 'tests', run: 'npm test', each: { os: ['mac', 'linux'], node: '{{nodes}}' }, env: { CI: 1 } },
        ask('review', { after: 'tests', if: 'steps.tests.status == "completed"' }),
      ],
      { after: 'code', repeat: { until: { step: 'review' }, delayMs: '1.5s' }, finally: [step('tidy')] },
    ),
    step('push', 'work', { timeoutMs: '10m', retryPolicy: { backoff: 'fixed', maxDelayMs: '2h' } }),
  ],
  {
    env: { LEVEL: 'high' },
    defaults: { timeoutMs: '90s' },
    rules: [{ step: 'push', requires: { step: 'review', route: 'approved', unchanged: true } }],
    onFailure: [step('undo', undefined, { undoes: 'push' })],
  },
);

describe('the full form', () => {
  test('has the implied bodies, kinds, keys and milliseconds', () => {
    expect(load(whole).definition).toMatchObject({
      env: { LEVEL: 'high' },
      defaults: { timeoutMs: 90_000 },
      rules: whole.rules,
      onFailure: [{ id: 'undo', config: { undoes: 'push' } }],
      steps: [
        { kind: 'trigger' },
        { bodyKey: 'pipeline.checkout', config: { outputKey: 'code' } },
        {
          repeat: { until: [{ step: 'review', route: 'approved' }], delayMs: 1500 },
          steps: [
            { bodyKey: 'pipeline.run', config: { env: { CI: '1' } } },
            { bodyKey: 'pipeline.ask', kind: 'router', config: { outputKey: 'review' } },
          ],
          finally: [{ id: 'tidy' }],
        },
        { config: { timeoutMs: 600_000, retryPolicy: { maxDelayMs: 7_200_000 } } },
      ],
    });
  });

  test('loads again to the same thing', () => {
    const { definition } = load(whole);
    expect(JSON.stringify(load(JSON.stringify(definition)).definition)).toBe(JSON.stringify(definition));
  });

  test("fits the editor's schema, which also checks steps at any depth", () => {
    const fits = new Ajv({ strict: false }).compile(
      templateEditorSchema(new Map(Object.entries({ ...standardBodies, 'pipeline.ask': askBody }))),
    );
    expect([fits(whole), fits(load(whole).definition)]).toEqual([true, true]);
    const sleep = (durationMs) => ({ id: 's', bodyKey: 'flow.sleep', extras: { durationMs } });
    const inHandler = (inner) => template([step('a')], { finally: [block('b', [block('c', [inner])])] });
    const inners = [sleep('90s'), sleep('soon'), step('d', undefined, { needs: 'a' })];
    expect(inners.map((inner) => fits(inHandler(inner)))).toEqual([true, false, false]);
  });

  test('has an added trigger whose id no inner step has', () => {
    expect(load(template([block('b', [step('trigger')])])).definition.steps[0].id).toBe('trigger_2');
  });
});

describe('an edge out of an ask', () => {
  const approved = (...sourceStepIds) => ({ sourceStepIds, routeKey: 'approved' });

  test('means approved, wherever the gate stands', () => {
    const steps = [step('a'), router('r'), ask('one'), ask('two')];
    expect(lastStep([...steps, step('z', ['a', 'one', 'two'])]).triggers).toEqual([
      { sourceStepIds: ['a'] },
      approved('one'),
      approved('two'),
    ]);
    expect(lastStep([...steps, step('z', ['one', 'two'], { route: 'rejected' })]).triggers).toEqual([
      { sourceStepIds: ['one'], routeKey: 'rejected' },
      approved('two'),
    ]);
  });

  test('stays one edge into a terminal, which any edge would complete', () => {
    const end = { id: 'end', kind: 'terminal', after: ['a', 'ok'] };
    expect(lastStep([step('a'), ask('ok'), end]).triggers).toEqual([approved('ok', 'a')]);
  });

  test.each([form, { each: [1, 2] }, { repeat: { until: { step: 'ok' } } }])('has no route after %j', (fields) => {
    const join = step('z', 'ok', { kind: 'join' });
    expect(lastStep([ask('ok', fields), join]).triggers).toEqual([{ sourceStepIds: ['ok'] }]);
  });
});

test.each([
  [{ needs: 'b' }, 'Write after'],
  [{ uses: 'actions/checkout@v4' }, 'write checkout: <repository>'],
  [{ 'runs-on': 'ubuntu-latest' }, "the engine's machine"],
  [{ name: 'Build' }, 'label'],
  [{ with: {} }, 'extras'],
  [{ strategy: {} }, 'Write each'],
  [{ 'continue-on-error': true }, 'continueOnFail'],
  [{ 'timeout-minutes': 5 }, 'timeoutMs: 10m'],
  [{ 'working-directory': 'web' }, 'Write cwd'],
  [{ if: 'always()' }, 'belongs under finally'],
  [{ if: '${{ a == 1 }}' }, 'reads keys by name'],
  [{ if: 'a = 1' }, 'Compare with =='],
  [{ if: 'a.startswith("b")' }, 'Did you mean "startsWith"?'],
  [{ if: 'run.state == ""' }, 'run has no field "state"'],
  [{ if: 'steps.a.outcome == ""' }, 'has no field "outcome"'],
  [{ env: { A: '${{ secrets.A }}' } }, 'under secrets'],
  [{ env: { 'A-B': 'c' } }, 'not the name of an environment variable'],
  [{ env: { A: '{{$run.name}}' } }, 'run has no field "name"'],
  [{ env: { A: '{{$steps.a}}' } }, 'must be named'],
  [{ cwd: 'a', extras: { cwd: 'b' } }, 'Keep one'],
  [{ timeoutMs: '5 minutes' }, 'a duration such as'],
  [{ timeoutMs: '0s' }, 'at least 1'],
  [{ optional: true }, 'does nothing without if'],
  [{ ref: 'main' }, 'does nothing without checkout'],
  [{ as: 'file' }, 'does nothing without each'],
  [{ run: 'make' }, 'is not read by the body "any"'],
  [{ bodyKey: undefined, run: 'make', prompt: 'Why?' }, 'prompt cannot stand beside run'],
  [{ bodyKey: undefined, run: 'make', mode: 'chat' }, 'mode does nothing beside run'],
  [{ bodyKey: undefined, ask: 'Go?', if: 'true', optional: true }, 'would run unapproved'],
  [{ bodyKey: undefined, ask: 'Go?', kind: 'listen' }, 'an ask is a router'],
  [{ bodyKey: undefined, ask: 'Ship ${{ sha }}?' }, 'no dollar sign'],
  [{ bodyKey: undefined, ask: 'Go?', outputSchema: { allOf: [decision('no').outputSchema] } }, 'Describe it there'],
  [{ kind: 'router', if: 'true', optional: true }, 'chooses no route'],
  [{ kind: 'terminal', each: [1] }, 'does nothing on a terminal'],
  [{ each: 'a b' }, 'one placeholder'],
  [{ each: {} }, 'at least one key'],
  [{ each: { os: 'mac' } }, 'each.os must be a list'],
  [{ each: { 1: ['a'] } }, 'must be a name'],
  [{ each: { os: ['mac'], exclude: [{ os: 'mac' }] } }, 'a matrix has no exclude'],
  [{ each: { os: ['mac'] }, as: 'x' }, 'beside a matrix'],
  [{ each: [1], repeat: { until: 'true' } }, 'cannot stand beside each'],
  [{ repeat: {} }, 'until is required'],
  [{ repeat: { until: 'a' } }, 'write { step: a }'],
  [{ finally: [step('b')] }, 'belongs to the template or to a block'],
  [{ undoes: 'a' }, 'only a handler'],
  [{ steps: [step('b')] }, 'bodyKey does nothing on a step that has steps'],
  [{ bodyKey: undefined, steps: [] }, 'must not be empty'],
  [{ bodyKey: undefined, steps: [step('b')], outputKey: 'k' }, 'only an each block has an output'],
  [{ bodyKey: undefined, steps: [step('b')], extras: { idempotent: false } }, 'extras.idempotent does nothing'],
])('a step with %j is refused', (fields, text) => {
  expect(errorsOf(template([step('a', undefined, fields)]))).toEqual([issue('schema', text)]);
});

const handled = (...onFailure) => template([step('a')], { onFailure });
const loop = (until, ...steps) => template([step('outer'), block('loop', steps, { repeat: { until } })]);
const hundred = Array.from({ length: 100 }, (_, index) => index);

test.each([
  ['duplicate-step', 'already has this id', template([step('a'), block('b', [step('a')])])],
  ['duplicate-step', 'already has this id', handled(step('a'))],
  ['unknown-step', 'its own list', template([step('a'), block('b', [step('c', 'a')])])],
  ['unknown-step', 'its own list', template([block('b', [step('c')]), step('a', 'c')])],
  ['unknown-step', 'no step called "b"', handled(step('h', undefined, { undoes: 'b' }))],
  ['unknown-step', 'no step called "b"', template([step('a', undefined, { if: 'steps.b.status == ""' })])],
  ['unknown-step', 'an outputKey', template([step('a'), { id: 'b', script: 'echo {{$steps.a.output.url}}' }])],
  ['unknown-step', "this block's own steps", loop({ step: 'outer' }, step('a'))],
  ['cycle', '"a" → "c" → "a"', template([block('b', [step('a', 'c'), step('c', 'a')])])],
  ['bad-trigger', 'holds no trigger', template([block('b', [{ id: 'a', kind: 'trigger' }])])],
  ['bad-route', 'needs a route: "ship" or "hold"', template([ask('ok', decision('ship', 'hold')), step('a', 'ok')])],
  ['bad-route', 'Did you mean "approved"?', template([ask('ok'), step('a', 'ok', { route: 'aproved' })])],
  ['bad-route', 'a join would run', template([ask('ok'), step('a', 'ok', { kind: 'join' })])],
  ['bad-route', 'is a listen step', template([ask('ok', form), step('a', 'ok', { route: 'approved' })])],
  ['bad-route', 'is a block', template([ask('ok', { each: [1] }), step('a', 'ok', { route: 'approved' })])],
  ['bad-route', 'only one route', template([ask('a'), ask('b'), { id: 'end', kind: 'terminal', after: ['a', 'b'] }])],
  ['bad-route', 'never "yes"', loop({ step: 'ok', route: 'yes' }, ask('ok'))],
  ['bad-route', 'never "approved"', loop({ step: 'ok' }, ask('ok', decision('ship')))],
  ['schema', 'cannot follow "a"', handled(step('h', 'a'))],
  ['schema', 'cannot be a terminal', handled({ id: 'h', kind: 'terminal' })],
  ['schema', 'belongs to a handler', handled(step('h'), step('i', undefined, { undoes: 'h' }))],
  ['schema', 'Write steps, as a list', template([step('a')], { jobs: {} })],
  ['limit', 'limits.items', template([step('a', undefined, { each: { x: hundred, y: hundred, z: hundred } })])],
  ['limit', 'limits.rounds', template([step('a', undefined, { repeat: { until: 'true', max: 10_001 } })])],
  ['limit', 'limits.blockDepth', template([nested(9)])],
  ['limit', 'limits.openItems', template([nested(5, { each: '{{list}}' })])],
])('%s: %s', (code, text, source) => {
  expect(errorsOf(source)).toEqual([issue(code, text)]);
});

test('what is just within the limits loads', () => {
  expect([nested(8), nested(4, { each: '{{list}}' })].map((deep) => warningsOf(template([deep])))).toEqual([[], []]);
});

test('the limits on steps and branches reach into blocks and handlers', () => {
  const source = handled(block('b', [step('c'), step('d'), step('e')]));
  expect(errorsOf(source, { limits: { ...defaultLimits, steps: 4 } })).toEqual([issue('limit', 'steps, 5,')]);
  expect(errorsOf(source, { limits: { ...defaultLimits, parallelBranches: 2 } })).toEqual([
    issue('limit', 'branches, 3,'),
  ]);
});

test.each([
  ['if: count > 1 and ready', 4, 19],
  ['if: "name == \\"x\\" and ready"', 4, 24],
  ['if: >-\n  count > 1 &&\n  steps.nope.status == ""', 6, 7],
  ['cwd: "build/{{$run.name}}"', 4, 17],
])('the mistake in %j has its own line and column', (text, line, column) => {
  expect(errorsOf(yamlStep(`${text}\nbodyKey: any`))).toMatchObject([{ line, column }]);
});

describe('warnings', () => {
  test('steps race inside a block, and through one, but not from inside an each', () => {
    const writer = (id) => step(id, undefined, { outputKey: 'k' });
    const race = [issue('write-race', 'write "k"')];
    expect(warningsOf(template([block('b', [writer('c'), writer('d')])]))).toEqual(race);
    expect(warningsOf(template([writer('a'), block('b', [writer('c')])]))).toEqual(race);
    expect(warningsOf(template([writer('a'), block('b', [writer('c')], { each: [1] })]))).toEqual([]);
  });

  test('a second handler that undoes the same step is skipped', () => {
    const undo = (id) => step(id, undefined, { undoes: 'a' });
    expect(warningsOf(handled(undo('h'), undo('i')))).toEqual([issue('dead-step', 'once "h" has undone "a"')]);
  });

  test('what loaded before still loads, with a warning', () => {
    expect(warningsOf(template([{ id: 'a', script: 'make', prompt: 'Why?' }]))).toEqual([
      issue('schema', 'prompt does nothing'),
    ]);
    const gate = (prompt) => template([{ id: 'a', bodyKey: 'human.gate', prompt }]);
    expect(warningsOf(gate('Ship ${{ sha }}?'))).toEqual([issue('literal-placeholder', 'no dollar sign')]);
    expect(warningsOf(gate('Pay ${{price}}?'))).toEqual([]);
  });

  test.each([
    [step('a', undefined, { outputKey: 'verdict' }), {}, ['loose-match']],
    [step('a', undefined, { outputKey: 'verdict' }), { exact: true }, []],
    [step('a', undefined, { outputKey: 'verdict', outputSchema: { enum: ['approved', 'no'] } }), {}, []],
    [step('a', undefined, { outputKey: 'verdict', bodyKey: 'human.gate' }), {}, []],
  ])('a rule on a switch over %j with %j gets %j', (writer, extras, codes) => {
    const choose = step('c', 'a', {
      bodyKey: 'pipeline.condition',
      extras: { switchKey: 'verdict', cases: ['approved'], ...extras },
    });
    const rules = [{ step: 'z', requires: { step: 'c', route: 'approved' } }];
    const source = template([writer, choose, step('z', 'c', { route: 'approved' })], { rules });
    expect(warningsOf(source).map(({ code }) => code)).toEqual(codes);
  });
});

describe('an input', () => {
  const given = (declared, value) =>
    prepareInput(load(template([step('a')], { inputs: [{ key: 'k', ...declared }] })).definition, { k: value }).k;

  test('of type json takes any value, and parses text', () => {
    const values = [{ a: [1] }, '{"a": [1]}', '3', 'main', false];
    expect(values.map((value) => given({ type: 'json' }, value))).toEqual([{ a: [1] }, { a: [1] }, 3, 'main', false]);
    expect(given({ type: 'json', schema: { type: 'string' } }, '3')).toBe('3');
    expect(given({ type: 'json', defaultValue: [1, 2] }, undefined)).toEqual([1, 2]);
    expect(() => given({ type: 'json' }, '{a: 1}')).toThrow('The input "k" is not valid JSON');
  });

  test('must fit its schema, and so must its default', () => {
    const small = { type: 'number', schema: { maximum: 5 } };
    expect(given(small, '5')).toBe(5);
    expect(() => given(small, '6')).toThrow('The input "k" does not fit its schema');
    expect(() => given({ ...small, defaultValue: 6 }, 1)).toThrow('defaultValue does not fit its schema');
    expect(() => given({ schema: { type: 'txt' } }, 'a')).toThrow('schema is not a valid JSON Schema');
  });
});
