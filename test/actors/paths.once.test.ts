import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { defineBody, StepResult } from 'runchart';
import { testPaths } from 'runchart/testing';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { planSuite } from '../../api/testing/suite.ts';
import { describeGoal } from '../../machines/paths/goals.ts';
import { bodies as randomBodies, randomTemplate } from '../check/random-blocks.ts';
import { fixTemplate, releaseTemplate } from '../check/whole-templates.ts';
import { freshFolder, statuses, stepOf } from '../support/index.ts';
import { randomGraph, templateOf } from '../support/random-graph.ts';

const compiler = vi.hoisted(() => ({ misread: undefined }));
vi.mock('../../machines/chart/compile.ts', async (original) => {
  const real = await original();
  const { allStepsOf } = await import('../../machines/template/model.ts');
  const compileChart = (definition, bodies) => {
    const misread = structuredClone(definition);
    compiler.misread?.(Object.fromEntries(allStepsOf(misread).map((step) => [step.id, step])));
    return real.compileChart(misread, bodies);
  };
  return { ...real, compileChart };
});
afterEach(() => {
  compiler.misread = undefined;
});

// For a longer search: RUNCHART_TEST_SEED=7 RUNCHART_TEST_SCALE=20 npx vitest run paths
const seed = Number(process.env.RUNCHART_TEST_SEED ?? 1);
const scale = Number(process.env.RUNCHART_TEST_SCALE ?? 1);

const work = (id, fields = {}) => ({ id, bodyKey: 'my.work', ...fields });
const decide = (id, switchKey, cases, fields = {}) => ({
  id,
  bodyKey: 'pipeline.condition',
  extras: { switchKey, cases },
  ...fields,
});
const range = (count) => Array.from({ length: count }, (_, index) => index);
const pathCalled = (paths, description) => paths.find((path) => path.description === description);

function uncovered(template) {
  const { paths, goals } = planSuite(template, {});
  const covered = new Set(paths.flatMap(({ covers }) => covers.map(describeGoal)));
  return { paths, missing: goals.map(describeGoal).filter((goal) => !covered.has(goal)) };
}

async function failures(paths) {
  const results = await Promise.allSettled(paths.map((path) => path.run()));
  return results.flatMap((result) => (result.status === 'rejected' ? result.reason.message : []));
}

const day = 86_400_000;
const everything = {
  id: 'everything',
  on: ['manual', 'webhook'],
  maxParallelRuns: 1,
  inputs: [{ key: 'env', type: 'select', options: ['staging', 'live'], required: true }],
  steps: [
    { id: 'manual', kind: 'trigger' },
    { id: 'hook', kind: 'trigger', extras: { eventType: 'webhook' } },
    work('unpack', { after: 'hook' }),
    work('test', { timeoutMs: 40 * day, retryPolicy: { maxAttempts: 3, initialDelayMs: 50 * day } }),
    work('lint', { timeoutMs: 45 * day, continueOnFail: true, extras: { idempotent: false } }),
    work('checked', { kind: 'join', after: ['test', 'lint', 'unpack'] }),
    { id: 'ask', after: 'checked', bodyKey: 'human.gate', outputKey: 'answer' },
    decide('decide', 'answer', ['approved', 'rejected'], { after: 'ask' }),
    work('publish', { after: 'decide', route: 'approved', outputKey: 'url' }),
    work('shelve', { after: 'decide', route: 'rejected' }),
    work('purge', { after: 'publish', extras: { runWhen: { key: 'env', in: ['live'] } } }),
    work('tweet', { after: 'purge', extras: { runWhen: { key: 'url.public', in: [true] } } }),
    work('report', { kind: 'join', after: ['tweet', 'shelve'] }),
    { id: 'end', kind: 'terminal', after: 'report' },
  ],
};

test('the paths cover every trigger, step, route, skip, retry, timeout and failure, and all pass', async () => {
  const { paths, missing } = uncovered(everything);
  expect(missing).toEqual([]);
  expect(new Set(paths.map(({ description }) => description)).size).toBe(paths.length);
  expect(await failures(paths)).toEqual([]);
});

test('a path gives its run: days pass at once, the answer fits the route, and no script runs', async () => {
  const marker = join(freshFolder(), 'ran');
  const paths = testPaths({
    id: 'ship',
    steps: [
      { id: 'build', script: `touch ${marker}`, retryPolicy: { maxAttempts: 3, initialDelayMs: day } },
      { id: 'ask', after: 'build', bodyKey: 'human.gate', outputKey: 'answer' },
      decide('decide', 'answer', ['approved', 'rejected'], { after: 'ask' }),
    ],
  });
  const failed = await pathCalled(paths, 'build fails').run();
  expect([failed.status, Date.parse(failed.finishedAt) - Date.parse(failed.createdAt)]).toEqual(['failed', 3 * day]);
  const { state } = await pathCalled(paths, 'decide chooses rejected').run();
  expect(state).toMatchObject({ answer: { decision: 'rejected' }, decide_route: 'rejected' });
  expect(existsSync(marker)).toBe(false);
});

test('on random graphs every path passes', async () => {
  for (const graph of fc.sample(randomGraph, { seed: 5, numRuns: 6 })) {
    expect(await failures(testPaths({ id: 'random', ...templateOf(graph, 'my.work') }))).toEqual([]);
  }
});

test('wide and long templates need a path for each failure, and only a few more', () => {
  const wide = range(40).map((n) => work(`w${n}`, { continueOnFail: true, retryPolicy: { maxAttempts: 2 } }));
  const long = range(20).flatMap((n) => [
    work(`r${n}`, { kind: 'router', after: n > 0 ? `r${n - 1}` : undefined }),
    ...['a', 'b'].map((route) => ({
      ...work(route + n),
      triggers: [{ sourceStepIds: [`r${n}`], routeKey: route }, { sourceStepIds: ['r19'] }],
    })),
  ]);
  for (const [steps, most] of [
    [wide, 6],
    [long, 60 + 6],
  ]) {
    const { paths, missing } = uncovered({ id: 'large', steps });
    expect(missing).toEqual([]);
    expect(paths.length).toBeLessThanOrEqual(most);
  }
});

test('a branch beside a terminal is covered, and a step that cannot run is not claimed', () => {
  const steps = [
    work('pick', { kind: 'router' }),
    work('a', { after: 'pick', route: 'a' }),
    work('b', { after: 'pick', route: 'b' }),
    { id: 'end', kind: 'terminal', after: 'pick' },
    work('slow'),
    work('slower', { after: 'slow' }),
  ];
  expect(uncovered({ id: 'cut', steps }).missing).toEqual(['a completes', 'a fails', 'b completes', 'b fails']);
});

describe("a user's bodies", () => {
  const template = {
    id: 'own',
    steps: [
      work('first', { outputKey: 'out' }),
      { id: 'then', after: 'first', script: 'true', extras: { runWhen: { key: 'out.go', in: [true] } } },
    ],
  };
  const using = (body) => testPaths(template, { bodies: { 'my.work': body }, input: { name: 'Ada' } });

  test('are executed, and only what would leave the path is changed', async () => {
    const paths = using(({ input }) => StepResult.ok({ mutatedState: { out: { go: true, name: input.name } } }));
    expect((await paths[0].run()).state.out).toEqual({ go: true, name: 'Ada' });
    const skipping = await pathCalled(paths, 'then is skipped by its runWhen').run();
    expect([statuses(skipping).then, skipping.state.out.name]).toEqual(['skipped', 'Ada']);
  });

  test('have their waits ended', async () => {
    const body = defineBody({
      run: ({ now }) => StepResult.suspendUntil(now() + day, { memo: now() }),
      resume: ({ now, memo, createTask }, { tasks }) =>
        tasks
          ? StepResult.ok({ mutatedState: { waited: now() - memo, got: tasks[0].output } })
          : StepResult.suspendUntilTasksComplete([createTask({ schema: { const: 7 } })], { memo }),
    });
    expect(await using(body)[0].run()).toMatchObject({ state: { waited: day, got: 7 }, warnings: [] });
  });

  test('fail the path when they fail, with the cause', async () => {
    const cause = new Error('no disk');
    const message = expect.stringContaining('"first" should be completed, and is failed: no disk');
    await expect(using(() => Promise.reject(cause))[0].run()).rejects.toMatchObject({ message, cause });
    await expect(using(() => StepResult.ok({ mutatedState: { out: 1n } }))[0].run()).rejects.toThrow('a BigInt');
  });

  test('must exist to be executed', () => {
    expect(() => testPaths(template, { execute: ['pipeline.bashscript'] })).toThrow('"pipeline.bashScript"');
  });
});

// The model is compiled as wrongly as the engine's chart, so only the template itself can show these.
test.each([
  [
    'a join that fires early',
    ({ checked }) => checked.waitForStepIds.splice(1, 1),
    '"checked" is running, but it waits for lint',
  ],
  [
    'a swapped route',
    ({ publish, shelve }) => {
      [publish.triggers, shelve.triggers] = [shelve.triggers, publish.triggers];
    },
    '"publish" is skipped, but its edges have it start',
  ],
  [
    'a lost skip',
    ({ shelve }) => delete shelve.triggers[0].routeKey,
    '"shelve" is running, but its edges have it skipped',
  ],
])('the paths catch a compiler with %s', async (_, misread, problem) => {
  compiler.misread = misread;
  await expect(testPaths(everything)[0].run()).rejects.toThrow(problem);
});

describe('blocks, handlers and conditions', () => {
  const nested = {
    id: 'nested',
    inputs: [{ key: 'hosts', type: 'json', required: true }],
    steps: [
      work('migrate', { if: 'false', optional: true }),
      {
        id: 'deploy',
        after: 'migrate',
        each: '{{hosts}}',
        concurrency: 1,
        timeoutMs: day,
        steps: [
          work('copy'),
          work('poll', { after: 'copy', repeat: { until: 'round > 2', max: 1000, delayMs: 1000 } }),
        ],
        onFailure: [work('restore', { undoes: 'copy' }), work('alert')],
      },
      {
        id: 'review',
        after: 'deploy',
        repeat: { until: { step: 'ok', route: 'approved' }, max: 2 },
        steps: [{ id: 'ok', ask: 'Good?' }, work('rework', { after: 'ok', route: 'rejected' })],
      },
    ],
    finally: [work('report')],
  };

  test.each([releaseTemplate, fixTemplate, nested])('are covered, and every path passes: %#', async (template) => {
    const { paths, missing } = uncovered(template);
    expect(missing).toEqual([]);
    expect(await failures(paths)).toEqual([]);
  });

  test('have paths for both ways of an if, for no items, and for running out of rounds', async () => {
    const paths = testPaths(nested);
    const covering = (goal) => paths.find(({ covers }) => covers.map(describeGoal).includes(goal)).run();
    expect(statuses(await paths[0].run())).toMatchObject({
      migrate: 'completed',
      alert: 'skipped',
      report: 'completed',
    });
    expect(statuses(await covering('migrate is skipped by its if'))).toMatchObject({
      migrate: 'skipped',
      report: 'completed',
    });
    expect(statuses(await covering('deploy has no items'))).toMatchObject({ deploy: 'completed', copy: 'pending' });
    const exhausted = await covering('poll runs out of rounds');
    expect(stepOf(exhausted, 'poll').error).toContain('did not hold in any of 10 rounds');
    expect(statuses(exhausted)).toMatchObject({ deploy: 'failed', report: 'completed' });
  });

  test('give an executed body the first two items', async () => {
    const seen = [];
    const bodies = {
      'my.work': ({ render }) => StepResult.ok({ mutatedState: { count: seen.push(render('{{os}} {{node}}')) } }),
    };
    const each = { os: ['mac', 'linux'], node: [20, 22, 24] };
    await testPaths({ id: 'matrix', steps: [work('test', { each })] }, { bodies })[0].run();
    expect(seen).toEqual(['mac 20', 'mac 22']);
  });

  test('pass on random templates', { timeout: 120_000 * scale }, async () => {
    for (const template of fc.sample(randomTemplate(4), { seed, numRuns: 5 * scale })) {
      const paths = testPaths(template, { bodies: randomBodies, execute: [] });
      expect(await failures(paths), JSON.stringify(template)).toEqual([]);
    }
  });

  test.each([
    ['an edge lost in a block', ({ poll }) => poll.triggers.pop(), 'but it waits for copy'],
    ['a lost if', ({ migrate }) => delete migrate.config.if, '"migrate" is running, but its if does not hold'],
    ['a lost concurrency', ({ deploy }) => delete deploy.concurrency, '2 of its items run at once'],
    [
      'swapped handlers',
      ({ deploy }) => deploy.onFailure.reverse(),
      '"alert" is running, but it comes after "restore"',
    ],
    ['a round too many', ({ review }) => review.repeat.max++, 'it is in round 3 of 2'],
  ])('catch a compiler with %s', async (_, misread, problem) => {
    compiler.misread = misread;
    expect((await failures(testPaths(nested))).join('\n')).toContain(problem);
  });
});
