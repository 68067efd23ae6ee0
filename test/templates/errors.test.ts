import { expect, test } from 'vitest';
import { z } from 'zod';
import { errorsOf, issue, load, refusalOf, router, step, template } from './loading.ts';

test('every problem is told at once, in the order of the text', () => {
  const error = refusalOf(`id: t
maxParallelRun: 2
steps:
  - { id: build, after: test, script: make, timeoutMs: soon }
  - { id: test, after: build, script: make, reducer: apend }
  - { id: ship, after: biuld, bodyKey: pipeline.bashScript }
  - { id: ship, kind: routr, bodyKey: any }
`);
  expect(error.issues).toEqual([
    issue('schema', 'Did you mean "maxParallelRuns"?', { line: 2, column: 1 }),
    issue('cycle', '"build" → "test" → "build"', { line: 4, column: 25, stepId: 'build' }),
    issue('schema', 'or a duration such as 500ms, 90s, 10m, 2h or 3d (found "soon")', { line: 4, column: 56 }),
    issue('schema', '"mergeMaps" or "sum", not "apend". Did you mean "append"?', { line: 5, stepId: 'test' }),
    issue('schema', 'script is required', { line: 6, stepId: 'ship' }),
    issue('unknown-step', 'Did you mean "build"?', { line: 6, column: 24 }),
    issue('duplicate-step', 'on line 6', { line: 7 }),
    issue('schema', 'Did you mean "router"?', { line: 7 }),
  ]);
  expect(error.message).toContain('line 6, column 24: Step "ship": there is no step called "biuld".');
});

const broken = () => {
  throw new Error('no such thing');
};

test.each([
  ...['reads', 'renders', 'writes', 'routes', 'gathers', 'resumes', 'lint'].map((field) => [field, broken]),
  ['config', z.object({}).refine(broken)],
  ['writes', () => 'key'],
])('a body whose declaration fails at %s is an error of its step', (field, declared) => {
  const bodies = new Map([['any', { [field]: declared }]]);
  expect(errorsOf(template([step('a')]), { bodies })).toEqual([
    issue('schema', `fails at "${field}"`, { stepId: 'a' }),
  ]);
});

test.each(['a\0b', 'x'.repeat(201)])('%j cannot be stored as the name of an event or a template', (name) => {
  const steps = [
    step('a', [], { bodyKey: 'flow.waitForEvent', extras: { eventType: name } }),
    step('b', [], { bodyKey: 'flow.callPipeline', extras: { templateId: name } }),
  ];
  expect(errorsOf(template(steps, { on: [{ event: name }] }))).toEqual(
    ['eventType', 'templateId', 'on[0].event'].map((field) => issue('schema', field)),
  );
});

const condition = (predicate) => ({ bodyKey: 'pipeline.condition', extras: { predicate } });

test.each([
  [{ continueOnFailure: true }, 'Did you mean "continueOnFail"?'],
  [{ config: { scirpt: 'x' } }, 'config.scirpt is not a field. Did you mean "script"?'],
  [{ config: [] }, 'config must be an object, not a list'],
  [{ label: 'a', config: { label: 'b' } }, 'both on the step and in its config'],
  [{ body_key: 'typed' }, 'bodyKey and body_key are one field'],
  [{ id: '' }, 'Step 1: id must not be empty'],
  [{ id: undefined }, 'id is required'],
  [{ bodyKey: undefined }, 'needs run, ask, checkout, prompt, script, steps or a bodyKey'],
  [{ bodyKey: 'pipeline.bashScript', script: 42 }, 'script must be text, not the number 42'],
  [{ bodyKey: 'typed', extras: { ratio: 'high' } }, 'extras.ratio must be a number'],
  [{ agentId: 'a', teamId: 'b' }, 'both agentId and teamId'],
  [{ retryPolicy: { maxAttempts: 0 } }, 'retryPolicy.maxAttempts must be at least 1, not 0'],
  [{ retryPolicy: { maxAtempts: 2 } }, 'Did you mean "maxAttempts"?'],
  [{ timeoutMs: 1.5 }, 'must be a whole number'],
  [{ timeoutMs: Number.NaN }, 'not JSON'],
  [{ after: {} }, 'after must be text or a list'],
  [{ triggers: [{}] }, 'triggers[0].sourceStepIds is required'],
  [{ waitForStepIds: ['trigger'] }, 'only a join has waitForStepIds'],
  [{ extras: { runWhen: { key: 'k' } } }, 'extras.runWhen.in is required'],
  [{ extras: 'x' }, 'extras must be an object'],
  [{ outputSchema: { type: 'strng' } }, 'Did you mean "string"?'],
  [condition({ type: 'not', of: { type: 'comparison', left: 'a', op: 'equal' } }), 'Did you mean "equals"?'],
  [condition({ type: 'comparision' }), 'Did you mean "comparison"?'],
  [condition({ type: 'fileExists', paths: ['a'], negated: true }), 'Did you mean "negate"?'],
])('a step with %j is refused', (fields, text) => {
  expect(errorsOf(template([step('a', undefined, fields)]))).toEqual([issue('schema', text)]);
});

test.each([
  [{ id: 'x'.repeat(201) }, 'at most 200 characters'],
  [{ id: 'a\u0000b' }, 'no control characters'],
  [{ id: '\ud800' }, 'lone surrogates'],
  [{ id: '..' }, 'more than "." or ".."'],
  [{ steps: [] }, 'at least one step'],
  [{ steps: ['a'] }, 'steps[0] must be an object'],
  [{ maxParallelRuns: 0 }, 'at least 1'],
  [{ export_schema: 2 }, 'export_schema must be 1'],
  [{ secrets: ['A B'] }, 'environment variable'],
  [{ inputs: [{ key: 'k' }, { key: 'k' }] }, 'another input'],
  [{ inputs: [{ key: 'k', type: 'select' }] }, 'needs options'],
  [{ inputs: [{ key: 'k', type: 'number', defaultValue: 'many' }] }, 'defaultValue must be a number'],
  [{ on: ['manaul'] }, 'Did you mean "manual"?'],
  [{ on: ['RepoAdded'] }, '{ event: "RepoAdded" }'],
  [{ on: [{ cron: '@daily' }] }, 'Did you mean "schedule"?'],
  [{ on: [{ event: 'webhook' }] }, 'a type of trigger of its own'],
  [{ on: [{ event: 'A', match: [] }] }, 'on[0].match must be an object'],
  [{ on: [{ schedule: '0 6 31 11 *' }] }, 'never comes'],
  [{ on: [{ schedule: '61 * * * *' }] }, 'minute: 61'],
  [{ on: [{ schedule: '* * * * * *' }] }, 'five-field'],
  [{ on: [{ schedule: '2030-01-01T00:00:00' }] }, 'five-field'],
  [{ on: [{ schedule: 'every:0' }] }, 'whole number of seconds'],
  [{ on: [{ schedule: '@daily', timezone: 'Europe/Pari' }] }, 'Did you mean "Europe/Paris"?'],
  [{ rules: [{ step: 'a' }] }, 'rules[0].requires is required'],
])('a template with %j is refused', (fields, text) => {
  expect(errorsOf(template([step('a')], fields))).toEqual([issue('schema', text)]);
});

const entry = (id, eventType?) => ({ id, kind: 'trigger', extras: { eventType } });
const rule = (requires) => ({ rules: [{ step: 'a', requires }] });

test.each([
  ['cycle', '"a" → "a"', [step('a', 'a')]],
  [
    'cycle',
    '"a" → "b" → "j" → "a"',
    [step('a', 'j'), step('b', 'a'), step('j', [], { kind: 'join', waitForStepIds: ['b'] })],
  ],
  ['unknown-step', '"constructor"', [step('j', [], { kind: 'join', waitForStepIds: ['constructor'] })]],
  ['bad-route', '"a" is a listen step', [step('a'), router('r'), step('b', ['a', 'r'], { route: 'left' })]],
  ['bad-route', 'a join runs whichever', [router('r'), step('j', 'r', { kind: 'join', route: 'left' })]],
  ['bad-route', 'has no source', [step('a', undefined, { route: 'left' })]],
  ['bad-trigger', 'cannot follow "a"', [step('a'), step('in', 'a', { kind: 'trigger' })]],
  ['bad-trigger', 'its own extras.eventType', [entry('one'), entry('two')]],
  ['bad-trigger', 'already takes "manual"', [entry('one', 'manual'), entry('two', 'manual')]],
  ['bad-trigger', 'second "webhook"', [step('a')], { on: ['webhook', { webhook: true }] }],
  ['unknown-step', 'Rule 1', [step('a')], rule({ step: 'ghost' })],
  ['bad-route', 'Did you mean "left"?', [step('a'), router('r')], rule({ step: 'r', route: 'lfet' })],
  ['bad-route', 'must come from a router', [step('a'), step('b')], rule({ step: 'b', route: 'left' })],
])('%s: %s', (code, text, steps, fields = {}) => {
  expect(errorsOf(template(steps, fields))).toEqual([issue(code, text)]);
});

test('each cycle is told once, without the steps that merely follow it', () => {
  const steps = [step('z', 'd'), step('a', 'b'), step('b', 'a'), step('c', ['b', 'd']), step('d', 'c')];
  expect(errorsOf(template(steps))).toEqual([issue('cycle', '"b" → "a" → "b"'), issue('cycle', '"d" → "c" → "d"')]);
});

test('what is unusual but sound loads', () => {
  const on = [
    { manual: true, input: { a: 1 } },
    { event: 'A', match: { 'a.b': [1, null] } },
    { event: 'B' },
    { schedule: '0 0 29 FEB *', timezone: 'America/New_York', catchUp: 'skip' },
    { webhook: true, events: ['push'], secretEnv: 'HOOK' },
  ];
  const steps = [entry('one'), entry('two', 'webhook'), { id: 'end', kind: 'terminal' }];
  expect(load(template(steps, { on }))).toMatchObject({ definition: { on }, warnings: [] });
});
