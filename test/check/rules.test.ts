import { check, defineBody, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { pass, router, stepOf, useEngine } from '../support/index.ts';
import { choice, script, tangle } from './steps.ts';

const bodies = {
  'test.approve': () => StepResult.ok(),
  'test.liar': defineBody({ routes: ['yes'], run: () => StepResult.route('no') }),
};
const host = useEngine({ bodies });

const publish = (fields) => pass('publish', fields);
const requiring = (step: string, route?: string) => [{ step: 'publish', requires: { step, route } }];
const join = (...after: string[]) => publish({ kind: 'join', after });

test.each([
  ['it only runs in parallel', [pass('ok'), publish({})], 'does not wait for "ok"'],
  [
    'it fails under continueOnFail',
    [pass('ok', { continueOnFail: true }), publish({ after: 'ok' })],
    'when "ok" has failed',
  ],
  [
    'its runWhen skips it',
    [pass('ok', { extras: { runWhen: { key: 'x', in: [1] } } }), join('ok')],
    'skipped by its runWhen',
  ],
  ['its body is unknown', [{ id: 'ok', bodyKey: 'test.unknown' }, join('ok')], 'its body is not registered'],
  [
    'a skip overtakes it',
    [pass('ok'), choice('pick'), pass('both', { after: ['pick', 'ok'], route: 'yes' }), join('both')],
    'while "ok" is still open',
  ],
  [
    'the run enters at another trigger',
    [
      ...[
        { id: 'byHand', kind: 'trigger' },
        { id: 'hook', kind: 'trigger', extras: { eventType: 'webhook' } },
      ],
      ...[pass('ok', { after: 'byHand' }), publish({ after: ['ok', 'hook'] })],
    ],
    'the run enters at "hook"',
  ],
  [
    'only the end of the run is in the way, which a fork can pass',
    [
      choice('pick'),
      pass('ok', { after: 'pick', route: 'yes' }),
      { id: 'stop', kind: 'terminal', after: 'pick', route: 'no' },
      join('ok'),
    ],
    '"pick" chooses "no"',
  ],
])('a rule is refused where the required step is not sure to have completed: %s', async (_, steps, words) => {
  const silenced = steps.map((step) => ({
    ...step,
    extras: { ...step.extras, allow: ['rule-broken', 'unknown-body'] },
  }));
  await expect(host.save({ rules: requiring('ok'), steps: silenced })).rejects.toMatchObject({
    code: 'invalid-template',
    message: expect.stringContaining(words),
    issues: [{ severity: 'error', code: 'rule-broken', stepId: 'publish', path: expect.any(Array) }],
  });
  expect((await host.ws.listTemplates()).items.filter(({ rules }) => rules[0]?.step === 'publish')).toEqual([]);
});

test('a router whose body declares no routes can choose any', async () => {
  const rules = requiring('pick', 'yes');
  await expect(host.save({ rules, steps: [router('pick', 'yes'), publish({ after: 'pick' })] })).rejects.toThrow(
    'another route',
  );
  const run = await host.run({ rules, steps: [router('pick', 'yes'), publish({ after: 'pick', route: 'yes' })] });
  expect(stepOf(run, 'publish').status).toBe('completed');
});

test('a rule that cannot be proved is refused, and steps that cannot affect it do not count', async () => {
  const steps = (after) => [...tangle(), pass('ok', after), publish({ after: 'ok' })];
  await expect(host.save({ rules: requiring('ok'), steps: steps({ after: 'tangled' }) })).rejects.toMatchObject({
    issues: [{ severity: 'error', code: 'unproved', stepId: 'publish' }],
  });
  await expect(host.save({ id: 'beside', rules: requiring('ok'), steps: steps({}) })).resolves.toBe('beside');
});

test('an engine that lacks a body refuses the start only if a rule depends on it', async () => {
  const approve = { id: 'ok', bodyKey: 'test.approve' };
  const unsafe = await host.save({ rules: requiring('ok'), steps: [approve, join('ok')] });
  const safe = await host.save({ rules: requiring('ok'), steps: [approve, publish({ after: 'ok' })] });
  await host.restart({ bodies: {} });
  await expect(host.ws.start(unsafe)).rejects.toMatchObject({
    code: 'unknown-body',
    message: expect.stringContaining('Rule 1'),
  });
  const run = await host.ws.wait((await host.ws.start(safe)).id);
  expect(stepOf(run, 'publish').status).toBe('skipped');
});

test('a body that chooses a route which it does not declare cannot get a step past its rule', async () => {
  const steps = [
    { id: 'pick', kind: 'router', bodyKey: 'test.liar' },
    script('publish', { after: 'pick', outputKey: 'published' }),
  ];
  const run = await host.run({ rules: requiring('pick', 'yes'), steps });
  expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('unless "pick" has chosen "yes"') });
  expect(run.state).toEqual({});
});

test('a fork onto a version with a new rule does not get past it with the steps that it kept', async () => {
  const [kept, last] = [router('pick', 'no'), script('publish', { after: 'pick', outputKey: 'published' })];
  const { id } = await host.run({ id: 'forked', steps: [kept, last] });
  await host.save({ id: 'forked', rules: requiring('pick', 'yes'), steps: [kept, { ...last, route: 'yes' }] });
  const fork = await host.ws.wait((await host.ws.fork(id, { fromStep: 'publish', latest: true })).id);
  expect([stepOf(fork, 'pick').route, stepOf(fork, 'publish').status, fork.state]).toEqual(['no', 'skipped', {}]);
});

test("POST /v1/check knows the engine's bodies, and saves nothing", async () => {
  const api = await serveApi(host);
  const text =
    'id: draft\nrules: [{ step: b, requires: { step: a } }]\nsteps:\n  - { id: a, bodyKey: test.approve }\n  - { id: b, script: "true" }\n';
  const { status, body } = await api.post('/v1/check', text);
  expect([status, body]).toEqual([200, check(text, { bodies })]);
  expect(body).toMatchObject({ ok: false, issues: [{ code: 'rule-broken', line: 2, column: 9 }] });
  expect(await api.post('/v1/templates', text)).toMatchObject({ status: 422, body: { issues: body.issues } });
  expect(await api.post('/v1/check', '[')).toMatchObject({ status: 200, body: { ok: false } });
  expect((await api.get('/v1/templates/draft')).status).toBe(404);
});
