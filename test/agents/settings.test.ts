import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { tryHandshake } from '../../bodies/agents/handshake.ts';
import { knownAgentOf } from '../../bodies/agents/known/registry.ts';
import { logText, stepOf, useEngine } from '../support/index.ts';
import { ask, scripted, shell, submit } from './agents.ts';

const host = useEngine({
  mcpServers: {
    notes: { command: ['notes-server', '--stdio'], env: { LEVEL: 1 }, secrets: ['NOTES_TOKEN'] },
    wiki: { url: 'http://127.0.0.1:9/mcp' },
  },
});

const keeper = (...kind: string[]) => ({
  id: 'a',
  harness: { type: 'acp', command: [process.execPath, join(import.meta.dirname, 'session-agent.mjs'), ...kind] },
});
const heard = (run, key) => JSON.parse(run.state[key]);

describe('model and mcpServers', () => {
  test('reach the agent, and the secrets of a server are masked', async () => {
    vi.stubEnv('NOTES_TOKEN', 'granted-value');
    await host.ws.putAgent(keeper());
    const step = ask('work', 'a', 'Go', { model: '{{size}}', mcpServers: ['notes'] });
    const run = await host.run([step], { input: { size: 'large' } });
    expect(heard(run, 'work')).toMatchObject({
      model: 'large',
      servers: [
        { name: 'notes', command: 'notes-server', env: [{ name: 'LEVEL', value: '1' }, { name: 'NOTES_TOKEN' }] },
      ],
    });
    expect(await logText(host.ws, run.id)).toContain('"NOTES_TOKEN","value":"***"');
  });

  test.each([
    [keeper(), { model: 'huge' }, /cannot honour the step's model "huge": its models are small, large/],
    [keeper('plain'), { model: 'large' }, /offers no choice of model/],
    [keeper(), { mcpServers: ['wiki'] }, /cannot reach "wiki" by HTTP/],
    [keeper(), { mcpServers: ['note'] }, /no MCP server "note" \(there are: notes, wiki\)/],
    [shell('a', 'cat'), { model: 'large' }, /cannot honour the step's model/],
    [shell('a', 'cat'), { tools: { allow: [] } }, /cannot honour the step's tools/],
  ])('a setting that cannot be honoured fails the step (%#)', async (agent, fields, message) => {
    await host.ws.putAgent(agent);
    expect((await host.run([ask('work', 'a', 'Go', fields)])).error).toMatch(message);
  });
});

describe('tools', () => {
  test('only what is allowed and not denied is granted', async () => {
    await host.ws.putAgent(scripted('a', 'acp'));
    const actions = [...['read', 'edit', 'fetch', 'other'].map((kind) => ({ ask: kind })), submit('Done')];
    const tools = { allow: ['read', 'edit'], deny: ['edit'] };
    const run = await host.run([ask('work', 'a', actions, { mode: 'chat', tools })]);
    const answers = (await logText(host.ws, run.id)).match(/\w+_once/g);
    expect(answers).toEqual(['allow_once', 'reject_once', 'reject_once', 'reject_once']);
    expect(run.state.work).toBe('Done');
  });

  test('an agent that uses a forbidden tool without asking fails', async () => {
    await host.ws.putAgent(scripted('a', 'acp'));
    const update = { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Get it', kind: 'fetch', status: 'completed' };
    const run = await host.run([ask('work', 'a', [{ update }, { say: 'Done' }], { tools: { deny: ['fetch'] } })]);
    expect(run.error).toMatch(/it used fetch without asking \(Get it\)/);
  });
});

test.each([
  ['a blank message', [{ say: ' \n' }]],
  ['a blank submission', [submit(' ')]],
  ['what it said before a denial', [{ say: 'Let me edit.' }, { ask: 'edit' }]],
])('%s is no answer from an ACP agent', async (_, actions) => {
  await host.ws.putAgent(scripted('a', 'acp'));
  expect((await host.run([ask('work', 'a', actions)])).error).toMatch(/gave an empty answer/);
});

describe('continues', () => {
  const first = ask('first', 'a', 'One');
  const second = ask('second', 'a', 'Two', { after: 'first', continues: 'first' });

  test('the session is loaded once, and a second step that continues it is given the history', async () => {
    await host.ws.putAgent(keeper());
    const run = await host.run([first, second, ask('third', 'a', 'Three', { after: 'second', continues: 'first' })]);
    expect(heard(run, 'second')).toMatchObject({ remembered: ['One'], text: 'Two' });
    expect(heard(run, 'third')).toMatchObject({ remembered: [], text: expect.stringMatching(/One.*Three$/s) });
    expect(heard(run, 'third').text).not.toContain('Two');
  });

  test('the session is loaded after a restart', async () => {
    await host.ws.putAgent(keeper());
    const gate = { id: 'gate', after: 'first', bodyKey: 'human.gate' };
    const { id } = await host.runUntilIdle([first, gate, { ...second, after: 'gate' }]);
    await host.restart();
    await host.ws.submit(id, 'gate', { decision: 'approved' });
    expect(heard(await host.ws.wait(id), 'second')).toMatchObject({ remembered: ['One'], text: 'Two' });
  });

  test.each(['plain', 'forgets'])('an agent that does not remember (%s) is given the history', async (kind) => {
    await host.ws.putAgent(keeper(kind));
    const run = await host.run([first, second]);
    expect(heard(run, 'second').text).toContain(`<prompt>\nOne\n</prompt>\n<reply>\n${run.state.first}\n</reply>`);
  });

  test('in a repeat within an each, every item goes on with its own rounds', async () => {
    await host.ws.putAgent(shell('a', "sed -n 's/^item //p' | xargs"));
    const work = ask('work', 'a', 'item {{item}}', { continues: 'work', repeat: { until: 'size(work) == 5', max: 3 } });
    const run = await host.run([{ id: 'all', each: ['x', 'y'], steps: [work], outputKey: 'all' }]);
    expect(run).toMatchObject({ error: null, state: { all: [{ work: 'x x x' }, { work: 'y y y' }] } });
  });

  test('a step whose conversation never took place fails', async () => {
    await host.ws.putAgent(shell('a', 'cat'));
    const run = await host.run([{ ...first, if: 'false', optional: true }, second]);
    expect(stepOf(run, 'second').error).toMatch(/"first" has not answered in this run/);
  });

  test.each([
    [[{ ...first, continues: 'frist' }], /no step called "frist"/],
    [[{ ...first, continues: 'first' }], /only a step in a repeat can continue itself/],
    [[{ id: 'first', run: 'true' }, second], /must name a step that has an agent/],
    [[{ ...first, each: [1, 2] }, second], /has a conversation for each item/],
    [[{ id: 'build', run: 'true', model: 'large' }], /model does nothing on a step with no agent/],
    [[{ ...first, tools: { allow: ['write'] } }], /tools.allow.*"edit"/],
  ])('a template is refused (%#)', async (steps, message) => {
    await expect(host.ws.putTemplate({ id: 'refused', steps })).rejects.toThrow(message);
  });
});

test('a handshake names the agent, or the cause and the remedy', async () => {
  expect(await tryHandshake('a', keeper().harness)).toBe('an ACP agent');
  await expect(tryHandshake('a', { type: 'acp', command: ['no-such-agent'] })).rejects.toThrow(/PATH. Install it/);
});

test.each([
  [['/usr/local/bin/gemini', '--acp'], 'Gemini CLI'],
  [['npx', '--yes', '@agentclientprotocol/codex-acp@2'], 'Codex'],
  [['node', 'node_modules/@qwen-code/qwen-code/cli.js', '--acp'], 'Qwen Code'],
  [['my-agent', '--model', 'gemini'], undefined],
])('the command %j is known as %s', (command, name) => {
  expect(knownAgentOf({ type: 'acp', command })?.name).toBe(name);
});

test.each([
  ['opencode', 'its list of models', 'models.opencode.ai'],
  ['qwen', 'the Coding Plan', 'coding-intl.dashscope.aliyuncs.com'],
  ['qwen', 'the Token Plan', 'token-plan.ap-southeast-1.maas.aliyuncs.com'],
])('the own hosts of %s include that of %s', (program, _, apiHost) => {
  expect(knownAgentOf({ type: 'acp', command: [program] })?.apiHosts).toContain(apiHost);
});
