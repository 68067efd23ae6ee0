import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { ask, hang, pass, step, stepOf, untilStep, useEngine, waitFor } from '../support/index.ts';
import { serveApi } from './api.ts';

const host = useEngine();

test('a start gives 201, and 200 with the same run for a key that was seen', async () => {
  const api = await serveApi(host);
  const templateId = await host.save([waitFor('go')]);
  for (const [fields, headers] of [[{ dedupKey: 'k' }], [{}, { 'Idempotency-Key': 'k' }]]) {
    const first = await api.post('/v1/runs', { templateId, ...fields }, headers);
    const second = await api.post('/v1/runs', { templateId, ...fields }, headers);
    expect([first.status, second.status, second.body.id]).toEqual([201, 200, first.body.id]);
    expect(first.body).not.toHaveProperty('duplicate');
    expect(new URL(first.headers.get('Location'), `${api.url}/v1/runs`).pathname).toBe(`/v1/runs/${first.body.id}`);
  }
});

test('input arrives exactly, also when curl calls it a form', async () => {
  const api = await serveApi(host);
  const input = String.raw`{"id":9007199254740993,"__proto__":{"a":1},"text":"a+b&c=%20\u0000\ud800"}`;
  const { body } = await api.post('/v1/runs', `{"templateId":"${await host.save([pass('a')])}","input":${input}}`, {
    'Content-Type': 'application/x-www-form-urlencoded',
  });
  const run = await api.get(`/v1/runs/${body.id}`);
  expect(run.body.input).toEqual(JSON.parse(input.replace('9007199254740993', '"$&"')));
  expect(Object.keys(run.body.input)).toContain('__proto__');
});

test('a missing input is refused by name', async () => {
  const templateId = await host.save({ inputs: [{ key: 'pr', required: true }], steps: [pass('a')] });
  expect(await (await serveApi(host)).post('/v1/runs', { templateId })).toMatchObject({
    status: 422,
    body: { code: 'invalid-input', detail: expect.stringContaining('pr') },
  });
});

test('runs are listed newest first, by page and by filter, and only in their workspace', async () => {
  const api = await serveApi(host);
  const done = await host.run([pass('a')]);
  const waiting = await host.runUntilIdle([ask('gate')]);
  const ids = async (query) => (await api.get(`/v1/runs?${query}`)).body.items.map((run) => run.id);

  expect(await ids('templateId=&status=&waitingFor=&limit=&cursor=')).toEqual([waiting.id, done.id]);
  expect(await ids('status=completed')).toEqual([done.id]);
  expect(await ids('waitingFor=answer')).toEqual([waiting.id]);
  const { body: page } = await api.get('/v1/runs?limit=1');
  expect(page.items[0]).not.toHaveProperty('state');
  expect(await ids(`cursor=${encodeURIComponent(page.nextCursor)}`)).toEqual([done.id]);
  expect((await api.call('GET', `/v1/runs/${done.id}`, { headers: { 'X-Workspace': 'other' } })).status).toBe(404);
});

test('events reach one run or all that wait, and not one that has ended', async () => {
  const api = await serveApi(host);
  const one = await host.runUntilIdle([waitFor('go')]);
  const other = await host.runUntilIdle([waitFor('go')]);
  expect((await api.post(`/v1/runs/${one.id}/events`, { type: 'go', data: 1 })).status).toBe(202);
  expect((await host.ws.wait(one.id)).state).toEqual({ go: 1 });
  expect((await api.post(`/v1/runs/${one.id}/events`, { type: 'go' })).status).toBe(409);
  expect(await api.post('/v1/events', { type: 'go', data: 2 })).toMatchObject({ status: 202, body: { runIds: [] } });
  expect((await host.ws.wait(other.id)).state).toEqual({ go: 2 });
});

test('a gate refuses a wrong answer, takes the first right one and records who gave it', async () => {
  const api = await serveApi(host);
  const { id } = await host.runUntilIdle([{ id: 'gate', bodyKey: 'human.gate' }]);
  const path = `/v1/runs/${id}/steps/gate/output`;
  expect((await api.get(path)).status).toBe(404);
  expect((await api.post(path)).status).toBe(400);
  expect(await api.post(path, { decision: 'maybe' })).toMatchObject({ status: 422, body: { code: 'invalid-output' } });
  expect((await api.post(path, { decision: 'approved' })).status).toBe(200);
  expect((await api.post(path, { decision: 'rejected' })).status).toBe(409);
  const run = await host.ws.wait(id);
  expect([run.state.approval_decision, stepOf(run, 'gate').answeredBy]).toEqual([{ decision: 'approved' }, 'admin']);
});

test('a step id in a path is any text', async () => {
  const api = await serveApi(host);
  const inPath = ['a/b', 'a%2Fb', '100%', 'a b+c?d#e', 'x$terminal', 'ünï😀', 'line\nbreak', 'constructor'];
  const inQuery = ['.', '..'];
  const stepIds = [...inPath, ...inQuery];
  const { id } = await host.runUntilIdle(stepIds.map((stepId, index) => ask(stepId, { outputKey: `k${index}` })));
  for (const stepId of stepIds) {
    const path = inPath.includes(stepId) ? `${encodeURIComponent(stepId)}/output` : `-/output?stepId=${stepId}`;
    expect((await api.post(`/v1/runs/${id}/steps/${path}`, JSON.stringify(stepId))).status, stepId).toBe(200);
  }
  expect((await host.ws.wait(id)).state).toEqual(Object.fromEntries(stepIds.map((stepId, i) => [`k${i}`, stepId])));
});

test('kill, retry, cancel and delete each need the right status', async () => {
  const api = await serveApi(host);
  const id = await host.start([hang('slow')]);
  const path = `/v1/runs/${id}`;
  await untilStep(host.ws, id, 'slow', 'running');
  expect((await api.post(`${path}/retry`)).status).toBe(409);
  expect((await api.call('DELETE', path)).status).toBe(409);
  expect((await api.post(`${path}/resume`)).body.status).toBe('running');
  expect((await api.post(`${path}/steps/slow/kill`)).status).toBe(200);
  expect((await host.ws.wait(id)).status).toBe('failed');
  expect((await api.post(`${path}/cancel`)).status).toBe(409);
  expect((await api.post(`${path}/retry`, {})).status).toBe(200);
  expect((await api.post(`${path}/cancel`)).body.status).toBe('cancelled');
  expect((await api.call('DELETE', path)).status).toBe(204);
  expect((await api.get(path)).status).toBe(404);
});

test('a task is completed with an output or an error', async () => {
  const api = await serveApi(host);
  const waitsOn = (task) => [step('work', () => StepResult.suspendUntilTasksComplete([task]), { outputKey: 'result' })];
  const good = await host.runUntilIdle(waitsOn('jobs/1'));
  const bad = await host.runUntilIdle(waitsOn('jobs/2'));
  expect((await api.post('/v1/tasks/jobs%2F1/complete', {})).status).toBe(400);
  expect((await api.post('/v1/tasks/jobs%2F1/complete', { output: [1] })).status).toBe(200);
  expect((await api.post('/v1/tasks/jobs%2F2/complete', { error: 'no luck' })).status).toBe(200);
  expect((await host.ws.wait(good.id)).state).toEqual({ result: [1] });
  expect((await host.ws.wait(bad.id)).error).toContain('no luck');
});
