import { expect, test } from 'vitest';
import { pass, useEngine } from '../support/index.ts';
import { serveApi } from './api.ts';

const host = useEngine();
const yaml = 'id: greet\nsteps:\n  - id: hello\n    script: |\n      echo hello\n';

test('a template is saved, read, listed, versioned and deleted', async () => {
  const api = await serveApi(host);
  const saved = await api.call('PUT', '/v1/templates/greet', { body: yaml });
  expect(saved).toMatchObject({ status: 200, body: { id: 'greet', version: 1, isEnabled: true, warnings: [] } });
  expect(saved.body.steps.map((step) => step.id)).toEqual(['trigger', 'hello']);

  const changed = await api.post('/v1/templates', { id: 'greet', steps: [pass('other')] });
  expect(changed.body.version).toBe(2);
  expect((await api.get('/v1/templates/greet?version=1')).body.steps).toEqual(saved.body.steps);
  expect((await api.get('/v1/templates')).body).toEqual({
    items: expect.arrayContaining([expect.objectContaining({ id: 'greet', version: 2 })]),
    nextCursor: null,
  });
  expect((await api.get('/v1/templates/greet/machine')).body).toEqual(await host.ws.getMachine('greet'));

  expect((await api.call('DELETE', '/v1/templates/greet')).status).toBe(204);
  expect(await api.get('/v1/templates/greet')).toMatchObject({ status: 404, body: { code: 'not-found' } });
});

test('a check previews a save, which can be bound to a version and can leave the switch alone', async () => {
  const api = await serveApi(host);
  const put = (query, body) => api.call('PUT', `/v1/templates/greet?${query}`, { body });
  const preview = async (body) => (await api.post('/v1/check?preview=true', body)).body.preview;
  const off = `isEnabled: false\n${yaml}`;
  expect(await preview(off)).toEqual({ storedVersion: 0, effects: [] });
  expect((await put('ifVersion=1', off)).body.code).toBe('conflict');
  expect((await put('ifVersion=0', `on: [webhook]\n${off}`)).body).toMatchObject({ version: 1, isEnabled: false });
  expect((await put('ifVersion=0', off)).body.code).toBe('conflict');
  expect((await preview(yaml)).effects.map(({ code }) => code)).toEqual(['webhook-removed', 'turns-on']);

  await host.ws.setTemplateEnabled('greet', true);
  expect((await put('ifVersion=1&keepSwitch=true', off)).body).toMatchObject({ version: 2, isEnabled: true });
  expect((await put('', off)).body.isEnabled).toBe(false);
  await host.ws.deleteTemplate('greet');
  expect((await put('ifVersion=2', off)).body.code).toBe('conflict');
  expect((await api.get('/v1/templates/greet')).status).toBe(404);
});

test('what GET gives, and a file with a byte-order mark and CRLF, save as the same version', async () => {
  const api = await serveApi(host);
  await api.call('PUT', '/v1/templates/greet', { body: yaml });
  const windows = new TextEncoder().encode(`\ufeff${yaml.replaceAll('\n', '\r\n')}`);
  for (const body of [windows, (await api.get('/v1/templates/greet')).body]) {
    expect(await api.call('PUT', '/v1/templates/greet', { body })).toMatchObject({ body: { version: 1 } });
  }
});

test('an invalid template is refused with the line of each issue, in YAML and in JSON', async () => {
  const api = await serveApi(host);
  const { items: before } = await host.ws.listTemplates();
  const texts = [
    'steps:\n  - id: a\n    script: ls\n    after: nowhere\n',
    '{"steps": [\n{"id": "a",\n"script": "ls",\n"after": "nowhere"}]}',
  ];
  for (const body of texts) {
    const refused = await api.call('PUT', '/v1/templates/broken', { body });
    expect(refused.headers.get('Content-Type')).toBe('application/problem+json');
    expect(refused).toMatchObject({
      status: 422,
      body: { code: 'invalid-template', issues: [{ code: 'unknown-step', line: 4 }] },
    });
  }
  expect((await api.call('PUT', '/v1/templates/other', { body: yaml })).status).toBe(422);
  expect((await api.get('/v1/templates')).body.items).toEqual(before);
});

test('a template that is switched off starts no run', async () => {
  const api = await serveApi(host);
  const templateId = await host.save([pass('a')]);
  const patch = (isEnabled) => api.call('PATCH', `/v1/templates/${templateId}`, { body: { isEnabled } });
  expect((await patch(false)).body.isEnabled).toBe(false);
  expect(await api.post('/v1/runs', { templateId })).toMatchObject({
    status: 409,
    body: { code: 'template-disabled' },
  });
  await patch(true);
  expect((await api.post('/v1/runs', { templateId })).status).toBe(201);
});

test('bodies are listed with their declarations', async () => {
  const { body } = await (await serveApi(host)).get('/v1/bodies');
  expect(body.items).toContainEqual(expect.objectContaining({ key: 'human.gate', outputKey: 'approval_decision' }));
});
