import { createRequire } from 'node:module';
import { Hono } from 'hono';
import { createApp } from 'runchart';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { pass, useEngine } from '../support/index.ts';
import { asForm, deliver, form, sign } from './sender.ts';

const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples');
const examplesOf = (event: string) => definitions.find(({ name }) => name === event).examples;

const host = useEngine();
const steps = [pass('a')];
const log = async () => (await host.ws.listDeliveries({ limit: 1000 })).items;
const inputOf = async (runId: string) => (await host.ws.getRun(runId)).input;
afterEach(() => vi.unstubAllEnvs());

async function webhook(trigger: object = {}, fields: object = {}) {
  const api = await serveApi(host);
  const id = await host.save({ on: [{ webhook: true, ...trigger }], steps, ...fields });
  return { api, hook: (await api.get(`/v1/templates/${id}/triggers`)).body.items[0] };
}

describe("a template's webhook", () => {
  test("GitHub's pushes start a run with the same payload as JSON and as a form", async () => {
    const { hook } = await webhook({ events: ['push'], input: { fixed: 1 } });
    const headers = { 'X-GitHub-Event': 'push' };
    for (const payload of examplesOf('push')) {
      for (const [body, type] of [[JSON.stringify(payload)], [asForm(payload), form]]) {
        const answer = await deliver(hook, body, { ...headers, ...type });
        expect(answer.status).toBe(202);
        const expected = { payload, raw_body: body, event: 'push', trigger_id: hook.id, fixed: 1 };
        expect(await inputOf(answer.body.runId)).toEqual(expected);
      }
    }
  });

  test.each([
    ['a huge id', '{"id": 9007199254740993}', {}, { id: '9007199254740993' }],
    ['a huge id in a form', `payload=${encodeURIComponent('[9007199254740993]')}`, form, ['9007199254740993']],
    ['NUL and a lone surrogate', '{"a\\u0000": "\\ud800"}', {}, { 'a\0': '\ud800' }],
    ['a plain form', 'a=1+2&b=%00&b=\0&payload=hi', form, { a: '1 2', b: ['\0', '\0'], payload: 'hi' }],
    ['a field called __proto__', '__proto__=x', form, JSON.parse('{"__proto__":"x"}')],
    ['JSON that is labelled as a form', '{"a":"b=c"}', form, { a: 'b=c' }],
    ['a byte-order mark', '\ufeff{"a":1}', {}, { a: 1 }],
    ['no body', '', {}, {}],
  ])('%s is kept', async (_, body, headers, payload) => {
    const { hook } = await webhook();
    const run = await host.ws.wait((await deliver(hook, body, headers)).body.runId);
    expect(JSON.stringify(run.input.payload)).toBe(JSON.stringify(payload));
    expect(await log()).toMatchObject([{ status: 'dispatched', runId: run.id }]);
  });

  test('an unknown token and a trigger that is off are 404, and what reaches the trigger is logged for a replay', async () => {
    const { api, hook } = await webhook();
    for (const other of ['nothing', '%00']) {
      expect((await deliver({ ...hook, url: `${api.url}/webhooks/${other}` }, {})).status).toBe(404);
    }
    expect((await api.call('PATCH', `/v1/triggers/${hook.id}`, { body: { enabled: false } })).body.enabled).toBe(false);
    expect(await log()).toEqual([]);
    expect((await deliver(hook, {})).status).toBe(404);
    expect((await api.request('POST', `/webhooks/${hook.token}`, { body: {} })).status).toBe(404);
    const [unsigned, signed] = await log();
    expect([unsigned, signed]).toMatchObject([
      { status: 'rejected' },
      { status: 'ignored', reason: 'The trigger is switched off', runId: null },
    ]);
    await host.ws.setTriggerEnabled(hook.id, true);
    expect((await host.ws.replayDelivery(signed.id)).status).toBe('dispatched');
  });

  test('a bad signature is 401, cannot be replayed, and does not use up its key', async () => {
    const { api, hook } = await webhook();
    const key = { 'X-GitHub-Delivery': 'one' };
    for (const signature of ['', 'sha256=00', sign('{}', 'another'), sign('{ }', hook.token)]) {
      const answer = await deliver(hook, {}, { ...key, 'X-Hub-Signature-256': signature });
      expect(answer).toMatchObject({ status: 401, body: { code: 'bad-signature' } });
    }
    const rejected = (await api.get('/v1/deliveries?status=rejected')).body.items;
    expect(rejected).toHaveLength(4);
    expect((await api.post(`/v1/deliveries/${rejected[0].id}/replay`)).status).toBe(409);
    expect((await deliver(hook, {}, key)).status).toBe(202);
  });

  test('with a separate secret the token signs nothing, also while that secret is unset', async () => {
    const { hook } = await webhook({ secretEnv: 'TEST_HOOK_SECRET' });
    expect(await deliver(hook, {})).toMatchObject({ status: 401, body: { detail: expect.stringMatching(/not set/) } });
    vi.stubEnv('TEST_HOOK_SECRET', 'hush');
    expect((await deliver(hook, {})).status).toBe(401);
    const { body } = await deliver({ ...hook, token: 'hush' }, {}, { Authorization: 'Bearer private' });
    const kept = JSON.stringify(await host.ws.getDelivery(body.deliveryId));
    expect(kept).toContain('dispatched');
    for (const secret of ['hush', 'private', hook.token, sign('{}', 'hush')]) expect(kept).not.toContain(secret);
  });

  test.each(['X-GitHub-Delivery', 'Idempotency-Key', 'X-Idempotency-Key'])('%s is accepted once', async (name) => {
    const { api, hook } = await webhook();
    const answers = await Promise.all([1, 2, 3].map(() => deliver(hook, {}, { [name]: 'k'.repeat(4000) })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 202]);
    expect((await host.ws.listRuns()).items).toHaveLength(1);
    expect((await api.post(`/v1/deliveries/${answers[0].body.deliveryId}/replay`)).status).toBe(202);
    expect((await host.ws.listRuns()).items).toHaveLength(2);
  });

  test('what is ignored gets 200 with the reason, and can be sent again under its key', async () => {
    const { hook } = await webhook({ events: ['push'], match: { ref: 'main' } }, { isEnabled: false });
    const send = async (event: string, ref: string) => {
      const { status, body } = await deliver(hook, { ref }, { 'X-Event-Type': event, 'Idempotency-Key': 'k' });
      return `${status} ${body.reason}`;
    };
    expect(await send('push', 'main')).toMatch(/^200 .* is disabled/);
    await host.ws.setTemplateEnabled(hook.templateId, true);
    expect(await send('ping', 'main')).toMatch(/^200 Its event is "ping"/);
    expect(await send('push', 'dev')).toMatch(/^200 .*"ref" is "dev"/);
    expect(await send('push', 'main')).toBe('202 null');
  });

  test.each([
    ['malformed JSON', '{"a":', {}, 400, /nor JSON/],
    ['malformed JSON in a form', 'payload=%7B', form, 400, /"payload" is not JSON/],
    ['bytes that are not UTF-8', Uint8Array.of(0xff), {}, 400, /cannot be read/],
    ['endless nesting', `${'['.repeat(1e5)}${']'.repeat(1e5)}`, {}, 413, /limits.nesting/],
    ['more than 25 MiB', ' '.repeat(25 * 2 ** 20 + 1), {}, 413, /25 MiB/],
  ])('%s is refused by name, and starts nothing', async (_, body, headers, status, cause) => {
    const { hook } = await webhook();
    const detail = expect.stringMatching(cause);
    expect(await deliver(hook, body, headers)).toMatchObject({ status, body: { detail } });
    expect(await log()).toMatchObject([{ status: 'rejected', reason: detail }]);
    expect((await host.ws.listRuns()).items).toEqual([]);
  });

  test('a missing input is 422, and does not use up its key', async () => {
    const { hook } = await webhook({}, { inputs: [{ key: 'repo', required: true }] });
    expect((await deliver(hook, {}, { 'Idempotency-Key': 'k' })).status).toBe(422);
    await host.save({ id: hook.templateId, on: ['webhook'], steps });
    expect((await deliver(hook, {}, { 'Idempotency-Key': 'k' })).status).toBe(202);
  });

  test('its limit is its own, not that of a request', async () => {
    await host.restart({ limits: { requestBytes: 1000 } });
    const { hook } = await webhook();
    expect((await deliver(hook, { text: 'x'.repeat(5000) })).status).toBe(202);
  });

  test('only the scope "admin" sees its token, and that of the GitHub webhook', async () => {
    const { api, hook } = await webhook();
    const github = await host.ws.putGithubWebhook();
    const lesser = await host.ws.createToken({ name: 'lesser', scopes: ['read', 'run', 'approve'] });
    const headers = { Authorization: `Bearer ${lesser.token}` };
    expect((await api.call('GET', `/v1/templates/${hook.templateId}/triggers`, { headers })).body.items).toEqual([
      { id: hook.id, templateId: hook.templateId, type: 'webhook', enabled: true },
    ]);
    const shown = (await api.call('GET', '/v1/github/webhook', { headers })).body;
    expect(shown).toEqual({ id: github.id, templateId: null, type: 'github', enabled: true });
  });

  test('its URL has the prefix that the app is mounted under', async () => {
    const id = await host.save({ on: ['webhook'], steps });
    const app = new Hono().route('/v1/ci', createApp(host.engine, { token }));
    const headers = { Authorization: `Bearer ${token}`, 'X-Workspace': host.ws.name };
    const [hook] = (await (await app.request(`/v1/ci/v1/templates/${id}/triggers`, { headers })).json()).items;
    expect(hook.url).toBe(`http://localhost/v1/ci/webhooks/${hook.token}`);
    const signed = { method: 'POST', body: '{}', headers: { 'X-Hub-Signature-256': sign('{}', hook.token) } };
    expect((await app.request(hook.url, signed)).status).toBe(202);
  });
});

describe("a workspace's GitHub webhook", () => {
  const [detected, published, changed, merged] = [
    'ExternalPrDetected',
    'PullRequestPublished',
    'PullRequestStatusChanged',
    'PrMerged',
  ];
  const example = (event: string, action: string) => examplesOf(event).find((each) => each.action === action);

  /** `send` gives the templates that a payload started, each named after its event, with their inputs. */
  async function github() {
    await host.ws.deleteTemplate('pr_merged_cleanup');
    const api = await serveApi(host);
    for (const event of [detected, published, changed, merged]) await host.save({ id: event, on: [{ event }], steps });
    const hook = (await api.call('PUT', '/v1/github/webhook')).body;
    const seen = new Set();
    const send = async (event: string, body: unknown, headers?: object) => {
      const answer = await deliver(hook, body, { 'X-GitHub-Event': event, ...headers });
      const runs = (await host.ws.listRuns({ limit: 5 })).items.filter(({ id }) => !seen.has(id));
      expect(answer.status).toBe(runs.length > 0 ? 202 : 200);
      for (const { id } of runs) seen.add((await host.ws.wait(id)).id);
      return Object.fromEntries(runs.map(({ templateId, input }) => [templateId, input]));
    };
    return { api, hook, send };
  }

  test("each of GitHub's pull-request examples starts the right templates, as JSON and as a form", async () => {
    const { send } = await github();
    const expected = {
      opened: { [detected]: {}, [published]: {}, [changed]: { status: 'opened' } },
      ready_for_review: { [published]: {} },
      reopened: { [changed]: { status: 'reopened' } },
      closed: { [changed]: { status: 'closed' } },
    };
    for (const payload of examplesOf('pull_request')) {
      const common = {
        ...{ repo_owner: 'Codertocat', repo_name: 'Hello-World', repo_full_name: 'Codertocat/Hello-World' },
        ...{ pr_id: '279147437', pr_number: 2, pr_title: payload.pull_request.title, author: 'Codertocat' },
        ...{ author_association: 'OWNER', workspace_id: host.ws.name },
      };
      const started = Object.entries(expected[payload.action] ?? {}).map(([id, data]) => [id, { ...common, ...data }]);
      expect(await send('pull_request', payload)).toEqual(Object.fromEntries(started));
      expect(await send('pull_request', asForm(payload), form)).toEqual(Object.fromEntries(started));
    }
  });

  // The examples have none of these three, so each is one of them with a field changed.
  test('a merge, a draft and an approval', async () => {
    const { send } = await github();
    const changing = (payload, fields) => ({ ...payload, pull_request: { ...payload.pull_request, ...fields } });
    const merge = await send('pull_request', changing(example('pull_request', 'closed'), { merged: true }));
    expect(merge).toMatchObject({ [changed]: { status: 'merged' }, [merged]: { pr_id: '279147437', pr_number: 2 } });
    const draft = await send('pull_request', changing(example('pull_request', 'opened'), { draft: true }));
    expect(Object.keys(draft).sort()).toEqual([detected, changed]);
    const review = example('pull_request_review', 'submitted');
    const approval = await send('pull_request_review', { ...review, review: { ...review.review, state: 'approved' } });
    expect(approval).toEqual({ [changed]: expect.objectContaining({ status: 'approved', pr_number: 2 }) });
  });

  test('an example of every other event is ignored', async () => {
    const { hook } = await github();
    for (const { name, examples } of definitions.filter(({ name }) => name !== 'pull_request')) {
      expect([name, (await deliver(hook, examples[0] ?? {}, { 'X-GitHub-Event': name })).status]).toEqual([name, 200]);
    }
  });

  test('a delivery publishes once, and again when it is replayed', async () => {
    const { api, hook, send } = await github();
    const again = () => send('pull_request', example('pull_request', 'closed'), { 'X-GitHub-Delivery': 'one' });
    expect(Object.keys(await again())).toEqual([changed]);
    expect(await again()).toEqual({});
    const [, first] = (await api.get(`/v1/deliveries?triggerId=${hook.id}`)).body.items;
    expect(first).toMatchObject({ key: 'one', templateId: null, reason: `Published ${changed}` });
    expect((await api.post(`/v1/deliveries/${first.id}/replay`)).status).toBe(202);
    expect((await host.ws.listRuns()).items).toHaveLength(2);
  });

  test("a payload that is not GitHub's is 400", async () => {
    const { hook } = await github();
    const answer = await deliver(hook, { action: 'opened' }, { 'X-GitHub-Event': 'pull_request' });
    expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringContaining('repository') } });
    expect(await log()).toMatchObject([{ status: 'rejected' }]);
  });

  test('a new secret keeps its token, and deleting it ends it', async () => {
    const { api, hook } = await github();
    await api.call('PUT', '/v1/github/webhook', { body: { secretEnv: 'TEST_HOOK_SECRET' } });
    expect((await api.get('/v1/github/webhook')).body).toEqual({ ...hook, secretEnv: 'TEST_HOOK_SECRET' });
    expect((await api.call('DELETE', '/v1/github/webhook')).status).toBe(204);
    expect((await api.get('/v1/github/webhook')).status).toBe(404);
    expect((await deliver(hook, {})).status).toBe(404);
  });
});
