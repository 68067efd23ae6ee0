// The mixed load. Each scenario checks what it gets, so a server that only refuses cannot pass.
import assert from 'node:assert/strict';
import { createHmac, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../support/until.ts';
import type { Server } from './server.ts';

const pause = (id: string, ms: number, fields?: object) => ({
  id,
  bodyKey: 'flow.sleep',
  extras: { durationMs: ms },
  ...fields,
});

const templates = [
  { id: 'quick', steps: [pause('a', 1)] },
  { id: 'hook', on: [{ webhook: true }], steps: [pause('a', 1)] },
  { id: 'listener', on: [{ event: 'ping' }], steps: [pause('a', 1)] },
  { id: 'mourner', on: [{ event: 'RunEnded', match: { template_id: 'broken' } }], steps: [pause('a', 1)] },
  { id: 'script', steps: [{ id: 'a', run: 'seq 200 >&2; echo "{{word}}"', outputKey: 'said' }] },
  { id: 'broken', steps: [{ id: 'a', run: 'exit 1', retryPolicy: { maxAttempts: 2, initialDelayMs: 10 } }] },
  { id: 'hanging', steps: [{ id: 'a', run: 'echo begun; sleep 600' }] },
  { id: 'gate', steps: [{ id: 'a', ask: 'Go on?' }, pause('b', 1, { after: 'a' })] },
  {
    id: 'waiter',
    steps: [
      { id: 'a', bodyKey: 'flow.waitForEvent', outputKey: 'got', extras: { eventType: 'ping' } },
      pause('b', 1, { after: 'a' }),
    ],
  },
  {
    id: 'loops',
    steps: [
      { id: 'items', each: [1, 2, 3, 4], concurrency: 2, steps: [pause('item', 1, { if: 'item != 3' })] },
      { id: 'rounds', after: 'items', repeat: { until: 'round == 3' }, steps: [pause('again', 1)] },
    ],
  },
  {
    id: 'parent',
    steps: [{ id: 'a', bodyKey: 'flow.callPipeline', extras: { templateId: 'quick', iterableKey: 'items' } }],
  },
];

const poll = <Value>(what: string, condition: () => Promise<Value>) =>
  until(() => sleep(300).then(condition), { what, timeoutMs: 300_000 });

/** Saves the templates, and gives the scenarios by name. */
export async function prepareLoad({ url, token }: Server): Promise<Record<string, () => Promise<unknown>>> {
  // On a busy machine, a connection that is kept may time out just as it is used again.
  const authorized = { authorization: `Bearer ${token}`, 'content-type': 'application/json', connection: 'close' };

  async function request(method: string, path: string, body?: unknown, headers?: object) {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(url + path, { method, body: text, headers: { ...authorized, ...headers } });
    return { status: response.status, text: await response.text() };
  }
  async function call(...args: Parameters<typeof request>) {
    const { status, text } = await request(...args);
    assert.ok(status < 300, `${args[0]} ${args[1]} gave ${status}: ${text}`);
    return text.startsWith('{') ? JSON.parse(text) : text;
  }
  const start = async (templateId: string, input?: object): Promise<string> =>
    (await call('POST', '/v1/runs', { templateId, input })).id;
  const reaches = (id: string, status: string) =>
    poll(`the run ${id} to be ${status}`, async () => {
      const run = await call('GET', `/v1/runs/${id}`);
      assert.ok(run.status === status || !run.finishedAt, `${run.templateId} is ${run.status}: ${run.error}`);
      return run.status === status && run;
    });
  async function dropStream(path: string) {
    const abort = new AbortController();
    const headers = { ...authorized, accept: 'text/event-stream' };
    const response = await fetch(url + path, { headers, signal: abort.signal });
    assert.equal(response.status, 200);
    await sleep(100);
    abort.abort();
  }

  for (const template of templates) await call('PUT', `/v1/templates/${template.id}`, template);
  const { items } = await call('GET', '/v1/templates/hook/triggers');
  const secret = items.find(({ type }) => type === 'webhook').token;
  const hook = `/webhooks/${secret}`;
  const signed = (body: string) => ({
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    'x-github-delivery': randomUUID(),
  });
  const payload = () => ({ rows: Array.from({ length: 200 }, (_, index) => ({ index, text: randomUUID() })) });
  // Nothing ends this run, so a stream of it that the server fails to drop would stay for ever.
  const standing = await start('gate');

  return {
    start: async () => reaches(await start('quick', payload()), 'completed'),
    async webhook() {
      const body = JSON.stringify(payload());
      const { deliveryId: id } = await call('POST', hook, body, signed(body));
      const runId = await poll(
        'the delivery to start a run',
        async () => (await call('GET', `/v1/deliveries/${id}`)).runId,
      );
      await reaches(runId, 'completed');
    },
    async event() {
      const id = await start('waiter');
      // Another round's event may end the wait first.
      await poll('the run to wait', async () => {
        return ['suspended', 'completed'].includes((await call('GET', `/v1/runs/${id}`)).status);
      });
      const { runIds } = await call('POST', '/v1/events', { type: 'ping', data: payload() });
      assert.equal(runIds.length, 1);
      await reaches(id, 'completed');
    },
    async script() {
      const word = randomUUID();
      assert.equal((await reaches(await start('script', { word }), 'completed')).state.said, word);
    },
    failure: async () => reaches(await start('broken'), 'failed'),
    loops: async () => reaches(await start('loops'), 'completed'),
    children: async () => reaches(await start('parent', { items: [1, 2, 3] }), 'completed'),
    async gate() {
      const id = await start('gate');
      await reaches(id, 'suspended');
      await call('POST', `/v1/runs/${id}/steps/a/output`, { decision: 'approved' });
      await reaches(id, 'completed');
    },
    async cancel() {
      const id = await start('hanging');
      await dropStream(`/v1/runs/${id}/logs`);
      assert.equal((await call('POST', `/v1/runs/${id}/cancel`)).status, 'cancelled');
    },
    async lists() {
      for (const path of ['/v1/runs?limit=20', '/v1/deliveries', '/v1/audit', '/metrics']) await call('GET', path);
    },
    async streams() {
      for (const part of ['', '/events', '/logs', '/transitions']) await dropStream(`/v1/runs/${standing}${part}`);
    },
    async refusals() {
      const replies = [
        await request('GET', '/v1/runs', undefined, { authorization: `Bearer ${randomUUID()}` }),
        await request('GET', `/v1/runs/${randomUUID()}`),
        await request('POST', '/v1/runs', { templateId: `missing-${randomUUID()}` }),
        await request('POST', '/v1/runs', '{"templateId":'),
        await request('PUT', `/v1/templates/bad-${randomUUID()}`, { steps: [{ id: 'a', after: 'nothing' }] }),
        await request('POST', hook, '{}', signed('another body')),
      ];
      for (const { status, text } of replies)
        assert.ok(status >= 400 && status < 500, `Not refused: ${status} ${text}`);
    },
  };
}
