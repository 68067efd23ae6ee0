import { expect, test } from 'vitest';
import { set, statuses, stepOf, until, useEngine } from '../support/index.ts';
import { answer, deploy, rejected, review } from './gates.ts';

const host = useEngine();
const build = (id = 'build', after = 'review') => set(id, id, { after, outputKey: 'built', reducer: 'append' });

/** Runs the steps with an approval at each gate, and gives a fork from `deploy` once that waits or has ended. */
async function forkAfterApproval(steps: object[], gates = ['review'], fromStep = 'deploy') {
  const { id } = await host.runUntilIdle(steps);
  for (const gate of gates) await answer(host, id, 'dana', undefined, gate);
  expect((await host.ws.getRun(id)).status).toBe('completed');
  return host.idle((await host.ws.fork(id, { fromStep })).id);
}

/** Lists the steps that a run has executed itself. */
async function executedIn(id: string): Promise<string[]> {
  const { items } = await host.ws.history(id);
  return items.flatMap(({ type, results }) => (type === 'step.done' ? results.map(({ step }) => step) : []));
}

// The steps `a` to `d` form an N, which the chart can only lay out as lanes that wait for each other.
const lanes = [review(), build('a'), set('b', 1), build('c', 'a'), deploy(['a', 'b']), set('d', 1, { after: 'b' })];

test.each([
  ['in a row', [review(), build(), deploy('build')], ['build']],
  ['in lanes', lanes, ['a', 'c']],
  [
    'in a block',
    [
      review(),
      { id: 'all', after: 'review', steps: [set('build', 'build', { outputKey: 'built', reducer: 'append' })] },
      deploy('all'),
    ],
    ['build'],
  ],
])('a fork asks again and keeps the steps after the gate, %s', async (_, steps, built) => {
  const fork = await forkAfterApproval(steps);
  expect([fork.status, statuses(fork)]).toMatchObject([
    'suspended',
    { review: 'suspended', [built[0]]: 'completed', deploy: 'pending' },
  ]);
  await host.restart();
  expect(await answer(host, fork.id, 'lee')).toMatchObject({ status: 'completed', state: { built, deploy: 'done' } });
  expect(await executedIn(fork.id)).toEqual(['review', 'deploy']);
});

test('a kept router does not turn a rejection into an approval, in a retry or a second fork either', async () => {
  const fork = await forkAfterApproval([
    { id: 'review', bodyKey: 'human.gate', outputKey: 'review', extras: { quorum: 1 } },
    {
      id: 'decide',
      after: 'review',
      bodyKey: 'pipeline.condition',
      extras: { switchKey: 'review', cases: ['approved', 'rejected'] },
    },
    deploy('decide', { route: 'approved' }),
  ]);
  expect((await answer(host, fork.id, 'lee', rejected)).error).toContain('was not given again');
  const second = await host.ws.fork(fork.id);
  await host.ws.retry(fork.id);
  for (const id of [fork.id, second.id]) {
    expect(statuses(await host.idle(id))).toMatchObject({ review: 'suspended', deploy: 'pending' });
    expect((await answer(host, id, 'lee')).state.deploy).toBe('done');
  }
});

test('a rejection takes its route where nothing after the gate is kept', async () => {
  const fork = await forkAfterApproval([review(), deploy(), set('shelve', 1, { after: 'review', route: 'rejected' })]);
  expect(statuses(await answer(host, fork.id, 'lee', rejected))).toMatchObject({
    deploy: 'skipped',
    shelve: 'completed',
  });
});

test('a gate in a loop asks again, and the steps before it in its round are kept', async () => {
  const work = {
    id: 'work',
    repeat: { until: { step: 'review' } },
    steps: [set('change', 1), review({ after: 'change' })],
  };
  const fork = await forkAfterApproval([work, build('build', 'work'), deploy('build')]);
  expect(stepOf(fork, 'review').status).toBe('suspended');
  expect((await answer(host, fork.id, 'lee')).status).toBe('completed');
  expect(await executedIn(fork.id)).toEqual(['review', 'work', 'deploy']);
});

test('two gates in a row both ask again, as do the gates of items', async () => {
  const two = await forkAfterApproval(
    [review(), build(), { id: 'sign', after: 'build', ask: 'Sign?' }, deploy('sign')],
    ['review', 'sign'],
  );
  expect(statuses(await answer(host, two.id, 'lee'))).toMatchObject({ sign: 'suspended', deploy: 'pending' });
  await answer(host, two.id, 'lee', undefined, 'sign');
  expect(await executedIn(two.id)).toEqual(['review', 'sign', 'deploy']);

  const items = await forkAfterApproval([review({ each: [1, 2] }), deploy()], ['review[0]', 'review[1]']);
  expect(stepOf(items, 'review').instances.map(({ status }) => status)).toEqual(['suspended', 'suspended']);
});

test('a fork that runs nothing after the gate keeps its approval', async () => {
  const fork = await forkAfterApproval([review(), deploy(), set('lint', 1)], ['review'], 'lint');
  expect([fork.status, await executedIn(fork.id)]).toEqual(['completed', ['lint']]);
});

test('a fork cannot go on from an approval that a called template took', async () => {
  await host.save({ id: 'approval', steps: [review()] });
  await host.save({
    id: 'between',
    steps: [{ id: 'inner', bodyKey: 'flow.callPipeline', extras: { templateId: 'approval' } }],
  });
  const id = await host.start([
    { id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId: 'between' } },
    deploy('call'),
  ]);
  const child = await until(async () => (await host.ws.listRuns({ waitingFor: 'answer' })).items[0]);
  await answer(host, child.id, 'dana');
  expect((await host.ws.wait(id)).status).toBe('completed');
  await expect(host.ws.fork(id, { fromStep: 'deploy' })).rejects.toThrow('Fork from "call", to ask again');
  expect((await host.idle((await host.ws.fork(id, { fromStep: 'call' })).id)).status).toBe('suspended');
});
