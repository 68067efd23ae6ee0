import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { createAppFor } from '../../api/http/app.ts';
import { hang, pass, set, statuses, step, stepOf, terminal, useEngine, waitFor } from '../support/index.ts';

const host = useEngine();
const forked = async (id, options?) => host.idle((await host.ws.fork(id, options)).id);

/** Steps that append their ids to `seen`, and note each execution in `ran`. */
function appenders() {
  const ran: string[] = [];
  const broken = new Set<string>();
  const body = ({ stepId }) => {
    ran.push(stepId);
    return broken.has(stepId) ? StepResult.failed('broken') : StepResult.ok({ mutatedState: { seen: stepId } });
  };
  const add = (id, fields = {}) => step(id, body, { outputKey: 'seen', reducer: 'append', ...fields });
  return { ran, broken, add };
}

const gated = [
  pass('build'),
  { id: 'ask', after: 'build', bodyKey: 'human.gate', outputKey: 'answer' },
  {
    id: 'decide',
    after: 'ask',
    bodyKey: 'pipeline.condition',
    extras: { switchKey: 'answer.decision', cases: ['approved', 'rejected'] },
  },
  pass('publish', { after: 'decide', route: 'approved' }),
];

async function answered(template, decision) {
  const { id } = await host.runUntilIdle(template);
  await host.ws.submit(id, 'ask', { decision });
  return host.ws.wait(id);
}

test('a fork runs the chosen step and what follows it, keeps the rest, and leaves the original alone', async () => {
  const { ran, add } = appenders();
  const first = await host.run([
    add('a'),
    add('side', { after: 'a' }),
    add('b', { after: 'a' }),
    add('c', { after: 'b' }),
  ]);
  ran.length = 0;
  const fork = await forked(first.id, { fromStep: 'b' });
  expect([fork.status, ran, fork.state]).toEqual(['completed', ['b', 'c'], { seen: ['a', 'side', 'b', 'c'] }]);
  expect(stepOf(fork, 'a')).toEqual(stepOf(first, 'a'));
  expect(await host.ws.getRun(first.id)).toEqual(first);
  expect((await forked(first.id, { fromStep: 'trigger' })).state).toEqual(first.state);
});

test('a fork is retried and forked from further up after its original is deleted, and nothing counts twice', async () => {
  const { broken, add } = appenders();
  const first = await host.run([
    add('a'),
    add('off', { extras: { runWhen: { key: 'never', in: [1], skippedOutput: 'stand-in' } }, after: 'a' }),
    add('soft', { continueOnFail: true, after: 'a' }),
    add('b', { kind: 'join', after: ['off', 'soft'] }),
    add('c', { after: 'b' }),
  ]);
  broken.add('soft').add('c');
  const failed = await forked(first.id, { fromStep: 'soft' });
  await host.ws.deleteRun(first.id);
  const again = await forked(failed.id, { fromStep: 'c' });
  await host.ws.deleteRun(failed.id);
  broken.clear();
  await host.restart();

  await host.ws.retry(again.id);
  const expected = { seen: ['a', 'stand-in', 'b', 'c'], _stepErrors: { soft: 'broken' } };
  expect((await host.ws.wait(again.id)).state).toEqual(expected);
  expect((await forked(again.id, { fromStep: 'b' })).state).toEqual(expected);
  expect((await forked(again.id, { fromStep: 'a' })).state).toEqual(first.state);
});

test('changed state lasts through further forks, unless it stood for a step that runs again', async () => {
  const sum = (id, value, after?) => set(id, value, { outputKey: 'total', reducer: 'sum', after });
  const first = await host.run([sum('a', 1), sum('b', 10, 'a'), sum('c', 100, 'b')]);
  const state = JSON.parse('{"total": 5, "__proto__": "kept"}');
  const changed = await forked(first.id, { fromStep: 'c', state });
  expect(changed.state.total).toBe(105);
  expect((await forked(changed.id, { fromStep: 'c' })).state.total).toBe(105);
  expect(JSON.stringify((await forked(changed.id, { fromStep: 'b' })).state)).toBe('{"total":111,"__proto__":"kept"}');
});

test('a fork has its own idempotency keys, its own costs and a copy of the folder', async () => {
  const first = await host.run([
    step('make', ({ runDir, addCost }) => {
      addCost({ cents: 7 });
      writeFileSync(join(runDir(), 'made'), 'built');
      return StepResult.ok();
    }),
    step(
      'use',
      ({ runDir, idempotencyKey: key }) =>
        StepResult.ok({ mutatedState: { key, found: readFileSync(join(runDir(), 'made'), 'utf8') } }),
      { after: 'make' },
    ),
  ]);
  const fork = await forked(first.id, { fromStep: 'use' });
  expect([fork.state.found, fork.costCents]).toEqual(['built', 0]);
  expect(fork.state.key).not.toBe(first.state.key);
});

test('state may replace an answer that was given, and never one that is still to be asked', async () => {
  const first = await answered(gated, 'rejected');
  const state = { answer: { decision: 'approved' } };
  for (const forged of [state, { 'answer.decision': 'approved' }]) {
    const refusal = { code: 'invalid-input', message: expect.stringContaining('stand in for the answer') };
    await expect(host.ws.fork(first.id, { fromStep: 'build', state: forged })).rejects.toMatchObject(refusal);
    await expect(host.ws.start(first.templateId, { input: forged })).rejects.toMatchObject(refusal);
  }
  const overruled = await forked(first.id, { fromStep: 'decide', state: { 'answer.decision': 'approved' } });
  expect(statuses(overruled).publish).toBe('completed');
  const askedAgain = await forked(overruled.id, { fromStep: 'ask' });
  expect([statuses(askedAgain).ask, askedAgain.state]).toEqual(['suspended', {}]);
});

test('a fork stays on its version, and with `latest` keeps only what stands as it did', async () => {
  const { ran, add } = appenders();
  const [a, b, c, side] = [add('a'), add('b'), add('c', { after: 'b' }), add('side')];
  const first = await host.run({ id: 'ship', steps: [a, { ...b, after: 'a' }, c, side] });
  const gate = { id: 'ask', after: 'a', bodyKey: 'human.gate' };
  await host.save({ id: 'ship', steps: [{ ...side, label: 'Aside', x: 3 }, a, gate, { ...b, after: 'ask' }, c] });
  expect(await forked(first.id, { fromStep: 'c' })).toMatchObject({ status: 'completed', templateVersion: 1 });

  ran.length = 0;
  const fork = await forked(first.id, { fromStep: 'c', latest: true });
  expect([fork.templateVersion, fork.state, ran]).toEqual([2, { seen: ['a', 'side'] }, []]);
  expect(statuses(fork)).toMatchObject({ side: 'completed', ask: 'suspended', b: 'pending', c: 'pending' });
});

test('what ended the original ends the fork too, so no step gets past it', async () => {
  const { ran, add } = appenders();
  const stop = terminal('stop', { after: 'decide', route: 'rejected' });
  const rejected = await answered([...gated, stop, add('announce', { kind: 'join', after: ['publish'] })], 'rejected');
  const stopped = await host.run([step('guard', () => StepResult.terminal()), add('deploy', { after: 'guard' })]);
  expect((await forked(rejected.id, { fromStep: 'announce' })).status).toBe('completed');
  expect((await forked(stopped.id, { fromStep: 'deploy' })).status).toBe('completed');
  expect(ran).toEqual([]);
});

test('a fork respects maxParallelRuns and dedupKey', async () => {
  const steps = [set('a', 1), waitFor('go', { after: 'a' })];
  const first = await host.runUntilIdle({ maxParallelRuns: 1, steps });
  const queued = await host.ws.fork(first.id);
  expect(queued).toMatchObject({ status: 'queued', state: { a: 1 } });
  await host.ws.cancel(first.id);
  expect((await host.idle(queued.id)).status).toBe('suspended');

  const keyed = await host.runUntilIdle(steps, { dedupKey: 'k', idempotencyKey: 'once' });
  await expect(host.ws.fork(keyed.id)).rejects.toMatchObject({ code: 'conflict' });
  await host.ws.cancel(keyed.id);
  const both = await Promise.allSettled([host.ws.fork(keyed.id), host.ws.fork(keyed.id)]);
  const made = both.flatMap((each) => (each.status === 'fulfilled' ? each.value.id : []));
  expect([(await host.ws.start(keyed.templateId, { dedupKey: 'k' })).id]).toEqual(made);
});

test('a wrong fork is refused by name', async () => {
  const { id, templateId } = await host.run([pass('build')]);
  await expect(host.ws.fork(id, { fromStep: 'biuld' })).rejects.toThrow(/no step "biuld".*"build"/);
  await expect(host.ws.fork(id, { from: 'build' })).rejects.toThrow(/"from"/);
  await expect(host.ws.fork(id, { state: [] })).rejects.toMatchObject({ code: 'invalid-input' });
  await expect(host.ws.fork('nothing')).rejects.toMatchObject({ code: 'not-found' });
  await host.ws.setTemplateEnabled(templateId, false);
  await expect(host.ws.fork(id)).rejects.toMatchObject({ code: 'template-disabled' });
  const paying = await host.start([hang('pay', { extras: { idempotent: false } })]);
  await expect(host.ws.fork(paying)).rejects.toMatchObject({ code: 'conflict' });
});

test('over HTTP, changing the state needs the scope admin', async () => {
  const { id } = await host.run([set('a', 1)]);
  const app = createAppFor(host.engine, async (token) => ({ name: 'test', scopes: token.split(',') }));
  const post = (scopes, body) =>
    app.request(`/v1/runs/${id}/fork`, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { Authorization: `Bearer ${scopes}`, 'X-Workspace': host.ws.name },
    });
  expect((await post('run')).status).toBe(201);
  expect((await post('run', { fromStep: 'a' })).status).toBe(201);
  expect((await post('run', { state: { a: 2 } })).status).toBe(403);
  expect(await (await post('run,admin', { state: { a: 2 } })).json()).toMatchObject({ state: { a: 2 } });
});
