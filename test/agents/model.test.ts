import { beforeEach, describe, expect, test, vi } from 'vitest';
import { logText, until, useEngine } from '../support/index.ts';
import { ask, verdict } from './agents.ts';
import { formats, type Reply, serveModel } from './model-apis.ts';

const host = useEngine();
const key = 'sk-not-for-logs';
beforeEach(() => void vi.stubEnv('MODEL_API_KEY', key));

describe.each(Object.keys(formats))('%s', (provider) => {
  async function model(replies: Reply[], harness: object = {}) {
    const { baseUrl, requests } = await serveModel(provider, replies);
    await host.ws.putAgent({
      id: 'quick',
      harness: { type: 'model', provider, baseUrl, model: 'small', secrets: ['MODEL_API_KEY'], ...harness },
      price: { input: 1000, output: 5000 },
    });
    return requests;
  }
  const question = (fields = {}) => ask('answer', 'quick', 'Is it ready?', fields);

  test('the reply is the output, streams to the log, and is priced', async () => {
    const requests = await model([{ text: 'Yes, ready.' }]);
    const run = await host.run([question()]);
    expect(run).toMatchObject({ status: 'completed', state: { answer: 'Yes, ready.' }, tokens: 1200, costCents: 2 });
    expect(requests).toMatchObject([{ model: 'small', key, texts: ['Is it ready?'] }]);
    expect(await logText(host.ws, run.id)).toContain('Yes, ready.');
  });

  test('an outputSchema is sent, and a wrong answer goes back', async () => {
    const requests = await model([{ text: '{"verdict":"maybe"}' }, { text: '{"verdict":"ship","score":1}' }]);
    const run = await host.run([question({ outputSchema: verdict })]);
    expect(run).toMatchObject({ state: { answer: { verdict: 'ship', score: 1 } }, tokens: 2400 });
    expect(requests[0].schema.required).toEqual(verdict.required);
    expect(requests[1].texts).toEqual(['Is it ready?', '{"verdict":"maybe"}', expect.stringContaining('score')]);
  });

  test('a schema need not describe an object, and three wrong answers fail the step', async () => {
    await model([{ text: '{"output":["a"]}' }, { text: '{"output":7}' }]);
    const steps = [question({ outputSchema: { type: 'array' } })];
    expect((await host.run(steps)).state.answer).toEqual(['a']);
    expect((await host.run(steps)).error).toContain('gave 3 answers that do not fit the schema');
  });

  test('a 429 and a 5xx are retried, unless Retry-After asks for too long', async () => {
    const requests = await model([
      { status: 429 },
      { status: 503 },
      { text: 'ok' },
      { status: 429, retryAfter: '3600' },
    ]);
    expect((await host.run([question()])).state.answer).toBe('ok');
    expect((await host.run([question()])).error).toContain('status 429');
    expect(requests).toHaveLength(4);
  });

  test.each([
    [{ status: 401 }, 'Check the key', 1],
    [{ status: 500 }, 'status 500', 4],
    [{ text: 'Half an', ending: 'length' }, 'cut off', 1],
    [{ text: 'I will not', ending: 'refusal' }, 'refused', 1],
    [{ text: 'Half an', ending: 'broken' }, /before its model had finished|error from its model/, 1],
    [{ text: '' }, 'empty reply', 1],
  ])('%j fails the step', async (reply, error, count) => {
    const requests = await model([reply]);
    const run = await host.run([question()]);
    expect(run.error).toMatch(error);
    expect(run.error).not.toContain(key);
    expect(requests).toHaveLength(count);
  });

  test('a cancel and a silent model both end the request', async () => {
    const requests = await model([{ text: 'Let me', ending: 'never' }]);
    const id = await host.start([question()]);
    await until(() => requests.length > 0);
    await host.ws.cancel(id);
    await requests[0].closed;
    await model([{ text: 'Let me', ending: 'never' }], { idleTimeoutMs: 300 });
    expect((await host.run([question()])).error).toContain('was silent for 300 ms');
  });

  test('a step chooses its model and continues a conversation, and cannot give it MCP servers', async () => {
    const requests = await model([{ text: 'First.' }, { text: 'Second.' }]);
    await host.run([
      question(),
      ask('more', 'quick', 'Why?', { after: 'answer', continues: 'answer', model: 'large' }),
    ]);
    expect(requests[1]).toMatchObject({ model: 'large', texts: ['Is it ready?', 'First.', 'Why?'] });
    expect((await host.run([question({ mcpServers: ['notes'] })])).error).toContain('mcpServers');
  });

  test('its cost counts toward the budget', async () => {
    await model([{ text: 'ok' }]);
    expect((await host.run({ maxCostCents: 1, steps: [question()] })).error).toContain('maxCostCents');
  });
});

test('a harness that lacks its address or its key is refused, and an unset key fails the step', async () => {
  const put = (harness: object) =>
    host.ws.putAgent({ id: 'quick', harness: { type: 'model', model: 'small', ...harness } });
  await expect(put({ provider: 'openai-compatible' })).rejects.toThrow('needs a baseUrl');
  await expect(put({ provider: 'anthropic' })).rejects.toThrow('needs a key');
  const { baseUrl } = await serveModel('anthropic', []);
  await put({ provider: 'anthropic', baseUrl, secrets: ['UNSET_KEY'] });
  expect((await host.run([ask('answer', 'quick', '?')])).error).toContain('needs the secret UNSET_KEY');
});
