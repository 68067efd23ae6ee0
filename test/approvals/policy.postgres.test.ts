import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { fail, hang, openEngine, set, stepOf, until, untilStep, useEngine } from '../support/index.ts';
import { answer, approved, deploy, rejected, review } from './gates.ts';

const host = useEngine({ publicUrl: 'https://runchart.example.com/ci/' });
const refusal = (code: string, text = '') => ({ code, message: expect.stringContaining(text) });
const call = (templateId: string) => ({ id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId } });

async function waitingChildOf(parentPipelineRunId: string): Promise<string> {
  const find = () => host.ws.listRuns({ parentPipelineRunId, waitingFor: 'answer' });
  return until(async () => (await find()).items[0]?.id);
}

async function tokenOf(name: string, groups: string[] = []) {
  const created = await host.ws.createToken({ name, groups, scopes: ['run', 'approve'] });
  return { Authorization: `Bearer ${created.token}` };
}

describe('a template is refused', () => {
  const gate = (extras: object, fields = {}) => ({ id: 'review', bodyKey: 'human.gate', extras, ...fields });
  test.each([
    [review({ approvers: ['dana', 'dana'], quorum: 2 }), 'can never be reached'],
    [gate({ approvers: ['dana'], quorum: 2 }), 'can never be reached'],
    [review({ quorum: 2, outputSchema: { type: 'object' } }), 'can never be reached'],
    [review({ approvers: [] }), 'approvers'],
    [review({ quorum: 0 }), 'quorum'],
    [gate({ quorum: 'many' }), 'quorum'],
    [review({ approvers: ['{{owner}}'] }), 'no placeholder'],
    [review({ agentId: 'bot', notStarter: true }), 'agentId'],
    [gate({ quorum: 2 }, { agentId: 'bot' }), 'agentId'],
    [review({ extras: { approvers: ['dana'] } }), 'not inside extras'],
    [gate({}, { approvers: ['dana'] }), 'Move it under extras'],
    [{ id: 'review', run: 'true', approvers: ['dana'] }, 'does nothing without ask'],
    [review({ show: [{ artifact: 'report.html' }] }), 'no step before it has artifacts'],
    [review({ show: ['diff'] }), 'Put a step with checkout before it'],
  ])('with %j', async (step, text) => {
    await expect(host.save([step])).rejects.toMatchObject(refusal('invalid-template', text));
  });
});

test('no way in lets someone who is not an approver past the gate', async () => {
  const api = await serveApi(host);
  const [outsider, member] = [await tokenOf('sre', ['web']), await tokenOf('lee', ['sre'])];
  const block = {
    id: 'checks',
    continueOnFail: true,
    steps: [review({ approvers: ['dana', 'group:sre'] }), hang('watch')],
  };
  const templateId = await host.save([block, deploy('checks')]);
  const { id } = await host.ws.start(templateId);
  await untilStep(host.ws, id, 'review', 'suspended');
  const run = `/v1/runs/${id}`;

  for (const as of [outsider, { Authorization: `Bearer ${token}` }]) {
    for (const output of [approved, rejected]) {
      const reply = await api.post(`${run}/steps/review/output`, { ...output, actor: 'dana' }, as);
      expect([reply.status, reply.body.code]).toEqual([403, 'forbidden']);
    }
    expect((await api.post(`${run}/steps/review/output?actor=dana`, approved, as)).status).toBe(400);
    for (const step of ['review', 'checks', 'watch'])
      expect((await api.post(`${run}/steps/${step}/kill`, undefined, as)).status).toBe(403);
    for (const task of ['review', id]) {
      await api.post(`/v1/tasks/${task}/complete`, { output: approved }, as);
      const params = { name: 'submit_output', arguments: { taskId: task, output: approved } };
      const headers = { ...as, 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream' };
      const reply = await api.request('POST', '/mcp', {
        headers,
        body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params },
      });
      expect(await reply.text()).toContain('"isError":true');
    }
    const data = {
      run_id: id,
      template_id: templateId,
      step: 'review',
      step_id: 'review',
      output: approved,
      ...approved,
    };
    for (const type of ['step.answered', 'review', 'GateAnswered']) {
      await api.post(`${run}/events`, { type, data }, as);
      await api.post('/v1/events', { type, data }, as);
    }
    expect((await api.post('/v1/runs', { templateId, input: { review: approved } }, as)).status).toBe(422);
    expect((await api.post(`${run}/fork`, { state: { review: approved } }, as)).status).toBeGreaterThan(400);
    const fork = await api.post(`${run}/fork`, { fromStep: 'deploy' }, as);
    expect((await untilStep(host.ws, fork.body.id, 'review', 'suspended')).state).toEqual({});
    await api.post(`${run}/cancel`, undefined, as);
    await host.ws.wait(id);
    expect((await api.post(`${run}/retry`, undefined, as)).status).toBe(200);
    expect((await untilStep(host.ws, id, 'review', 'suspended')).state).toEqual({});
  }
  const child = await waitingChildOf(await host.start([call(templateId)]));
  expect((await api.post(`/v1/runs/${child}/steps/review/output`, approved, outsider)).status).toBe(403);
  for (const actor of [undefined, 'group:sre'])
    await expect(host.ws.submit(id, 'review', approved, { actor })).rejects.toMatchObject(refusal('forbidden'));

  expect((await api.post(`${run}/steps/review/output`, approved, member)).status).toBe(200);
  expect((await api.post(`${run}/steps/watch/kill`, undefined, outsider)).status).toBe(200);
  expect((await host.ws.wait(id)).state).toMatchObject({ review: { approvers: ['lee'] }, deploy: 'done' });
});

describe('a quorum', () => {
  test('counts two votes at two nodes as two, and two of one person as one', async () => {
    const other = (await openEngine(host.store)).workspace(host.ws.name);
    const { id } = await host.runUntilIdle([review({ quorum: 3 }), deploy()]);
    const atOnce = (...actors: string[]) =>
      Promise.allSettled(
        [host.ws, other].map((ws, index) => ws.submit(id, 'review', approved, { actor: actors[index] })),
      );
    const twice = await atOnce('dana', 'dana');
    expect(twice.map((each) => (each.status === 'rejected' ? each.reason.code : 'counted')).sort()).toEqual([
      'conflict',
      'counted',
    ]);
    expect(stepOf(await other.getRun(id), 'review').waitingFor).toMatchObject({ approval: { approvedBy: ['dana'] } });
    await atOnce('lee', 'sam');
    const { state } = await host.ws.wait(id);
    expect([state.review.approvers.toSorted(), state.deploy]).toEqual([['dana', 'lee', 'sam'], 'done']);
  });

  test('keeps its votes through a restart, and names the decision to a late answer', async () => {
    const outputSchema = { properties: { decision: { enum: ['approved', 'rejected'] } }, additionalProperties: false };
    const { id } = await host.runUntilIdle([
      { id: 'review', bodyKey: 'human.gate', outputSchema, extras: { quorum: 2 } },
    ]);
    await answer(host, id, 'dana');
    await host.restart();
    await expect(answer(host, id, 'lee', {})).rejects.toMatchObject(refusal('invalid-output'));
    await expect(answer(host, id)).rejects.toMatchObject(refusal('forbidden', 'named person'));
    expect((await answer(host, id, 'lee')).state).toEqual({
      approval_decision: { ...approved, approvers: ['dana', 'lee'] },
    });
    await expect(answer(host, id, 'sam')).rejects.toMatchObject(refusal('conflict', 'lee decided "approved"'));
  });

  test('ends at one rejection, and begins anew in each round and item', async () => {
    const { id } = await host.runUntilIdle([review({ quorum: 2, repeat: { until: { step: 'review' } } }), deploy()]);
    await answer(host, id, 'dana');
    await answer(host, id, 'lee', rejected);
    expect((await answer(host, id, 'sam')).status).toBe('suspended');
    expect((await answer(host, id, 'dana')).state).toMatchObject({
      review: { approvers: ['sam', 'dana'] },
      deploy: 'done',
    });

    const items = await host.runUntilIdle([review({ quorum: 2, each: ['eu', 'us'] })]);
    await answer(host, items.id, 'dana', approved, 'review[0]');
    const { instances } = stepOf(await answer(host, items.id, 'lee', approved, 'review[1]'), 'review');
    expect(instances.map(({ waitingFor }) => waitingFor.approval.approvedBy)).toEqual([['dana'], ['lee']]);
  });
});

describe('who started a run', () => {
  const steps = [review({ notStarter: true }), fail('deploy', { after: 'review' })];
  const expectRefused = async (id: string, ...names: string[]) => {
    await host.idle(id);
    for (const name of names) await expect(answer(host, id, name)).rejects.toMatchObject(refusal('forbidden', name));
  };

  test('is its caller over HTTP, and its steps can read that and its address', async () => {
    const api = await serveApi(host);
    const templateId = await host.save([
      { id: 'say', if: "run.startedBy == 'dana'", run: 'echo {{$run.url}}', outputKey: 'url' },
    ]);
    expect((await api.post('/v1/runs', { templateId, actor: 'lee' })).status).toBe(400);
    const { id } = (await api.post('/v1/runs', { templateId }, await tokenOf('dana'))).body;
    expect((await host.ws.wait(id)).state.url).toBe(
      `https://runchart.example.com/ci/runs/${id}?workspace=${host.ws.name}`,
    );
    expect((await host.ws.listRuns()).items).toMatchObject([{ startedBy: 'dana' }]);
  });

  test('may reject it, and may not approve it, its retry or its fork', async () => {
    const id = await host.start(steps, { actor: 'dana' });
    await expectRefused(id, 'dana');
    expect((await answer(host, id, 'dana', rejected)).status).toBe('failed');
    await host.ws.retry(id, { actor: 'lee' });
    await host.restart();
    await expectRefused(id, 'dana', 'lee');
    expect((await answer(host, id, 'sam')).error).toContain('deploy broke');
    const fork = await host.ws.fork(id, { actor: 'kim' });
    expect(fork.startedBy).toBe('kim');
    await expectRefused(fork.id, 'dana', 'lee', 'kim');
  });

  test('may not approve its children', async () => {
    const id = await host.start([call(await host.save(steps))], { actor: 'dana' });
    await expectRefused(await waitingChildOf(id), 'dana');
    await host.ws.cancel(id);
    await host.ws.retry(id, { actor: 'lee' });
    await expectRefused(await waitingChildOf(id), 'dana', 'lee');
  });

  test('is whoever published its event or replayed its delivery', async () => {
    await host.save({ on: [{ event: 'release' }], steps });
    await expectRefused((await host.ws.publish({ type: 'release' }, { actor: 'dana' })).runIds[0], 'dana');
    const [delivery] = (await host.ws.listDeliveries()).items;
    await expectRefused((await host.ws.replayDelivery(delivery.id, { actor: 'lee' })).runId, 'lee');
  });

  test('may not choose among decisions of which none is "approved"', async () => {
    const outputSchema = { properties: { decision: { enum: ['staging', 'production'] } } };
    const steps = [
      review({ notStarter: true, outputSchema }),
      set('deploy', 1, { after: 'review', route: 'production' }),
    ];
    const { id } = await host.runUntilIdle(steps, { actor: 'dana' });
    await expect(answer(host, id, 'dana', { decision: 'production' })).rejects.toMatchObject(refusal('forbidden'));
  });
});
