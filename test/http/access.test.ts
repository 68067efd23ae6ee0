import { describe, expect, test } from 'vitest';
import { ask, pass, set, statuses, step, stepOf, until, untilAborted, useEngine } from '../support/index.ts';
import { all, eventsOf, serveApi, token } from './api.ts';
import { filled, operations, sampleBody, textOf } from './openapi.ts';

const host = useEngine();
const bearer = (secret: string, workspace = '') => ({ Authorization: `Bearer ${secret}`, 'X-Workspace': workspace });
const tokenFor = async (scope, workspace = host.ws) =>
  (await workspace.createToken({ name: `${scope}-bot`, scopes: [scope] })).token;
const gate = (fields = {}) => ({ id: 'gate', bodyKey: 'human.gate', outputKey: 'review', ...fields });

/** A record of each kind, with `mark` in it but not as its id. */
async function addRecords(ws, mark: string) {
  await ws.createToken({ name: mark, scopes: ['read'] });
  await ws.putAgent({ id: 'agent', roles: [mark], harness: { type: 'external' } });
  await ws.postMessage((await ws.createSpace({ name: mark })).id, { sender: mark, content: mark });
  await ws.proposeOrchestration({
    ...{ ticketId: (await ws.createTicket({ title: mark })).id, goal: mark, roles: [{ name: mark }] },
    ...{ subTickets: [{ key: 'a', title: mark, role: mark }], synthesis: { prompt: mark } },
  });
  const { id } = await ws.createMeeting({ title: mark });
  await ws.putSpeaker(id, 'a', { embedding: [1] });
  await ws.createVoiceProfile({ name: mark, meetingId: id, speaker: 'a' });
  await ws.setTemplateEnabled('skill_analysis', false);
  await ws.putSkill('skill', { files: [{ path: 'SKILL.md', content: mark }], origin: mark });
}

describe('every route of the OpenAPI document', () => {
  test('names a scope, or is one of the few that are open', async () => {
    const open = (await operations(await serveApi(host))).filter(({ scope }) => !scope).map(({ path }) => path);
    expect(open.filter((path) => !/^\/(healthz|webhooks\/.*)$/.test(path))).toEqual([]);
  });

  test('refuses a missing, wrong or revoked token', async () => {
    const api = await serveApi(host);
    const revoked = await host.ws.createToken({ name: 'gone', scopes: ['admin'] });
    await host.ws.revokeToken(revoked.id);
    const wrong = ['', 'Bearer', `Bearer ${token}x`, `Basic ${token}`, `Bearer ${revoked.token}`];
    for (const { method, path } of (await operations(api)).filter(({ scope }) => scope)) {
      for (const Authorization of wrong) {
        const refused = await api.call(method, filled(path, 'x'), { headers: { Authorization } });
        expect([method, path, refused.status, refused.body.code]).toEqual([method, path, 401, 'unauthorized']);
      }
    }
  });

  test.each([
    ['read', ['read']],
    ['run', ['read', 'run']],
    ['approve', ['read', 'approve']],
    ['admin', ['read', 'run', 'approve', 'admin']],
  ])('lets the scope %s in where it asks for one of %j', async (granted, allowed) => {
    const api = await serveApi(host);
    const headers = bearer(await tokenFor(granted));
    for (const { method, path, scope } of (await operations(api)).filter(({ scope }) => scope)) {
      const response = await api.request(method, filled(path, 'x'), { headers });
      await textOf(response);
      const outcome = [401, 403].includes(response.status) ? response.status : 'let in';
      expect([method, path, outcome]).toEqual([method, path, allowed.includes(scope) ? 'let in' : 403]);
      if (scope === 'read') expect([path, method]).toEqual([path, 'GET']);
    }
  });

  test("shows and changes nothing of a workspace to another workspace's admin", async () => {
    const api = await serveApi(host);
    const guarded = (await operations(api)).filter(({ scope }) => scope);
    const mark = 'ours-alone';
    const steps = [ask('gate'), { id: 'say', script: `echo ${mark}` }, { id: 'task', agentId: 'agent', prompt: mark }];
    await addRecords(host.ws, mark);
    const run = await host.runUntilIdle({ name: mark, on: ['manual', 'webhook'], steps }, { input: { mark } });

    // The admin token's list of workspaces is the one that rightly shows the other.
    const reads = guarded.filter(({ method, path }) => method === 'GET' && /^\/v1\/(?!workspaces)/.test(path));
    const idsIn = new Map([['/v1/triggers', (await host.ws.listTriggers(run.templateId)).items.map(({ id }) => id)]]);
    for (const { path } of reads.filter(({ path }) => !path.includes('{'))) {
      const ours = ((await api.get(path)).body.items ?? []).filter((item) => JSON.stringify(item).includes(mark));
      idsIn.set(
        path,
        ours.map(({ id, slug }) => id ?? slug),
      );
    }
    const idsFor = (path) => new Set([run.templateId, ...(idsIn.get(path.split('/{')[0]) ?? [])]);
    const readAll = async () => {
      const paths = new Set(reads.flatMap(({ path }) => [...idsFor(path)].map((id) => filled(path, id))));
      return Promise.all([...paths].map(async (path) => textOf(await api.request('GET', path))));
    };
    const before = await readAll();
    expect([...idsIn.values()].filter((ids) => ids.length > 0).length).toBeGreaterThan(10);
    const secret = await tokenFor('admin', host.engine.workspace(`${host.ws.name}-other`));

    for (const { method, path, ...operation } of guarded) {
      const named = await api.call(method, filled(path, run.id), { headers: bearer(secret, host.ws.name) });
      expect([method, path, named.status]).toEqual([method, path, 403]);
      for (const id of idsFor(path)) {
        const body = sampleBody(operation, id);
        const response = await api.request(method, filled(path, id), { headers: bearer(secret), body });
        expect([method, path, await textOf(response)]).toEqual([method, path, expect.not.stringContaining(mark)]);
        if (path.startsWith('/v1/runs/{')) expect([method, path, response.status]).toEqual([method, path, 404]);
      }
    }
    expect(await readAll()).toEqual(before);
  });

  test('leaves a gate shut to a token without approve', async () => {
    const api = await serveApi(host);
    const headers = bearer(await tokenFor('run'));
    for (const { method, path, ...operation } of await operations(api)) {
      if (method === 'GET') continue;
      const { id } = await host.runUntilIdle([gate({ continueOnFail: true }), pass('ship', { after: 'gate' })]);
      for (const body of [sampleBody(operation, 'gate'), { type: 'step.answered' }, { decision: 'approved' }]) {
        await (await api.request(method, filled(path, id), { headers, body })).text();
      }
      expect([path, statuses(await host.idle(id)).ship]).toEqual([path, 'pending']);
    }
  });
});

describe('a gate', () => {
  test("records its token's name, whatever the request says", async () => {
    const api = await serveApi(host);
    const { id } = await host.runUntilIdle([gate()]);
    const path = `/v1/runs/${id}/steps/gate/output`;
    const headers = { ...bearer(await tokenFor('approve')), 'X-Actor': 'boss' };
    expect((await api.post(`${path}?actor=boss`, { decision: 'approved' }, headers)).status).toBe(400);
    const { body } = await api.post(path, { decision: 'approved', actor: 'boss', answeredBy: 'boss' }, headers);
    expect(stepOf(body, 'gate').answeredBy).toBe('approve-bot');
    expect((await host.ws.history(id)).items).toContainEqual(expect.objectContaining({ actor: 'approve-bot' }));
  });

  test('takes no part of its answer from the input', async () => {
    await expect(host.start([gate()], { input: { 'review.decision': 'approved' } })).rejects.toThrow('would stand in');
    const steps = [
      set('child', { decision: 'rejected' }),
      { id: 'say', after: 'child', script: 'echo {{child.decision}} {{child.other}}', outputKey: 'said' },
    ];
    const run = await host.run(steps, { input: { 'child.decision': 'approved', 'child.other': 'kept' } });
    expect(run.state.said).toBe('rejected kept');
  });

  test('that the run would go on past is killed only by a token that may also approve', async () => {
    const api = await serveApi(host);
    const { id } = await host.runUntilIdle([gate({ continueOnFail: true })]);
    const both = await host.ws.createToken({ name: 'both', scopes: ['run', 'approve'] });
    const kill = (secret) => api.post(`/v1/runs/${id}/steps/gate/kill`, undefined, bearer(secret));
    expect((await kill(await tokenFor('run'))).status).toBe(409);
    expect((await kill(both.token)).status).toBe(200);
  });
});

describe('a token', () => {
  test('is shown once, and its name is free again once it is revoked', async () => {
    const api = await serveApi(host);
    const create = (name, scopes = ['run']) => api.post('/v1/tokens', { name, scopes });
    const { token: secret, ...created } = (await create('ci')).body;
    expect(await host.engine.verifyToken(secret)).toEqual(created);
    expect((await api.get('/v1/tokens')).body).toEqual({ items: [created], nextCursor: null });

    const refused = [await create('ci'), await create('Admin'), await create('ci '), await create('a', [])];
    expect(refused.map(({ status }) => status)).toEqual([409, 422, 422, 400]);

    const { body: revoked } = await api.call('DELETE', `/v1/tokens/${created.id}`);
    expect([revoked.revokedAt, await host.engine.verifyToken(secret)]).toEqual([expect.any(String), undefined]);
    expect(await host.ws.revokeToken(created.id)).toEqual(revoked);
    expect((await create('ci')).status).toBe(201);
  });

  test('has groups, and once it has expired is refused and gives up its name', async () => {
    const api = await serveApi(host);
    const create = (fields) => api.post('/v1/tokens', { name: 'dana', scopes: ['read'], ...fields });
    const me = ({ token }) => api.call('GET', '/v1/me', { headers: bearer(token) });
    const brief = (await create({ expires: 1 })).body;
    await until(async () => (await me(brief)).status === 401);

    const lasting = (await create({ expires: '90d', groups: ['sre', 'Site reliability', 'sre'] })).body;
    expect(Date.parse(lasting.expiresAt) - Date.parse(lasting.createdAt)).toBe(90 * 86_400_000);
    expect((await me(lasting)).body.groups).toEqual(['sre', 'Site reliability']);
    for (const fields of [
      { expires: '90' },
      { expires: 'soon' },
      { expires: 0 },
      { expires: '99999d' },
      { groups: [''] },
    ]) {
      expect((await create({ name: 'other', ...fields })).status).toBe(422);
    }
  });

  test('that is revoked ends its streams, quiet or busy, and no other', async () => {
    const api = await serveApi(host);
    const chatter = step('chat', (ctx) => {
      const timer = setInterval(() => ctx.log('more'), 50);
      return untilAborted(ctx).finally(() => clearInterval(timer));
    });
    const [quiet, busy] = [(await host.runUntilIdle([ask('gate')])).id, await host.start([chatter])];
    const doomed = await host.ws.createToken({ name: 'doomed', scopes: ['read'] });
    const open = async (path, secret) => eventsOf(await api.stream(`/v1/runs/${path}`, { headers: bearer(secret) }));
    const streams = await Promise.all(
      [quiet, `${quiet}/events`, `${busy}/logs`].map((path) => open(path, doomed.token)),
    );
    const kept = await open(quiet, await tokenFor('read'));

    await host.ws.revokeToken(doomed.id);
    await Promise.all(streams.map(all));
    await host.ws.submit(quiet, 'gate', 1);
    expect((await all(kept)).at(-1)?.data.status).toBe('completed');
  });
});
