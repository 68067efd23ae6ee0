import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { all, eventsOf } from '../http/api.ts';
import { ask, stepOf, useEngine } from '../support/index.ts';

const host = useEngine();

/** An app whose host knows its users by a cookie or by a bearer token of its own. */
function appFor(users: Record<string, object | undefined>) {
  const app = createApp(host.engine, {
    authenticate: async ({ headers }) => users[headers.get('Authorization')?.slice(7) ?? headers.get('Cookie')],
  });
  return (path: string, headers = {}, body?: string) =>
    app.request(path, { method: body ? 'POST' : 'GET', headers, body });
}

test('the host names the caller, with groups, scopes and a workspace', async () => {
  const dana = { name: 'dana', groups: ['sre'], scopes: ['approve'], workspace: host.ws.name };
  const request = appFor({ dana, plain: { name: 'lee', scopes: ['admin'] }, none: { name: 'kim', scopes: [] } });
  const status = async (...args) => (await request(...args)).status;
  expect(await (await request('/v1/me', { Cookie: 'dana' })).json()).toEqual({ ...dana, scopes: ['read', 'approve'] });
  expect(await status('/v1/me')).toBe(401);
  expect(await status('/v1/runs', { Cookie: 'none' })).toBe(403);
  expect(await status('/v1/tokens', { Cookie: 'dana' })).toBe(403);
  expect(await status('/v1/runs', { Cookie: 'plain', 'X-Workspace': host.ws.name })).toBe(403);

  const { token } = await host.ws.createToken({ name: 'ci', scopes: ['read'] });
  expect((await (await request('/v1/me', { Authorization: `Bearer ${token}` })).json()).name).toBe('ci');
});

test("another site cannot use the host's cookie, but can send a bearer token", async () => {
  const request = appFor({ dana: { name: 'dana', scopes: ['approve'], workspace: host.ws.name } });
  const { id } = await host.runUntilIdle([ask('gate')]);
  const answer = (headers) =>
    request(`/v1/runs/${id}/steps/gate/output`, { 'Sec-Fetch-Site': 'cross-site', ...headers }, '1');
  expect((await answer({ Cookie: 'dana' })).status).toBe(403);
  expect(stepOf(await (await answer({ Authorization: 'Bearer dana' })).json(), 'gate').answeredBy).toBe('dana');
});

test('a stream ends when the host no longer knows its reader', async () => {
  const users = { dana: { name: 'dana', scopes: ['read'], workspace: host.ws.name } };
  const { id } = await host.runUntilIdle([ask('gate')]);
  const events = eventsOf(await appFor(users)(`/v1/runs/${id}`, { Cookie: 'dana', Accept: 'text/event-stream' }));
  expect((await events.next()).value.data.status).toBe('suspended');
  users.dana = undefined;
  expect(await all(events)).toEqual([]);
});

test('a result of the wrong shape lets nobody in', async () => {
  for (const result of [true, { scopes: ['read'] }, { name: 'a', scopes: 'admin' }, { name: '', scopes: ['read'] }]) {
    expect((await appFor({ a: result })('/v1/me', { Cookie: 'a' })).status).toBe(500);
  }
});
