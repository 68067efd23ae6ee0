import { createApp } from 'runchart';
import { expect, test, vi } from 'vitest';
import { all, eventsOf } from '../http/api.ts';
import { ask, stepOf, until, useEngine } from '../support/index.ts';
import { newKey, startProvider } from './provider.ts';

// No request goes to this address: the tests call the app itself, as a proxy that strips the prefix would.
const publicUrl = 'https://ci.example.com/pipelines';
const host = useEngine({ publicUrl });
const cookieOf = (response: Response) => response.headers.get('Set-Cookie')?.split(';')[0] ?? '';

async function setUp(options = {}) {
  const provider = await startProvider(publicUrl);
  const appWith = (others = {}) =>
    createApp(host.engine, {
      token: 't',
      auth: { oidc: { ...provider.oidc, workspace: host.ws.name, ...options, ...others } },
    });
  const app = appWith();
  const begin = (query = '') => app.request(`/auth/sign-in${query}`);
  const finish = (url: string, Cookie: string, headers = {}) =>
    app.request(url.replace(publicUrl, ''), { headers: { Cookie, ...headers } });
  async function signIn(person: string, query?: string) {
    const begun = await begin(query);
    return finish(await provider.logIn(begun.headers.get('Location'), person), cookieOf(begun));
  }
  const me = (Cookie: string, on = app) => on.request('/v1/me', { headers: { Cookie } });
  return { provider, app, appWith, begin, finish, signIn, me };
}

async function refusalOf(response: Response) {
  expect(response.headers.get('Set-Cookie')).toBe(null);
  return [response.status, (await response.json()).detail];
}

test('a person gets the scopes of their groups, and comes back to their page', async () => {
  const { signIn, me, appWith } = await setUp();
  const signedIn = await signIn('dana', `?returnTo=${encodeURIComponent('./inbox?a=b')}`);
  expect(signedIn.headers.get('Location')).toBe(`${publicUrl}/inbox?a=b`);
  expect(signedIn.headers.get('Set-Cookie')).toMatch(
    /^__Secure-runchart-session=[\w-]{43}; Max-Age=43200; Path=\/pipelines; HttpOnly; Secure; SameSite=Lax$/,
  );
  const cookie = cookieOf(signedIn);
  expect(await (await me(cookie)).json()).toEqual({
    name: 'dana@example.com',
    groups: ['sre', 'on-call'],
    scopes: ['read', 'approve'],
    workspace: host.ws.name,
  });

  expect((await (await me(cookie, appWith({ scopes: { sre: ['read'] } }))).json()).scopes).toEqual(['read']);
  expect((await me(cookie, appWith({ scopes: { dev: ['read'] } }))).status).toBe(401);
  expect((await me(cookie, appWith({ clientId: 'another' }))).status).toBe(401);
});

test("the ID token's claims are used where it has them, with the groups under any name", async () => {
  const { signIn, me, provider } = await setUp({ groupsClaim: 'roles' });
  provider.changeIdTokens({ email: 'lee@example.com', email_verified: true, roles: 'dev' });
  expect(await (await me(cookieOf(await signIn('dana')))).json()).toMatchObject({
    name: 'lee@example.com',
    groups: ['dev'],
  });
});

test('a person with no verified email, or in no listed group, is refused', async () => {
  const { signIn } = await setUp();
  for (const [person, status, reason] of [
    ['unverified', 403, 'has not verified'],
    ['unstated', 403, 'has not verified'],
    ['nameless', 403, 'no email'],
    ['guest', 403, 'is in no group'],
    ['someone-who-declines', 401, 'access_denied'],
  ]) {
    expect(await refusalOf(await signIn(person)), person).toEqual([status, expect.stringContaining(reason)]);
  }
});

test('an expired or foreign ID token is refused', async () => {
  const { signIn, provider } = await setUp();
  for (const [claims, reason, key] of [
    [{ exp: Math.floor(Date.now() / 1000) - 3600 }, '"exp"'],
    [{ aud: 'another-client' }, '"aud"'],
    [{ iss: 'https://other.example.com' }, '"iss"'],
    [{ nonce: 'of-another-sign-in' }, '"nonce"'],
    [{}, 'signature', newKey()],
  ]) {
    provider.changeIdTokens(claims, key);
    expect(await refusalOf(await signIn('dana'))).toEqual([401, expect.stringContaining(reason)]);
  }
});

test("a state that is wrong, another browser's or already used is refused", async () => {
  const { begin, finish, provider } = await setUp();
  const begun = await begin();
  const logIn = () => provider.logIn(begun.headers.get('Location'), 'dana');
  const [callback, cookie] = [await logIn(), cookieOf(begun)];
  const refused = [400, expect.stringContaining('Sign in again')];

  expect(await refusalOf(await finish(callback.replace('state=', 'state=x'), cookie))).toEqual(refused);
  expect(await refusalOf(await finish(callback, ''))).toEqual(refused);
  expect(await refusalOf(await finish(callback, cookieOf(await begin())))).toEqual(refused);
  const twice = await Promise.all([finish(callback, cookie), finish(callback, cookie)]);
  expect(twice.map(({ status }) => status).sort()).toEqual([303, 400]);
  // The provider gives a fresh code for the old state.
  expect(await refusalOf(await finish(await logIn(), cookie))).toEqual(refused);
});

test('a return address on another site, or outside the prefix, is refused', async () => {
  const { begin } = await setUp();
  for (const returnTo of [
    'https://other.example.com/pipelines/',
    '//other.example.com',
    '/\\other.example.com',
    'https://ci.example.com@other.example.com/pipelines/',
    'javascript:alert(1)',
    '../wiki',
    '/pipelines-old/',
    'http://',
  ]) {
    const response = await begin(`?${new URLSearchParams({ returnTo })}`);
    expect(await refusalOf(response), returnTo).toEqual([400, expect.stringContaining('returnTo')]);
  }
});

test('no other site can act with a session, or end it', async () => {
  const { signIn, app, me } = await setUp();
  const Cookie = cookieOf(await signIn('dana'));
  const { id } = await host.runUntilIdle([ask('gate')]);
  const post = (path, headers) => app.request(path, { method: 'POST', body: '1', headers: { Cookie, ...headers } });
  const answer = `/v1/runs/${id}/steps/gate/output`;
  for (const headers of [
    { 'Sec-Fetch-Site': 'cross-site' },
    { 'Sec-Fetch-Site': 'same-site' },
    { Origin: 'https://wiki.example.com' },
    { Origin: 'null' },
  ]) {
    for (const path of [answer, '/mcp', '/auth/sign-out']) expect((await post(path, headers)).status).toBe(403);
  }
  expect((await post(answer, { Authorization: 'Bearer wrong' })).status).toBe(401);
  expect((await me(Cookie)).status).toBe(200);
  const answered = await post(answer, { Origin: 'https://ci.example.com' });
  expect(stepOf(await answered.json(), 'gate').answeredBy).toBe('dana@example.com');
});

test('signing out ends the session and its streams, and both are in the audit log', async () => {
  const { signIn, app, me } = await setUp();
  const [Cookie, elsewhere] = [cookieOf(await signIn('dana')), cookieOf(await signIn('dana'))];
  const { id } = await host.runUntilIdle([ask('gate')]);
  const stream = await app.request(`/v1/runs/${id}`, { headers: { Cookie, Accept: 'text/event-stream' } });
  expect((await app.request('/auth/sign-out', { method: 'POST', headers: { Cookie } })).status).toBe(204);
  expect((await all(eventsOf(stream))).length).toBeLessThan(2);
  expect([(await me(Cookie)).status, (await me(elsewhere)).status]).toEqual([401, 200]);
  const { items } = await host.ws.listAudit({ actor: 'dana@example.com' });
  expect(items.map(({ operation }) => operation)).toEqual(['signOut', 'signIn', 'signIn']);
});

test('a session expires, whatever the browser does with its cookie', async () => {
  const { signIn, me } = await setUp({ sessionLifetime: '50ms' });
  const signedIn = await signIn('dana');
  expect(signedIn.status).toBe(303);
  await until(async () => (await me(cookieOf(signedIn))).status === 401);
});

test('a provider that is down, or a wrong secret, locks no token or session out', async () => {
  const { signIn, begin, me, appWith, provider } = await setUp();
  const cookie = cookieOf(await signIn('dana'));
  vi.stubEnv('TEST_CLIENT_SECRET', 'wrong');
  expect(await refusalOf(await signIn('dana'))).toEqual([401, expect.stringContaining('invalid_client')]);
  provider.stop();
  expect(await refusalOf(await begin())).toEqual([502, expect.stringContaining(provider.oidc.issuer)]);
  vi.stubEnv('TEST_CLIENT_SECRET', '');
  expect(await refusalOf(await begin())).toEqual([409, expect.stringContaining('TEST_CLIENT_SECRET')]);

  const restarted = appWith();
  expect((await me(cookie, restarted)).status).toBe(200);
  expect((await restarted.request('/v1/me', { headers: { Authorization: 'Bearer t' } })).status).toBe(200);
});

test('the addresses that the API gives out are below publicUrl', async () => {
  const app = createApp(host.engine, { token: 't' });
  const headers = { Authorization: 'Bearer t', 'X-Workspace': host.ws.name };
  const webhook = await (await app.request('/v1/github/webhook', { method: 'PUT', headers })).json();
  expect(webhook.url).toBe(`${publicUrl}/webhooks/${webhook.token}`);
  expect((await (await app.request('/openapi.json')).json()).servers).toEqual([{ url: publicUrl }]);
});

test('settings that cannot work are refused at once', async () => {
  const { appWith } = await setUp();
  expect(() => appWith({ issuer: 'http://id.example.com' })).toThrow('https://');
  expect(() => appWith({ scopes: {} })).toThrow('at least one group');
  expect(() => appWith({ scopes: { sre: ['write'] } })).toThrow('sre');
  expect(() => appWith({ clientSecret: 'x' })).toThrow('clientSecret');
  expect(() => createApp(host.engine, {})).toThrow('admin token');
  await host.restart({ publicUrl: undefined });
  expect(() => appWith()).toThrow('publicUrl');
});
