import { check, defineBody, StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readOptions } from '../../api/library/options.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { TemplateVersion } from '../../runtime/core/template-version.ts';
import { choice, script } from './steps.ts';
import { fixTemplate, releaseTemplate } from './whole-templates.ts';

const run = () => StepResult.ok();
const bodies = {
  'test.last': defineBody({ endsRun: true, run }),
  'test.writer': defineBody({ writes: ['side'], run }),
};
/** Returns the findings and the errors, without the warnings of validation. */
const issuesOf = (template) =>
  check({ id: 't', ...template }, { bodies }).issues.filter(({ path, severity }) => path || severity === 'error');
const block = (steps, fields = {}) => ({ id: 'block', steps, ...fields });
const ask = (id, fields = {}) => ({ id, ask: 'Go on?', ...fields });
const ship = (fields: object = { after: 'block' }) => script('ship', fields);
const inputs = [{ key: 'list', type: 'json', required: true }];

describe('whole templates', () => {
  test.each([releaseTemplate, fixTemplate])('have no finding: %#', (text) => {
    expect(issuesOf(parse(text))).toEqual([]);
  });

  test.each([
    [releaseTemplate, ['after: approve', 'after: test'], 'does not wait for "approve"', []],
    [
      releaseTemplate,
      ['after: approve', 'after: approve, route: rejected'],
      'also starts when "approve" chooses "rejected"',
      ['the if of "approve" holds', '"approve" chooses "rejected"'],
    ],
    [
      fixTemplate,
      ['{ step: review, route: approved }], max', '{ step: review, route: rejected }], max'],
      'also starts when "review" chooses "rejected"',
      ['"review" chooses "rejected"'],
    ],
    [fixTemplate, ['after: work\n', 'after: code\n'], 'does not wait for "review"', []],
  ])('are refused with the gate bypassed: %#', (text, [from, to], reason, path) => {
    const issue = check(text.replace(from, to)).issues.findLast(({ code }) => code === 'rule-broken');
    expect(issue.message).toContain(reason);
    expect(issue.path.map((each) => each.text)).toEqual(path);
  });

  test('are refused if the agent comes after the tests', () => {
    const template = parse(fixTemplate);
    const [change, tests, review] = template.steps[1].steps;
    [change.after, tests.after, review.after] = ['tests', undefined, 'change'];
    expect(issuesOf(template).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^Rule 1 .* "change", which is in chat mode, can edit them between the start of "tests"/),
    ]);
  });
});

describe('a rule', () => {
  const verdict = (template, requires = { step: 'ok' }) =>
    issuesOf({ inputs, rules: [{ step: 'ship', requires }], ...template })
      .filter(({ severity }) => severity === 'error')
      .map(({ code, path }) => `${code}: ${path.map(({ text }) => text).join(', ')}`);
  const ok = (fields = {}) => script('ok', fields);

  test.each([
    ['in a block', { steps: [block([ok()]), ship()] }],
    ['before a block', { steps: [ok(), block([ship({})], { after: 'ok', each: '{{list}}' })] }],
    ['in the same item', { steps: [block([ok(), ship({ after: 'ok' })], { each: '{{list}}' })] }],
    ['in a fixed list', { steps: [block([ok()], { each: { a: [1], b: [1, 2] } }), ship()] }],
    ['that until names', { steps: [block([ok({ if: 'true' })], { repeat: { until: { step: 'ok' } } }), ship()] }],
    [
      'before one that until names',
      {
        steps: [
          block([ok({ if: 'true' }), script('x', { after: 'ok' })], { repeat: { until: { step: 'x' } } }),
          ship(),
        ],
      },
    ],
    ['before a terminal', { steps: [block([ok(), { id: 'end', kind: 'terminal', after: 'ok' }]), ship()] }],
    ['in finally', { steps: [block([script('x')], { finally: [ok()] }), ship()] }],
    ['before an undone step', { steps: [ok(), script('x', { after: 'ok' })], onFailure: [ship({ undoes: 'x' })] }],
  ])('is proved for a step %s', (_, template) => {
    expect(verdict(template)).toEqual([]);
  });

  test.each([
    [{ steps: [block([ok()], { each: '{{list}}' }), ship()] }, '"block" has no items'],
    [{ steps: [ok({ each: '{{list}}' }), ship({ after: 'ok' })] }, '"ok" has no items'],
    [
      { steps: [ok({ each: [1], onItemFailure: 'continue' }), ship({ after: 'ok' })] },
      'an item of "ok" fails under onItemFailure: continue',
    ],
    [{ steps: [block([ok()], { continueOnFail: true }), ship()] }, '"block" fails under continueOnFail'],
    [{ steps: [block([ok({ if: 'true' })]), ship()] }, '"ok" is skipped by its if'],
    [{ steps: [ok({ if: 'true', optional: true }), ship({ after: 'ok' })] }, '"ok" is skipped by its if'],
    [{ steps: [block([ok({ if: 'true' })], { repeat: { until: 'true' } }), ship()] }, '"ok" is skipped by its if'],
    [
      { steps: [block([ok(), script('x'), { id: 'end', kind: 'terminal', after: 'x' }]), ship()] },
      'the block "block" ends at "end"',
    ],
    [
      { steps: [block([{ id: 'x', bodyKey: 'test.last' }, ok({ after: 'x' })], { each: [1] }), ship()] },
      'an item of "block" ends at "x"',
    ],
    [{ steps: [block([script('x')], { onFailure: [ok()] }), ship()] }, 'nothing fails, so "ok" is skipped'],
    [{ steps: [ok()], finally: [ship({})] }, '"ok" fails'],
    [{ steps: [ok()], onFailure: [ship({ undoes: 'ok' })] }, '"ok" fails'],
    [{ steps: [script('x')], finally: [ok(), ship({})] }, '"ok" fails'],
    [{ steps: [choice('pick'), block([ok(), ship({})], { after: 'pick', route: 'yes' })] }, '"pick" chooses "yes"'],
  ])('is refused with its path: %#', (template, path) => {
    expect(verdict(template)).toEqual([`rule-broken: ${path}`]);
  });

  test('is proved again where a body inside a block is missing', () => {
    const steps = [block([{ id: 'ok', bodyKey: 'test.writer' }]), ship()];
    const rules = [{ step: 'ship', requires: { step: 'ok' } }];
    const all = readOptions({ bodies }).bodies;
    const { definition } = loadTemplate({ id: 't', rules, steps }, { bodies: all, limits: defaultLimits });
    const unproved = (registered) =>
      new TemplateVersion(definition, 1, compileChart(definition, all), registered).unprovedRules;
    expect(unproved(all)).toEqual([]);
    expect(unproved(readOptions({}).bodies)).toEqual([expect.stringContaining('its body is not registered')]);
  });

  test('follows the routes of an ask', () => {
    const approved = { step: 'ok', route: 'approved' };
    const rejected = script('tell', { after: 'ok', route: 'rejected' });
    expect(verdict({ steps: [block([ask('ok')], { each: [1, 2] }), ship()] }, approved)).toEqual([]);
    expect(verdict({ steps: [block([ask('ok'), rejected]), ship()] }, approved)).toEqual([
      'rule-broken: "ok" chooses "rejected"',
    ]);
  });

  describe('with unchanged', () => {
    const agent = (fields = {}) => ({ id: 'agent', agentId: 'coder', prompt: 'Work', mode: 'chat', ...fields });
    const unchanged = (template) => verdict(template, { step: 'ok', unchanged: true });
    const pair = [ok(), ship({ after: 'ok' })];
    const space = (extras) => ({ id: 'space', bodyKey: 'messaging.createSpace', extras });
    const modeless = agent({ mode: undefined });
    const edits = '"agent" runs in chat mode';

    test.each([
      ['comes first', { steps: [agent(), ok({ after: 'agent' }), ship({ after: 'ok' })] }],
      ['comes last', { steps: [...pair, agent({ after: 'ship' })] }],
      [
        'comes last in each round',
        { steps: [block([...pair, agent({ after: 'ship' })], { repeat: { until: 'true' } })] },
      ],
      ['only reviews', { mode: 'chat', steps: [...pair, agent({ mode: 'review' })] }],
      ['works in a review space', { steps: [...pair, space({}), { ...modeless, after: 'space' }] }],
      ['is on another route', { steps: [ask('ok'), ship({ after: 'ok' }), agent({ after: 'ok', route: 'rejected' })] }],
      [
        'runs only before another round',
        {
          steps: [
            block([ask('ok'), agent({ after: 'ok', route: 'rejected' })], {
              repeat: { until: { step: 'ok', route: 'approved' } },
            }),
            ship(),
          ],
        },
      ],
      ['undoes the required step', { steps: pair, onFailure: [agent({ undoes: 'ok' })] }],
    ])('is proved if the agent %s', (_, template) => {
      expect(unchanged(template)).toEqual([]);
    });

    test.each([
      [{ steps: [ok(), agent({ after: 'ok' }), ship({ after: 'agent' })] }, edits],
      [{ steps: [...pair, agent()] }, edits],
      [{ mode: 'chat', steps: [...pair, modeless] }, edits],
      [{ steps: [...pair, block([modeless], { mode: 'chat' })] }, edits],
      [{ steps: [...pair, space({ mode: 'chat' }), { ...modeless, after: 'space' }] }, edits],
      [{ steps: [...pair, { ...modeless, extras: { spaceId: 'elsewhere' } }] }, edits],
      [{ steps: [block([ok()], { finally: [agent()] }), ship()] }, edits],
      [{ steps: pair, onFailure: [agent()] }, `"ship" fails, ${edits}, a retry starts "ship" again`],
      [
        { steps: [ok(), block([ship({}), agent({ after: 'ship' })], { after: 'ok', repeat: { until: 'true' } })] },
        `${edits}, "block" goes on to another round`,
      ],
      [
        { steps: [block([agent(), ok({ after: 'agent' }), ship({ after: 'ok' })], { each: [1, 2] })] },
        `another item of "block" runs at the same time, ${edits}`,
      ],
    ])('is refused with its path: %#', (template, path) => {
      expect(unchanged(template)).toEqual([`rule-broken: ${path}`]);
    });
  });
});

describe('warnings', () => {
  const found = (template) => issuesOf({ inputs, ...template }).map(({ code, stepId }) => `${code} ${stepId}`);
  const reader = (text, fields = {}) => ({ id: 'read', run: `echo ${text}`, ...fields });
  const output = (fields = {}) => script('write', { outputKey: 'out', ...fields });
  const side = (fields = {}) => ({ id: 'write', bodyKey: 'test.writer', ...fields });
  const loop = { repeat: { until: 'round > 1' } };

  test.each([
    { steps: [block([reader('{{item.name}} {{list}}')], { each: '{{list}}' })] },
    { steps: [reader('{{os}} {{node}}', { each: { os: ['mac'], node: '{{list}}' } })] },
    { steps: [output(), block([reader('{{out}} {{round}}')], { after: 'write', ...loop })] },
    { steps: [block([output({ if: 'true' })], loop), reader('{{out}}', { after: 'block' })] },
    { steps: [block([side()]), reader('{{side}}', { after: 'block' })] },
    { steps: [block([output()], { each: [1], outputKey: 'all' }), reader('{{all}}', { after: 'block' })] },
    { steps: [block([output()], { repeat: { until: 'out == "done"' } })] },
    { steps: [block([output()])], finally: [reader('{{out}}')] },
    { steps: [side(), script('x', { after: 'write' })], onFailure: [reader('{{side}}', { undoes: 'x' })] },
    { steps: [reader('{{maybe}}', { if: 'has(input.maybe)' })] },
    {
      inputs: [{ key: 'env', required: true }],
      steps: [
        script('a', { if: 'env == "live"' }),
        script('b', { if: 'env != "live"' }),
        script('both', { kind: 'join', after: ['a', 'b'] }),
      ],
    },
  ])('are not given where all is well: %#', (template) => {
    expect(found(template)).toEqual([]);
  });

  test.each([
    [{ steps: [reader('', { if: 'lsit.size() > 0' })] }, 'its if reads "lsit", which no step before it writes'],
    [{ steps: [reader('', { repeat: { until: 'rnd > 1' } })] }, 'its until reads "rnd"'],
    [{ steps: [reader('', { each: '{{lsit}}' })] }, 'Did you mean "list"?'],
    [{ steps: [reader('{{item}}', { each: [1], as: 'suite' })] }, 'it reads "item"'],
    [{ steps: [block([reader('')], { env: { A: '{{nothing}}' } })] }, 'it reads "nothing"'],
    [{ env: { A: '{{nothing}}' }, steps: [reader('')] }, 'it reads "nothing"'],
    [{ steps: [reader('', { cwd: '{{nothing}}' })] }, 'it reads "nothing"'],
    [{ steps: [block([script('x')], loop), reader('{{round}}', { after: 'block' })] }, 'it reads "round"'],
    [
      { steps: [block([output()], { each: [1] }), reader('{{out}}', { after: 'block' })] },
      'stays in each item of "block"',
    ],
    [{ steps: [block([reader('{{out}}'), output({ after: 'read' })], loop)] }, 'does not wait for "write"'],
    [{ steps: [output(), block([reader('{{out}}')])] }, 'does not wait for "write"'],
    [
      { steps: [block([side({ if: 'true' })]), reader('{{side}}', { after: 'block' })] },
      'without "write" having completed',
    ],
    [{ steps: [side()], finally: [reader('{{side}}')] }, 'Path: "write" fails.'],
  ])('report a missing key: %#', (template, reason) => {
    expect(issuesOf({ inputs, ...template })).toMatchObject([
      { code: 'missing-key', stepId: 'read', message: expect.stringContaining(reason) },
    ]);
  });

  test('reach into blocks, with the path that leads there', () => {
    const inside = [
      choice('pick'),
      script('a', { after: 'pick', route: 'yes' }),
      script('dead', { after: 'pick', route: 'maybe' }),
      script('joined', { kind: 'join', after: ['a'] }),
      { id: 'end', kind: 'terminal', after: 'a' },
    ];
    const issues = issuesOf({ steps: [ask('gate'), block(inside, { after: 'gate', each: [1] })] });
    const path = ['"gate" chooses "approved"', '"pick" chooses "no"'];
    expect(Object.fromEntries(issues.map((issue) => [issue.code, issue.path.map(({ text }) => text)]))).toEqual({
      'dead-step': [],
      'empty-join': path,
      'no-terminal': path,
    });
  });

  test('call a block dead, and not each step inside it', () => {
    expect(found({ steps: [choice('pick'), block([script('x')], { after: 'pick', route: 'maybe' })] })).toEqual([
      'dead-step block',
    ]);
  });
});
