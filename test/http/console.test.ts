import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { ask, pass, set, useEngine } from '../support/index.ts';
import { serveApi, token } from './api.ts';

const host = useEngine();
const yaml = '# Says hello.\nid: greet\nsteps:\n  - { id: hello, script: echo hello }\n';

test("a template's source keeps its comments for as long as it means the same", async () => {
  const api = await serveApi(host);
  const source = async (id = 'greet') => (await api.get(`/v1/templates/${id}/source`)).body.text;
  await api.post('/v1/templates', yaml);
  await api.post('/v1/templates', (await api.get('/v1/templates/greet')).body);
  expect(await source()).toBe(yaml);

  const reworded = yaml.replace('Says hello', 'Greets');
  expect((await api.post('/v1/templates', reworded)).body.version).toBe(1);
  expect(await source()).toBe(reworded);

  await api.post('/v1/templates', { id: 'greet', steps: [pass('other')] });
  expect(await source()).toContain('- id: other');
  expect((await api.post('/v1/templates', await source())).body.version).toBe(2);

  expect(await source('pr_digest')).toBe(readFileSync('bodies/github/templates/pr_digest.yaml', 'utf8'));
  expect((await api.get('/v1/templates/nothing/source')).status).toBe(404);
});

test('a built-in template is listed as one until it is edited', async () => {
  const api = await serveApi(host);
  const ids = async (builtIn) => (await api.get(`/v1/templates?builtIn=${builtIn}`)).body.items.map(({ id }) => id);
  await api.post('/v1/templates', yaml);
  await host.ws.setTemplateEnabled('pr_digest', true);
  expect(await ids(false)).toEqual(['greet']);
  expect(await ids(true)).toContain('pr_digest');

  await host.save({ id: 'pr_digest', steps: [pass('mine')] });
  expect(await ids(false)).toEqual(['greet', 'pr_digest']);
  expect(await ids(true)).not.toContain('pr_digest');
});

test('check gives the full form of a valid template when asked', async () => {
  const api = await serveApi(host);
  const nameless = yaml.replace('id: greet\n', '');
  expect((await api.post('/v1/check?id=hi&expand=true', nameless)).body).toMatchObject({
    ok: true,
    template: { id: 'hi', steps: [{ id: 'trigger' }, { id: 'hello' }] },
  });
  expect((await api.post('/v1/check?expand=true', nameless)).body).toEqual({ ok: false, issues: [expect.anything()] });
});

test('a run is given as it was at each entry of its history, and with its template once that is deleted', async () => {
  const api = await serveApi(host);
  const waiting = await host.runUntilIdle([set('a', 1), ask('gate', { after: 'a' })]);
  const seq = (await host.ws.history(waiting.id)).items.length;
  await host.ws.submit(waiting.id, 'gate', 'yes');
  const ended = await host.ws.wait(waiting.id);
  await host.ws.deleteTemplate(ended.templateId);

  const at = async (seq) => (await api.get(`/v1/runs/${ended.id}?at=${seq}`)).body;
  expect((await at(1)).state).toEqual({});
  expect(await at(seq)).toEqual(waiting);
  expect(await at(1000)).toEqual(ended);
  expect((await api.get(`/v1/runs/${ended.id}/template`)).body.steps.map(({ id }) => id)).toEqual([
    'trigger',
    'a',
    'gate',
  ]);
});

test('a token learns its own name, scopes and workspace, and of no other workspace', async () => {
  const api = await serveApi(host);
  await host.engine.workspace('elsewhere').putTemplate(yaml);
  const made = await host.ws.createToken({ name: 'dana', scopes: ['approve'] });
  const asDana = async (path) =>
    (await api.call('GET', path, { headers: { Authorization: `Bearer ${made.token}` } })).body;

  expect(await asDana('/v1/me')).toEqual({
    name: 'dana',
    groups: [],
    scopes: ['read', 'approve'],
    workspace: host.ws.name,
  });
  expect((await asDana('/v1/workspaces')).items).toEqual([{ name: host.ws.name }]);
  expect((await api.get('/v1/me')).body.workspace).toBe(null);
  expect((await api.get('/v1/workspaces')).body.items).toContainEqual({ name: 'elsewhere' });
});

test.each([
  ['/', ['/', '/inbox', '/runs/a%2Fb', '/runs/a/', '/templates/a/edit']],
  ['/tools/pipelines', ['/tools/pipelines', '/tools/pipelines/', '/tools/pipelines/templates/a%20b/run']],
])('every page of a console at %s finds its files, under a strict policy', async (prefix, paths) => {
  const service = new Hono().route(prefix, createApp(host.engine, { token }));
  const root = prefix.replace(/\/?$/, '/');
  service.get(`${root}own`, (c) => c.text('own'));
  for (const path of paths) {
    const page = await service.request(path);
    expect(page.headers.get('Content-Security-Policy')).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
    const html = await page.text();
    const base = new URL(html.match(/<base href="(.*?)"/)[1], `http://localhost${path}`);
    expect(base.pathname).toBe(root);
    const script = await service.request(new URL(html.match(/<script.*? src="(.*?)"/)[1], base));
    expect(script.headers.get('Content-Type')).toMatch(/^text\/javascript/);
  }
  expect(await (await service.request(`${root}own`)).text()).toBe('own');
  expect((await service.request(`${root}assets/..%2Findex.html`)).status).toBe(404);
});
