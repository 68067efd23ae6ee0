import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { definePlugin, defineTool } from 'runchart/plugin';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { answerWorker } from '../../api/worker/answer-worker.ts';
import { ask, external, report, scripted, shell, submit, tracker, verdict } from '../agents/agents.ts';
import { freshRepo, git, space } from '../spaces/repositories.ts';
import { freshFolder, start, until } from '../support/index.ts';
import { nodeWithWorker } from './in-process.ts';

const dayMs = 24 * 3_600_000;

describe('checkouts on a worker', () => {
  test('clone from the url into its home, and refuse a repository that has only a path', async () => {
    const { ws, run, home } = await nodeWithWorker();
    const origin = freshRepo();
    await ws.putRepo({ id: 'app', url: origin });
    await ws.putRepo({ id: 'local', path: origin });

    const { id, state } = await run([{ id: 'code', checkout: 'app' }]);
    const folder = join(home, 'checkouts', id, 'code');
    expect(state).toMatchObject({ repo_local_path: folder, commit_sha: git(origin, 'rev-parse', 'HEAD') });
    expect(readFileSync(join(folder, 'file.txt'), 'utf8')).toBe('first');
    expect(git(folder, 'rev-parse', '--git-common-dir')).toContain(join(home, 'repos'));

    const refused = await run([{ id: 'code', checkout: 'local', retryPolicy: { maxAttempts: 3 } }]);
    expect(refused.error).toContain('The repository "local" has only a path on the server');
    expect(refused.steps[0].attempts).toBe(1);
    expect((await run([{ id: 'code', checkout: 'ap' }])).error).toContain('There is no repository "ap"');
  });

  test('are swept with the folder of their run, and never when the server gives an error', async () => {
    const { ws, run, home, server, open } = await nodeWithWorker();
    await ws.putRepo({ id: 'app', url: freshRepo() });
    const completed = (await run([{ id: 'code', checkout: 'app' }])).id;
    const ended = (status, days) => async () => ({ status, finishedAt: Date.now() - days * dayMs });
    const kept = [
      async () => ({ status: 'running', finishedAt: null }),
      ended('failed', 6.9),
      () => Promise.reject(new Error('The server is away')),
    ];
    const removed = [ended('failed', 7.1), ended('cancelled', 7.1), async () => undefined];
    const answers = new Map([...kept, ...removed].map((answer) => [randomUUID(), answer]));
    const keptNames = [...[...answers.keys()].slice(0, kept.length), 'notes'].sort();
    for (const name of [completed, 'notes', ...answers.keys()])
      mkdirSync(join(home, 'pipelines', name), { recursive: true });

    const askedAbout = new Set();
    const endOfRun = (id) => {
      askedAbout.add(id);
      return answers.get(id)?.() ?? server.endOfRun(id);
    };
    const worker = await open({ ...server, endOfRun });
    await until(() => askedAbout.size === answers.size + 1);
    await worker.close();
    expect(readdirSync(join(home, 'pipelines')).sort()).toEqual(keptNames);
    expect(existsSync(join(home, 'checkouts', completed))).toBe(false);
    const [clone] = readdirSync(join(home, 'repos'));
    expect(git(join(home, 'repos', clone), 'worktree', 'list').split('\n')).toHaveLength(1);
  });
});

describe('agents on a worker', () => {
  test('count each cost, refused answer, tool call and message once, though every request is repeated', async () => {
    const notes = [];
    const note = defineTool({
      description: 'Takes a note.',
      input: z.object({ text: z.string() }),
      handle: async ({ text }, { agentId }) => ({ count: notes.push(`${agentId}: ${text}`) }),
    });
    const plugins = [definePlugin({ name: 'notes', tools: () => ({ note }) })];
    const { ws, run } = await nodeWithWorker({ agents: [scripted('coder', 'command')], plugins });
    const answer = { verdict: 'ship', score: 1 };
    const actions = [
      ...[report({ costCents: 2, tokens: 10 }), { call: ['note', { text: 'seen' }] }, { call: ['note', { text: 5 }] }],
      ...[submit('no'), submit('still no'), submit(answer), report({ costCents: 3 })],
    ];
    const { id, state, error } = await run([ask('work', 'coder', actions, { outputSchema: verdict })]);

    expect({ state, error }).toMatchObject({ state: { work: answer }, error: null });
    expect(await ws.getRun(id)).toMatchObject({ costCents: 5, tokens: 10 });
    expect(notes).toEqual(['coder: seen']);
    const log = (await ws.logs(id)).items.map(({ text }) => text).join('');
    expect(log).toContain('note gave: {"count":1}');
    expect(log).toContain('note gave: Wrong arguments. text:');
    expect(log).toMatch(/Tries left: 2[\s\S]*Tries left: 1[\s\S]*The answer is accepted/);
    const [task] = (await ws.listTasks({ runId: id })).items;
    const messages = (await ws.listMessages(task.spaceId)).items;
    expect(messages.map(({ sender }) => sender)).toEqual(['work', 'coder']);
  });

  test('list their tools and finish while the server is away', async () => {
    const folder = freshFolder();
    const list = `fetch(process.env.RUNCHART_MCP_URL, { method: 'POST', body: '{"jsonrpc":"2.0","id":1,"method":"tools/list"}',
      headers: { Authorization: 'Bearer ' + process.env.RUNCHART_TASK_TOKEN, 'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream' } }).then((response) => response.text()).then(console.log)`;
    const line = 'cd "$0"; touch started; until [ -d go ]; do sleep 0.02; done; "$1" -e "$2"; touch done';
    const command = ['sh', '-c', line, folder, process.execPath, list];
    const { ws, serverLeaves } = await nodeWithWorker({ agents: [{ id: 'a', harness: { type: 'command', command } }] });
    const id = await start(ws, [ask('work', 'a', 'List')]);
    await until(() => existsSync(join(folder, 'started')));
    const serverReturns = serverLeaves();
    mkdirSync(join(folder, 'go'));
    await until(() => existsSync(join(folder, 'done')));
    serverReturns();
    expect((await ws.wait(id)).state.work).toMatch(/submit_output.*"add_review_node".*"priority"/);
  });

  test('delegate, answer a gate, and go on with a conversation through several steps', async () => {
    const sessionAgent = fileURLToPath(new URL('../agents/session-agent.mjs', import.meta.url));
    const agents = [
      scripted('lead', 'command'),
      shell('member', 'echo "did $(cat)"'),
      { id: 'talker', harness: { type: 'acp', command: [process.execPath, sessionAgent] } },
    ];
    const teams = [{ id: 'team', leader: 'lead', members: ['member'] }];
    const { ws, run } = await nodeWithWorker({ agents, teams });
    const prompt = JSON.stringify([{ call: ['delegate_task', { agentId: 'member', prompt: 'it' }] }, submit('led')]);
    const { id, state, error } = await run(
      [
        { id: 'team', bodyKey: 'team.dispatch', teamId: 'team', dispatchMode: 'manager', prompt, outputKey: 'team' },
        {
          id: 'gate',
          bodyKey: 'human.gate',
          agentId: 'lead',
          prompt: JSON.stringify([submit({ decision: 'approved' })]),
        },
        ask('one', 'talker', 'first'),
        ask('two', 'talker', 'second', { after: 'one', continues: 'one' }),
        ask('three', 'talker', 'third', { after: 'two', continues: 'two' }),
        {
          ...{ id: 'each', bodyKey: 'flow.forEach', agentId: 'member', prompt: '{{item}}', outputKey: 'each' },
          extras: { iterableKey: 'list', fanOut: true },
        },
      ],
      { input: { list: ['a', 'b'] } },
    );

    expect(error).toBe(null);
    expect(state).toMatchObject({ team: 'led', approval_decision: { decision: 'approved' }, each: ['did a', 'did b'] });
    expect(JSON.parse(state.three)).toMatchObject({ remembered: ['first', 'second'], text: 'third' });
    const subtasks = (await ws.listTasks({ runId: id })).items.filter(({ parentTaskId }) => parentTaskId);
    expect(subtasks).toMatchObject([{ agentId: 'member', output: 'did it' }]);
  });

  test("are the worker's own, and need a cwd in a space whose folder is on the server", async () => {
    const { ws, run } = await nodeWithWorker({ agents: [shell('here', 'pwd')] });
    await ws.putAgent(shell('there', 'pwd'));
    expect((await run([ask('work', 'there', 'Go')])).error).toContain(
      `There is no agent "there" (there are: here). Add it under "agents" in the worker's runchart.yaml`,
    );

    const inSpace = (fields) => [space([]), ask('work', 'here', 'Go', { after: 'space', ...fields })];
    expect((await run(inSpace({}))).error).toMatch(/the folder of its space \S+ is on the server. Give the step a cwd/);
    const cwd = freshRepo();
    const { state } = await run(inSpace({ cwd }));
    expect(state.work).toBe(cwd);
    expect((await ws.listMessages(state.pipeline_space_id)).items.map(({ content }) => content)).toEqual(['Go', cwd]);
  });
});

test('a worker reaches only what the step that it executes needs', async () => {
  const { node, ws } = await nodeWithWorker({
    agents: [scripted('a', 'command'), shell('b', 'echo b'), external('x')],
  });
  const agent = tracker();
  const steps = [
    ask('before', 'b', 'Go'),
    ask('work', 'a', [agent.hold], { after: 'before' }),
    { id: 'gate', bodyKey: 'human.gate', agentId: 'x' },
  ];
  const [runId, otherRunId] = [await start(ws, steps), await start(ws, steps)];
  await agent.started(2);
  const taskOf = (id, step) =>
    until(async () => (await ws.listTasks({ runId: id })).items.find(({ stepId }) => stepId === step));
  const [before, own, gate] = await Promise.all(steps.map((step) => taskOf(runId, step.id)));
  const ofOtherRun = await taskOf(otherRunId, 'work');
  const call = { workspace: 'default', runId, stepId: 'work', bodyKey: 'conversation.promptAgent' };
  const codeOf = (method, args, fields = {}) =>
    answerWorker(node, { ...call, ...fields }, method, args).then(
      () => 'answered',
      (error) => error.code,
    );
  const changes = (id) => ({
    endTask: { id, outcome: { output: { decision: 'approved' } } },
    claimTask: { id, claimedBy: 'me', tokenHash: 'A'.repeat(43) },
    amendTask: { id, sessionId: 'mine' },
    raiseCost: { id, cents: 1, tokens: 1 },
    countRefusedAnswer: { id, before: 0 },
    ensureSubtask: { leaderId: id, id: randomUUID(), assignee: 'b', harness: 'command', prompt: 'Go' },
    callTool: { id, requestId: randomUUID(), name: 'list_review_nodes', input: {} },
    storeReply: { id },
    listWithSubtasks: { ids: [own.id, id] },
  });
  const continuing = { continues: 'before' };
  for (const { id } of [gate, ofOtherRun, before]) {
    for (const [method, args] of Object.entries(changes(id)))
      expect(await codeOf(method, args, continuing), method).toBe('forbidden');
    for (const method of ['getTask', 'takeSession']) {
      expect(await codeOf(method, { id }), method).toBe('forbidden');
      expect(await codeOf(method, { id }, continuing), method).toBe(id === before.id ? 'answered' : 'forbidden');
    }
  }
  // A task for an external agent is not the worker's to end, even in its own step.
  expect(await codeOf('endTask', changes(gate.id).endTask, { stepId: 'gate', bodyKey: 'human.gate' })).toBe(
    'forbidden',
  );
  const prompt = { conversationId: randomUUID(), prompt: 'Hi', sender: 'work', key: 'prompt 1' };
  expect(await codeOf('storePrompt', { ...prompt, spaceId: ofOtherRun.spaceId })).toBe('forbidden');
  expect(await codeOf('listContinued', {})).toBe('forbidden');
  expect(await codeOf('findRepo', { name: 'app' })).toBe('forbidden');
  expect(await codeOf('constructor', {})).toBe('forbidden');
  expect(await codeOf('getTask', { id: own.id }, { bodyKey: 'pipeline.checkout' })).toBe('forbidden');
  expect(await codeOf('getTask', { id: own.id }, { bodyKey: 'pipeline.run' })).toBe('forbidden');
  expect(await codeOf('findRepo', { name: 'app' }, { bodyKey: 'pipeline.run' })).toBe('forbidden');
  expect(await codeOf('getTask', { id: own.id, runId: otherRunId })).toBe('invalid-input');
  expect(await codeOf('endTask', { id: own.id, outcome: {} })).toBe('invalid-input');
  expect(await codeOf('raiseCost', { id: own.id, cents: -1, tokens: 0 })).toBe('invalid-input');
  expect(await answerWorker(node, call, 'getTask', { id: own.id })).toMatchObject({ status: 'open', tokenHash: null });
  expect((await ws.getTask(gate.id)).status).toBe('open');
});
