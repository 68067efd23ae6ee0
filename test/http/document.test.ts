import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished, test } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import { wav } from '../records/audio.ts';
import { freshRepo, space } from '../spaces/repositories.ts';
import { ask, freshFolder, useEngine } from '../support/index.ts';
import { sign } from '../triggers/sender.ts';
import { findTemporal, startTemporal } from '../workers/programs.ts';
import { serveApi } from './api.ts';
import { operations } from './openapi.ts';

const host = useEngine();

test('every route succeeds with a response that fits the OpenAPI document, and every change is in the audit log', async () => {
  const temporal = findTemporal() && (await startTemporal(freshFolder()));
  if (temporal) {
    onTestFinished(async () => void (await temporal.kill()));
    await host.restart({ temporal: { address: temporal.address } });
  }
  const api = await serveApi(host);
  const routes = (await operations(api)).filter(({ path }) => temporal || path !== '/v1/workers');
  const untried = new Set(routes.map(({ method, path }) => `${method} ${path}`));
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  ajv.addSchema({ components: routes[0].components }, 'document');

  /** Calls the route that the URL fits, and checks the response against that route's entry. */
  async function call(method: string, url: string, body?: unknown, headers?: Record<string, string>) {
    const route = routes.find(
      (each) => each.method === method && new RegExp(`^${each.path.replace(/\{\w+\}/g, '[^/]+')}$`).test(url),
    );
    const response = await api.request(method, url, { body, headers });
    const text = await response.text();
    expect(response.ok, `${method} ${url}: ${text}`).toBe(true);
    expect(Object.keys(route.responses), url).toContain(String(response.status));
    untried.delete(`${method} ${route.path}`);
    const { content } = route.responses[response.status];
    if (!content) return undefined;
    const type = response.headers.get('Content-Type').split(';')[0];
    expect(Object.keys(content), url).toContain(type);
    if (type !== 'application/json') return undefined;
    const value = JSON.parse(text);
    ajv.validate(JSON.parse(JSON.stringify(content[type].schema).replaceAll('"#/', '"document#/')), value);
    expect([method, url, ajv.errors]).toEqual([method, url, null]);
    return value;
  }
  const [get, post, put, patch] = ['GET', 'POST', 'PUT', 'PATCH'].map(
    (method) => (path: string, body?: unknown) => call(method, `/v1/${path}`, body),
  );
  /** The paths of the records that were made. Each is read, and at the end deleted, newest first. */
  const records: string[] = [];
  const create = async (list: string, body: unknown) => {
    records.push(`${list}/${(await post(list, body)).id}`);
    return records.at(-1);
  };
  const save = async (path: string, body: unknown) => {
    await put(path, body);
    records.push(path);
  };

  await save('agents/agent', { roles: ['*'], harness: { type: 'external' } });
  await save('teams/team', { members: ['agent'] });
  await save('repos/app', { path: freshRepo() });
  await save('github/webhook', {});
  await save('skills/skill', { files: [{ path: 'SKILL.md', content: 'Be brief' }], origin: 'test' });
  const token = await post('tokens', { name: 'reader', scopes: ['read'] });

  const steps = [
    space([]),
    { id: 'say', script: 'echo hi | tee said', artifacts: ['said'] },
    { id: 'task', after: ['space', 'say'], agentId: 'agent', prompt: 'Review' },
    ask('gate'),
    ask('doomed'),
  ];
  await post('check', { id: 'all', steps });
  await post('templates', { id: 'all', steps });
  await save('templates/hook', { on: ['webhook'], steps: [steps[1]] });
  await patch('templates/hook', { isEnabled: true });
  for (const part of ['source', 'machine']) await get(`templates/hook/${part}`);
  const [trigger] = (await get('templates/hook/triggers')).items;
  await patch(`triggers/${trigger.id}`, { enabled: true });
  const signed = { 'X-Hub-Signature-256': sign('{}', trigger.token), 'Content-Type': 'application/json' };
  const { deliveryId } = await call('POST', `/webhooks/${trigger.token}`, '{}', signed);
  await get(`deliveries/${deliveryId}`);
  await post(`deliveries/${deliveryId}/replay`);

  const { id } = await post('runs', { templateId: 'all' });
  const { state } = await host.idle(id);
  const task = `tasks/${(await get('tasks')).items[0].id}`;
  const claimed = await post(`${task}/claim`);
  const finding = { type: 'bug', content: 'Off by one', priority: 'p1', confidence: 1 };
  await call(
    'POST',
    '/mcp',
    { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'add_review_node', arguments: finding } },
    {
      Authorization: `Bearer ${claimed.token}`,
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
    },
  );
  const findings = `spaces/${state.pipeline_space_id}/findings`;
  await patch(`${findings}/${(await get(findings)).items[0].id}`, { status: 'resolved' });
  await post(`${task}/usage`, { tokens: 1 });
  await post(`${task}/complete`, { output: 'Done' });
  await get(task);
  await post('events', { type: 'go' });
  await post(`runs/${id}/events`, { type: 'go' });
  await post(`runs/${id}/resume`);
  await post(`runs/${id}/steps/gate/output`, 1);
  await post(`runs/${id}/steps/doomed/kill`);
  await host.ws.wait(id);
  await post(`runs/${id}/retry`);
  await post('runs/cancel', { ids: [id] });
  await post('runs/retry', { ids: [id] });
  await post(`runs/${id}/cancel`);
  await save('templates/yearly', { on: [{ schedule: '@yearly' }], steps: [steps[1]] });
  await post('templates/yearly/backfill', { from: '2020-01-01', to: '2020-06-01' });
  for (const part of ['fork', 'logs/text', 'attempts', 'items', 'key-wait']) await get(`runs/${id}/${part}`);
  await host.ws.cancel((await post(`runs/${id}/fork`)).id);
  for (const part of ['events', 'logs', 'template', 'transitions']) await get(`runs/${id}/${part}`);
  await get(`runs/${id}/artifacts/${(await get(`runs/${id}/artifacts`)).items[0].id}`);
  records.push(`runs/${id}`);

  const room = await create('spaces', { name: 'Room' });
  await post(`${room}/messages`, { content: 'Hello' });
  for (const part of ['messages', 'conversations']) await get(`${room}/${part}`);

  const ticket = await create('tickets', { title: 'Ship' });
  await patch(ticket, { title: 'Ship it' });
  const orchestration = await create('orchestrations', {
    ticketId: ticket.split('/')[1],
    goal: 'Ship',
    roles: [{ name: 'dev' }],
    subTickets: [{ key: 'a', title: 'Build', role: 'dev' }],
    synthesis: { prompt: 'Sum up' },
  });
  await post(`${orchestration}/approve`, {});
  await post(`${orchestration}/cancel`);

  const meeting = await create('meetings', { title: 'Standup' });
  await patch(meeting, { title: 'Retro' });
  await post(`${meeting}/segments`, { segments: [{ channel: 'me', startMs: 0, endMs: 1, text: 'Hi' }] });
  await put(`${meeting}/audio/me`, wav({ seconds: 0.1, level: () => 0 }));
  await put(`${meeting}/speakers/a`, { embedding: [1] });
  for (const part of ['transcript', 'audio/me']) await get(`${meeting}/${part}`);
  const profile = await post('voice-profiles', { name: 'Ada', meetingId: meeting.split('/')[1], speaker: 'a' });
  for (const list of ['action-items', 'decisions']) {
    const item = `${meeting}/${list}/${(await post(`${meeting}/${list}`, { text: 'Do it' })).id}`;
    await patch(item, { text: 'Do it now' });
    await call('DELETE', `/v1/${item}`);
  }
  await post(`${meeting}/stop`);

  for (const { method, path } of routes) if (method === 'GET' && !path.includes('{')) await call('GET', path);
  for (const path of records) await get(path);
  for (const path of [`tokens/${token.id}`, `voice-profiles/${profile.id}`, ...records.toReversed()]) {
    await call('DELETE', `/v1/${path}`);
  }
  expect([...untried], 'Call these routes in this test').toEqual([]);

  // A backup has no route, and only the embedded database can make one.
  await host.engine.backup(join(freshFolder(), 'backup.tar.gz')).catch(() => {});
  const { items } = await host.ws.listAudit({ limit: 1000 });
  const recorded = [...items.filter(({ outcome }) => outcome === 'done'), ...(await host.engine.listAudit()).items];
  const changing = internalsOf(host.engine).operations.filter(({ mutates }) => mutates);
  expect(new Set(recorded.map(({ operation }) => operation))).toEqual(new Set(changing.map(({ name }) => name)));
  // The library's `cancel`, the webhook and the starts by triggers are all that came with no token.
  const nameless = items.filter(({ actor, details }) => actor === null && !details.deliveryId);
  expect(nameless.map(({ operation }) => operation)).toEqual(['cancel', 'receiveWebhook']);
  for (const secret of [token.token, claimed.token, trigger.token]) expect(JSON.stringify(items)).not.toContain(secret);
}, 120_000);
