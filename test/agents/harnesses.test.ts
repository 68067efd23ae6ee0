// One contract for all three harnesses, then for the two that start a program, then what only ACP has.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createApp } from 'runchart';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { logText, stepOf, until, useEngine } from '../support/index.ts';
import { ask, external, report, scripted, shell, submit, tracker, verdict } from './agents.ts';

const host = useEngine({ limits: { logBytes: 2 ** 21, outputBytes: 2 ** 20 } });
afterEach(() => vi.unstubAllEnvs());

const tasksOf = async (runId) => (await host.ws.listTasks({ runId })).items;

/** Claims the run's task, and makes its calls over MCP. Gives what they gave. */
async function workFromOutside(runId) {
  await host.idle(runId);
  const { token, prompt } = await host.ws.claimTask((await tasksOf(runId))[0].id);
  const app = createApp(host.engine, { token: 'admin' });
  const client = new Client({ name: 'worker', version: '1' });
  const options = { fetch: app.request, requestInit: { headers: { Authorization: `Bearer ${token}` } } };
  await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/mcp'), options));
  let heard = '';
  for (const { call } of JSON.parse(prompt)) {
    heard += (await client.callTool({ name: call[0], arguments: call[1] })).content[0].text;
  }
  return heard;
}

describe.each(['acp', 'command', 'external'])('%s', (type) => {
  async function play(actions, fields = {}) {
    const agent = type === 'external' ? external('a') : scripted('a', type);
    await host.ws.putAgent({ ...agent, price: { input: 300, output: 1500 } });
    const id = await host.start([ask('work', 'a', actions, fields)]);
    const heard = type === 'external' ? await workFromOutside(id) : '';
    const run = await host.ws.wait(id);
    return { run, tasks: await tasksOf(id), heard: heard || (await logText(host.ws, id)) };
  }

  test('an answer comes back with every violation, and usage reaches the task, the step and the run', async () => {
    const answer = { verdict: 'ship', score: 1, note: 'a\0"$(b)"' };
    const { run, tasks, heard } = await play(
      [
        report({ costCents: 2, tokens: 10 }),
        submit({ verdict: 'maybe' }),
        report({ inputTokens: 10_000, outputTokens: 2000 }),
        submit(answer),
      ],
      { outputSchema: verdict },
    );
    expect(heard).toMatch(/- score is required\n- verdict must be .*\n.*Tries left: 2/);
    const totals = { costCents: 8, tokens: 12_010 };
    expect(run).toMatchObject({ status: 'completed', state: { work: answer }, ...totals });
    expect(stepOf(run, 'work')).toMatchObject(totals);
    expect(tasks).toMatchObject([{ status: 'completed', agentId: 'a', harness: type, output: answer, ...totals }]);
  });

  test('the third answer that breaks the schema fails the task', async () => {
    const { run, tasks } = await play([submit(1), submit({}), submit({ verdict: 'ship' })], { outputSchema: verdict });
    expect(run.error).toMatch(/"a" gave 3 answers that do not fit the schema. The last: score is required/);
    expect(tasks).toMatchObject([{ status: 'failed' }]);
  });
});

describe.each(['acp', 'command'])('the program of %s', (type) => {
  const save = (harness = {}) => host.ws.putAgent(scripted('a', type, harness));

  test("its last words are the answer, it works in the run's folder, and it leaves no process", async () => {
    await save();
    const track = tracker();
    const run = await host.runUntilIdle([
      ask('work', 'a', [track.mark, { say: ' in ' }, { sayCwd: 1 }, { say: '\n' }]),
    ]);
    expect(run.state.work).toMatch(new RegExp(`^in .*/pipelines/${run.id}$`));
    expect(await logText(host.ws, run.id)).toContain(run.state.work);
    await track.gone();
  });

  test('under a schema its last words count only as JSON that fits', async () => {
    await save();
    const saying = (id, say) => ask(id, 'a', [{ say }], { outputSchema: verdict, continueOnFail: true });
    const run = await host.run([
      saying('json', '```json\n{"verdict":"hold","score":2}\n```'),
      saying('prose', 'Fine.'),
    ]);
    expect(run.state.json).toEqual({ verdict: 'hold', score: 2 });
    expect(stepOf(run, 'prose').error).toMatch(/did not call the tool submit_output/);
  });

  test('a crash is told with the end of stderr, and credentials are granted one by one and masked', async () => {
    vi.stubEnv('MODEL_API_KEY', 'granted-value');
    vi.stubEnv('OTHER_API_KEY', 'withheld-value');
    await save({ secrets: ['MODEL_API_KEY'], env: { LEVEL: 3 } });
    const complain = 'no: $MODEL_API_KEY $OTHER_API_KEY $LEVEL $RUNCHART_TASK_TOKEN';
    const run = await host.run([ask('work', 'a', [{ complain }, { exit: 7 }])]);
    const told = /"a" exited with code 7.*The end of its stderr: no: \*\*\* undefined 3 \*\*\*$/;
    expect(run.error).toMatch(told);
    expect((await tasksOf(run.id))[0].error).toMatch(told);
    expect(await logText(host.ws, run.id)).toContain('no: *** undefined 3 ***');
  });

  test.each([
    [{ command: ['no-such-agent'] }, /did not start.*no-such-agent: it is not on the PATH. Install it/],
    [{ secrets: ['UNSET_API_KEY'] }, /needs the secret UNSET_API_KEY/],
    [{ command: ['sleep', '300'], idleTimeoutMs: 50 }, /was silent for 50 ms.*idleTimeoutMs/],
    [{ command: ['yes'] }, /was stopped.*over the limit/],
    [{ command: ['sh', '-c', 'yes >&2'] }, /was stopped.*over the limit of 2 MiB \(limits.logBytes\)/],
  ])('%j fails its task, and says why', async (harness, message) => {
    await save(harness);
    const run = await host.run([ask('work', 'a', 'x'.repeat(300_000))]);
    expect(run.error).toMatch(message);
    expect(await tasksOf(run.id)).toMatchObject([{ status: 'failed' }]);
  });

  test('while it works the run is running, and an answer from outside stops it', async () => {
    await save();
    const track = tracker();
    const id = await host.start([ask('work', 'a', [track.hold], { outputSchema: verdict })]);
    await track.started();
    expect(await host.ws.getRun(id)).toMatchObject({ status: 'running' });
    await expect(host.ws.claimTask((await tasksOf(id))[0].id)).rejects.toMatchObject({ code: 'conflict' });
    await expect(host.ws.submit(id, 'work', {})).rejects.toMatchObject({ code: 'invalid-output' });
    await host.ws.submit(id, 'work', { verdict: 'hold', score: 0 }, { actor: 'operator' });
    const run = await host.ws.wait(id);
    expect(run.state.work).toEqual({ verdict: 'hold', score: 0 });
    expect(stepOf(run, 'work').answeredBy).toBe('operator');
    await track.gone();
  });

  test('cancelling the run cancels its task, and leaves no process', async () => {
    await save();
    const track = tracker();
    const id = await host.start([ask('work', 'a', [track.hold])]);
    await track.started();
    await host.ws.cancel(id);
    expect(await tasksOf(id)).toMatchObject([{ status: 'cancelled' }]);
    await track.gone();
  });
});

describe('command', () => {
  test('gets a large prompt as it is, and need not read it', async () => {
    await host.ws.putAgent(shell('reads', 'cat'));
    await host.ws.putAgent(shell('deaf', 'echo done'));
    const diff = `"$(touch x)" \`y\` {{other}} é\n${'+'.repeat(300_000)}`;
    const run = await host.run([ask('a', 'reads', '{{diff}}'), ask('b', 'deaf', '{{diff}}')], { input: { diff } });
    expect(run.state).toEqual({ a: diff, b: 'done' });
  });

  test('is stopped if it stays on after its answer', async () => {
    await host.ws.putAgent(scripted('a', 'command'));
    const track = tracker();
    const run = await host.run([ask('work', 'a', [submit('done'), report({ costCents: 4 }), track.hold])]);
    expect(run).toMatchObject({ state: { work: 'done' }, costCents: 4 });
    await track.gone();
  });
});

describe('acp', () => {
  const kinds = ['read', 'edit', 'delete', 'execute'];

  test.each([
    ['chat', 'allow_once allow_once allow_once allow_once'],
    ['review', 'allow_once reject_once reject_once reject_once'],
    ['plan', 'allow_once reject_once reject_once reject_once'],
  ])('in %s mode the requests to read, edit, delete and execute get %s', async (mode, answers) => {
    await host.ws.putAgent(scripted('a', 'acp'));
    const actions = [{ say: 'Let me see.' }, ...kinds.map((kind) => ({ ask: kind })), { say: 'Done.' }];
    const run = await host.run({ mode, steps: [ask('work', 'a', actions)] });
    const log = await logText(host.ws, run.id);
    expect(log.match(/\w+_once/g).join(' ')).toBe(answers);
    expect(log).toContain('[a] edit: Try to edit\n');
    expect(run.state.work).toBe('Done.');
  });

  test('an approver may not edit even in chat mode, and its words decide nothing', async () => {
    await host.ws.putAgent(scripted('a', 'acp'));
    const gate = ask('gate', 'a', [{ ask: 'edit' }, { say: '{"decision":"approved"}' }], { bodyKey: 'human.gate' });
    const run = await host.run({ mode: 'chat', steps: [gate] });
    expect(await logText(host.ws, run.id)).toContain('edit: reject_once');
    expect(run.error).toMatch(/without calling the tool submit_output/);
  });

  test('its running total counts as it grows, and the tokens of the same work are not priced on top', async () => {
    await host.ws.putAgent({ ...scripted('a', 'acp'), price: 1e6 });
    const track = tracker();
    const total = (amount) => ({
      update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency: 'USD' } },
    });
    const usage = { inputTokens: 70, outputTokens: 30, totalTokens: 100 };
    const id = await host.start([
      ask('work', 'a', [total(0.03), track.hold, total(0.07), { say: 'Done.' }, { respond: { usage } }]),
    ]);
    await until(async () => (await host.ws.getRun(id)).costCents === 3);
    track.release();
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', costCents: 7, tokens: 100 });
  });

  test.each([
    ['counted apart from its input', { inputTokens: 10, cachedReadTokens: 80, cachedWriteTokens: 10 }],
    ['counted within its input', { inputTokens: 100, cachedReadTokens: 80, cachedWriteTokens: null }],
  ])('cached tokens are priced as input, once, when they are %s', async (_, counts) => {
    await host.ws.putAgent({ ...scripted('a', 'acp'), price: { input: 1e6, output: 1e7 } });
    const usage = { ...counts, outputTokens: 3, thoughtTokens: 2, totalTokens: 105 };
    const run = await host.run([ask('work', 'a', [{ say: 'Done.' }, { respond: { usage } }])]);
    expect(run).toMatchObject({ costCents: 150, tokens: 105 });
  });

  test.each([
    ['with a handshake', []],
    ['2026-07-28', ['2026-07-28']],
  ])('an agent that has no HTTP transport reaches the tools through a relay (MCP %s)', async (_, revision) => {
    await host.ws.putAgent(scripted('a', 'acp', {}, 'stdio', ...revision));
    expect((await host.run([ask('work', 'a', [submit(['a\u2028b'])])])).state.work).toEqual(['a\u2028b']);
  });

  test.each([
    [scripted('a', 'acp', {}, 'signed-out'), /Authentication required. Sign in/],
    [scripted('a', 'acp'), /stopped before it had answered, with the reason "max_tokens"/],
    [scripted('a', 'acp', { command: ['echo', 'Usage: agent'] }), /exited with code 0 before.*starts it in ACP mode/],
  ])('an agent that will not work fails its task (%#)', async (agent, message) => {
    await host.ws.putAgent(agent);
    const run = await host.run([ask('work', 'a', [{ respond: { stopReason: 'max_tokens' } }])]);
    expect(run.error).toMatch(message);
  });
});
