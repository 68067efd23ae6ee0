// That every operation which changes anything has an entry is tested in document.test.ts, which calls them all.
import { sql } from 'drizzle-orm';
import { defineOperation, definePlugin } from 'runchart/plugin';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { createClient } from '../../api/http/client.ts';
import { internalsOf } from '../../api/operations/methods.ts';
import { timeOrderedId } from '../../runtime/time-ordered-id.ts';
import { ask, pass, stepOf, until, useEngine } from '../support/index.ts';
import { all, serveApi, token } from './api.ts';

const operations = [
  defineOperation({
    name: 'unlock',
    summary: '',
    scope: 'run',
    input: z.strictObject({ door: z.string(), apiKey: z.string(), note: z.string() }),
    handler: () => {},
    http: { method: 'post', path: '/v1/doors/{door}/{apiKey}' },
  }),
  defineOperation({
    name: 'drain',
    summary: '',
    scope: 'run',
    async *handler() {
      yield 1;
    },
  }),
];
const host = useEngine({ plugins: [definePlugin({ name: 'doors', operations })] });
const entries = async (filter?) =>
  (await host.ws.listAudit(filter)).items.map(({ id, at, ...entry }) => entry).toReversed();

/** Until the test ends, the database refuses the entries that do not fit this condition. */
async function allowOnly(condition: string) {
  const { orm } = internalsOf(host.engine).database;
  await orm.execute(sql.raw(`alter table runchart.audit add constraint planted check (${condition}) not valid`));
  onTestFinished(async () => void (await orm.execute(sql.raw('alter table runchart.audit drop constraint planted'))));
}

test('entries say who did what to which run, hold none of what was sent, and outlive the run', async () => {
  const api = await serveApi(host);
  const secret = 'hunter2';
  await host.ws.putTemplate({ id: 'ship', name: secret, steps: [ask('gate')] });
  const dana = (await api.post('/v1/tokens', { name: 'dana', scopes: ['run', 'approve'], groups: ['sre'] })).body;
  const asDana = { Authorization: `Bearer ${dana.token}`, 'Idempotency-Key': secret };
  const start = () => api.post('/v1/runs', { templateId: 'ship', input: { secret } }, asDana);
  const { id } = (await start()).body;
  await start();
  await host.idle(id);
  await api.post(`/v1/runs/${id}/steps/gate/output`, { decision: 'approved', reason: secret }, asDana);
  await host.ws.wait(id);
  await api.post(`/v1/runs/${id}/steps/gate/output`, { decision: secret }, asDana);
  await api.post(`/v1/doors/front/${secret}`, { note: secret });
  await api.call('DELETE', `/v1/runs/${id}`);

  const entry = (actor, operation, target, details = {}, outcome = 'done') => ({
    actor,
    operation,
    target,
    details,
    outcome,
  });
  expect(await entries()).toEqual([
    entry(null, 'putTemplate', 'ship', { version: 1 }),
    entry('admin', 'createToken', dana.id, { name: 'dana', scopes: ['run', 'approve'], groups: ['sre'] }),
    entry('dana', 'start', id, { templateId: 'ship', version: 1, dryRun: false }),
    entry('dana', 'submit', id, { stepId: 'gate', decision: 'approved' }),
    entry('dana', 'submit', id, { stepId: 'gate', code: 'conflict' }, 'refused'),
    entry('admin', 'unlock', 'front'),
    entry('admin', 'deleteRun', id),
  ]);
  expect((await api.call('GET', '/v1/audit', { headers: asDana })).status).toBe(403);
});

test("the library records a call's actor, or else its workspace's", async () => {
  const lee = host.engine.workspace(host.ws.name, { actor: 'lee' });
  await lee.putTemplate({ id: 'ship', steps: [ask('a'), ask('b'), ask('c')] });
  const { id } = await lee.start('ship');
  await host.idle(id);
  await lee.submit(id, 'a', 1, { actor: 'kim' });
  expect(stepOf(await lee.submit(id, 'b', 1), 'b').answeredBy).toBe('lee');
  await lee.cancel(id);
  const fork = await lee.fork(id);
  await all(lee.drain());
  expect((await entries()).map(({ actor, operation }) => `${actor} ${operation}`)).toEqual([
    ...['lee putTemplate', 'lee start', 'kim submit', 'lee submit'],
    ...['lee cancel', 'lee fork', 'lee drain'],
  ]);
  expect(await entries({ operation: 'fork' })).toMatchObject([{ target: id, details: { resultId: fork.id } }]);
});

test('the list is filtered and paged', async () => {
  const { id } = await host.run([pass('a')]);
  await Promise.all([1, 2, 3].map((n) => host.ws.publish({ type: `e${n}` })));
  const first = await host.ws.listAudit({ operation: 'publish', limit: 2 });
  const second = await host.ws.listAudit({ operation: 'publish', limit: 2, cursor: first.nextCursor });
  expect([...first.items, ...second.items].map(({ details }) => details.type)).toEqual(['e3', 'e2', 'e1']);

  const [{ at }] = (await host.ws.listAudit({ target: id })).items;
  const count = async (filter) => (await entries({ target: id, ...filter })).length;
  const filters = [
    { since: at },
    { since: '1h' },
    { since: '1900-01-01' },
    { until: at },
    { until: '1h' },
    { actor: 'x' },
  ];
  expect(await Promise.all(filters.map(count))).toEqual([1, 1, 1, 0, 0, 0]);
  const remote = createClient({ url: (await serveApi(host)).url, token }, host.ws.name);
  expect((await remote.listAudit({ target: id, since: new Date(at) })).items).toHaveLength(1);
  await expect(host.ws.listAudit({ since: 'Tuesday' })).rejects.toThrow('Expected a time such as');
});

test('a change whose entry cannot be stored is not made', async () => {
  const { id, templateId } = await host.runUntilIdle([ask('gate')]);
  await allowOnly('false');
  await expect(host.ws.submit(id, 'gate', 1)).rejects.toThrow('planted');
  await expect(host.ws.start(templateId)).rejects.toThrow('planted');
  expect((await host.ws.listRuns()).items).toMatchObject([{ id, status: 'suspended' }]);
});

const waitsForGo = { id: 'wait', bodyKey: 'flow.waitForEvent', extras: { eventType: 'go' } };

test('an event has one entry, whether it is taken, kept or refused, and does not overtake an earlier call', async () => {
  const lee = host.engine.workspace(host.ws.name, { actor: 'lee' });
  const { id } = await host.runUntilIdle([waitsForGo, ask('gate', { after: 'wait' })]);
  // An entry that shares the run's commit never has this outcome.
  await allowOnly("operation <> 'send' or outcome <> 'unknown' or details like '%late%'");
  await lee.send(id.slice(-8), { type: 'other' });
  await lee.send(id, { type: 'go' });
  const [, late] = await Promise.allSettled([lee.cancel(id), lee.send(id, { type: 'late' })]);
  expect(late).toMatchObject({ reason: { code: 'conflict' } });
  await expect(lee.send(id, { type: 'later' })).rejects.toMatchObject({ code: 'conflict' });
  const entry = (details, outcome) => ({ actor: 'lee', operation: 'send', target: id, details, outcome });
  expect(await entries({ operation: 'send' })).toEqual([
    entry({ type: 'other' }, 'done'),
    entry({ type: 'go' }, 'done'),
    entry({ type: 'late', code: 'conflict' }, 'refused'),
    entry({ type: 'later', code: 'conflict' }, 'refused'),
  ]);
});

test('an event whose entry cannot be stored is not delivered, and its run goes on waiting', async () => {
  const { id } = await host.runUntilIdle([waitsForGo]);
  await allowOnly("details not like '%go%'");
  await expect(host.ws.send(id, { type: 'go' })).rejects.toThrow('planted');
  expect((await host.ws.send(id, { type: 'other' })).status).toBe('suspended');
  expect(await entries({ operation: 'send' })).toMatchObject([{ details: { type: 'other' } }]);
});

test('a change whose outcome cannot be stored succeeds, and its entry says that the outcome is unknown', async () => {
  const { id } = await host.runUntilIdle([ask('gate')]);
  await allowOnly("outcome = 'unknown'");
  expect((await host.ws.cancel(id)).status).toBe('cancelled');
  expect(await entries({ operation: 'cancel' })).toMatchObject([{ target: id, outcome: 'unknown' }]);
});

test('a task that is ended over MCP has an entry', async () => {
  const api = await serveApi(host);
  await host.ws.putAgent({ id: 'agent', roles: ['*'], harness: { type: 'external' } });
  await host.runUntilIdle([{ id: 'work', agentId: 'agent', prompt: 'Work' }]);
  const [{ id }] = (await host.ws.listTasks()).items;
  const { token } = await host.ws.claimTask(id, { actor: 'worker' });
  const body = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'submit_output', arguments: { output: 'Done' } },
  };
  const headers = {
    Authorization: `Bearer ${token}`,
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
  };
  await (await api.request('POST', '/mcp', { body, headers })).text();
  expect(await entries({ actor: 'worker' })).toMatchObject([
    { operation: 'claimTask', target: id },
    { operation: 'completeTask', target: id, outcome: 'done' },
  ]);
});

test('entries are deleted after auditRetentionDays, and not with their runs, though the clock was once far ahead', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2100-01-01') });
  timeOrderedId();
  vi.useRealTimers();
  await host.run([pass('a')]);
  await host.restart({ retentionDays: 1e-9, auditRetentionDays: 1 });
  await until(async () => (await host.ws.listRuns()).items.length === 0);
  expect(await entries()).toHaveLength(2);
  await host.restart({ auditRetentionDays: 1e-9 });
  await until(async () => (await entries()).length === 0);
});
