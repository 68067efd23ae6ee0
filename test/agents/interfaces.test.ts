import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { useEngine } from '../support/index.ts';
import { ask, external, shell, verdict } from './agents.ts';

const host = useEngine({ agents: [external('person', { price: 100 })] });
const bearer = (token) => ({ Authorization: `Bearer ${token}` });

async function openTasks() {
  const steps = ['a', 'b'].map((id) => ask(id, 'person', `Judge ${id}`, { outputSchema: verdict }));
  const run = await host.runUntilIdle(steps);
  const { items } = await host.ws.listTasks();
  return { run, ...Object.fromEntries(items.map((task) => [task.stepId, task])) };
}

async function connect(api, token) {
  const client = new Client({ name: 'worker', version: '1' });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${api.url}/mcp`), { requestInit: { headers: bearer(token) } }),
  );
  onTestFinished(() => client.close());
  return {
    tools: async () => (await client.listTools()).tools,
    async call(name, args) {
      const { content, isError = false } = await client.callTool({ name, arguments: args });
      return { text: content[0].text, isError };
    },
  };
}

test('agents and teams are saved, listed and deleted over HTTP', async () => {
  const api = await serveApi(host);
  const put = (path, body, headers?) => api.call('PUT', path, { body, headers });
  const { harness } = shell('x', 'cat');
  expect(await put('/v1/agents/echo', { harness })).toMatchObject({
    status: 200,
    body: { id: 'echo', roles: [], harness },
  });
  expect((await put('/v1/teams/pair', { members: ['echo', 'person'] })).status).toBe(200);
  expect((await api.get('/v1/agents?limit=1')).body).toMatchObject({ items: [{ id: 'echo' }], nextCursor: 'echo' });
  expect((await api.get('/v1/agents?cursor=echo')).body).toMatchObject({ items: [{ id: 'person' }], nextCursor: null });
  expect((await host.engine.listAgents()).items).toMatchObject([{ id: 'person' }]);

  const reader = bearer((await host.ws.createToken({ name: 'reader', scopes: ['approve', 'run'] })).token);
  expect((await api.call('GET', '/v1/agents/echo', { headers: reader })).body.harness).toEqual({ type: 'command' });
  expect((await put('/v1/agents/echo', { harness }, reader)).status).toBe(403);
  expect((await put('/v1/agents/person', { harness })).status).toBe(409);
  for (const [body, detail] of [
    [{ harness: { type: 'command', command: [] } }, 'harness.command'],
    [{ harness: { type: 'robot' } }, 'harness.type'],
    [{ harness, price: -1 }, 'price'],
    [{ harness, id: 'other' }, '"other"'],
  ]) {
    expect(await put('/v1/agents/bad', body)).toMatchObject({
      status: 422,
      body: { detail: expect.stringContaining(detail) },
    });
  }
  for (const path of ['/v1/agents/echo', '/v1/teams/pair']) {
    expect((await api.call('DELETE', path)).status).toBe(204);
    expect((await api.get(path)).status).toBe(404);
  }
  for (const path of ['/v1/agents/a%00', '/v1/tasks/a%00']) expect((await api.get(path)).status).toBe(404);
});

test('a task is claimed once, and its token reaches that task and nothing else, until it ends', async () => {
  const api = await serveApi(host);
  const { run, a, b } = await openTasks();
  expect((await api.get('/v1/tasks?status=open&agentId=person')).body.items).toHaveLength(2);
  const claims = await Promise.all([1, 2].map(() => api.post(`/v1/tasks/${a.id}/claim`)));
  expect(claims.map(({ status }) => status).sort()).toEqual([200, 409]);
  const stale = bearer(claims.find(({ status }) => status === 200).body.token);
  const own = bearer((await api.post(`/v1/tasks/${a.id}/claim`, { takeOver: true })).body.token);
  expect((await api.call('GET', `/v1/tasks/${a.id}`, { headers: stale })).status).toBe(401);
  expect((await api.call('GET', `/v1/tasks/${a.id}`, { headers: own })).body).toMatchObject({
    prompt: 'Judge a',
    schema: verdict,
  });

  const { paths } = (await api.get('/openapi.json')).body;
  for (const [path, methods] of Object.entries(paths).filter(([path]) => path.startsWith('/v1'))) {
    for (const method of Object.keys(methods)) {
      const target = path.replace(/\{\w+\}/g, path.startsWith('/v1/runs') ? run.id : b.id);
      expect([method, path, (await api.call(method.toUpperCase(), target, { headers: own })).status]).toEqual([
        method,
        path,
        403,
      ]);
    }
  }

  expect((await api.post(`/v1/tasks/${a.id}/usage`, { tokens: 20_000 }, own)).body.costCents).toBe(2);
  expect((await api.post(`/v1/tasks/${a.id}/complete`, { output: {} }, own)).status).toBe(422);
  expect((await api.post(`/v1/tasks/${a.id}/complete`, { output: { verdict: 'ship', score: 1 } }, own)).status).toBe(
    200,
  );
  expect((await api.post('/mcp', {}, own)).status).toBe(401);
  expect((await host.idle(run.id)).costCents).toBe(2);
});

test("/mcp gives a task's token its own task's tools, and a workspace's token the open tasks", async () => {
  const api = await serveApi(host);
  const { run, a, b } = await openTasks();
  const answer = { verdict: 'hold', score: 0 };
  const agent = await connect(api, (await host.ws.claimTask(a.id)).token);
  const tools = await agent.tools();
  expect(tools.find(({ name }) => name === 'submit_output').description).toContain(JSON.stringify(verdict));
  expect(tools.map(({ name }) => name)).not.toContain('delegate_task');
  expect((await agent.call('list_tasks', {})).isError).toBe(true);
  expect((await agent.call('submit_output', { taskId: b.id, output: answer })).isError).toBe(true);
  expect((await agent.call('report_usage', { costCents: -1 })).isError).toBe(true);
  expect((await agent.call('submit_output', { output: answer })).isError).toBe(false);

  const worker = await connect(api, (await host.ws.createToken({ name: 'worker', scopes: ['approve'] })).token);
  expect((await worker.tools()).find(({ name }) => name === 'submit_output').inputSchema.required).toContain('taskId');
  expect(JSON.parse((await worker.call('list_tasks', {})).text).items).toMatchObject([{ id: b.id }]);
  expect(JSON.parse((await worker.call('claim_task', { taskId: b.id })).text).claimedBy).toBe('worker');
  await worker.call('submit_output', { taskId: b.id, output: answer });
  expect((await host.ws.wait(run.id)).state).toEqual({ a: answer, b: answer });

  const { token } = await host.ws.createToken({ name: 'runner', scopes: ['run'] });
  expect((await api.post('/mcp', {}, bearer(token))).status).toBe(403);
  expect((await api.post('/mcp', {}, { Authorization: '' })).status).toBe(401);
  for (const body of ['{', 'null', '[]', '']) {
    const headers = { 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream' };
    expect((await api.post('/mcp', body, headers)).status).toBe(400);
  }
});
