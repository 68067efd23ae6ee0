import { describe, expect, test } from 'vitest';
import { logText, stepOf, until, useEngine } from '../support/index.ts';
import { ask, external, report, scripted, shell, submit, tracker, verdict } from './agents.ts';

const host = useEngine({
  agents: [shell('echo', 'cat', { roles: ['coder'] }), scripted('actor', 'command'), external('person')],
});

const tasksOf = async (runId, filter = {}) => (await host.ws.listTasks({ runId, ...filter })).items.toReversed();
const team = (prompt, fields = {}) =>
  ask('all', undefined, prompt, { bodyKey: 'team.dispatch', teamId: 't', ...fields });
const each = (agentId, extras = {}, fields = {}) =>
  ask('each', agentId, '{{item.n}}', {
    bodyKey: 'flow.forEach',
    extras: { iterableKey: 'list', ...extras },
    ...fields,
  });
const list = (...values) => ({ input: { list: values.map((n) => ({ n })) } });

describe('conversation.promptAgent', () => {
  test('five parallel steps share one agent, and each gets its own answer', async () => {
    const track = tracker();
    const names = ['a', 'b', 'c', 'd', 'e'];
    const id = await host.start(names.map((name) => ask(name, 'actor', [track.hold, submit(name)])));
    await track.started(5);
    track.release();
    expect((await host.ws.wait(id)).state).toEqual({ a: 'a', b: 'b', c: 'c', d: 'd', e: 'e' });
    expect(await tasksOf(id)).toHaveLength(5);
  });

  test('a role goes to the agent that has it, else to "*", else the step says what to add', async () => {
    const steps = [
      ask('a', 'role:coder', 'hello'),
      ask('b', 'role:qa', 'hello', { after: 'a', retryPolicy: { maxAttempts: 3 } }),
    ];
    const lacking = await host.run(steps);
    expect(lacking.error).toMatch(/No agent has the role "qa". Add one under "agents" in runchart.yaml/);
    expect((await host.run([ask('a', 'role:codr', 'hello')])).error).toContain('Did you mean "coder"?');
    expect(stepOf(lacking, 'b').attempts).toBe(1);
    await host.ws.putAgent(shell('any', 'echo anything', { roles: ['*'] }));
    expect((await host.run(steps)).state).toEqual({ a: 'hello', b: 'anything' });
  });

  test('each attempt has a task of its own, and the thread keeps prompts and replies', async () => {
    await host.ws.putAgent(shell('flaky', '[ -e tried ] || { touch tried; exit 1; }; echo well'));
    const run = await host.run([ask('a', 'flaky', 'How?', { retryPolicy: { maxAttempts: 2, initialDelayMs: 0 } })]);
    const tasks = await tasksOf(run.id);
    expect(tasks).toMatchObject([
      { attempt: 1, status: 'failed' },
      { attempt: 2, status: 'completed' },
    ]);
    const { items } = await host.ws.listMessages(tasks[0].spaceId);
    expect(items.map(({ content }) => content)).toEqual(['How?', 'How?', 'well']);
  });

  test('an external agent suspends the step, which submit answers', async () => {
    const { id, steps } = await host.runUntilIdle([ask('a', 'person', 'Well?')]);
    const [task] = await tasksOf(id);
    expect(steps.at(-1).waitingFor).toMatchObject({ kind: 'tasks', ids: [task.id] });
    await host.ws.submit(id, 'a', 'yes');
    expect((await host.ws.wait(id)).state).toEqual({ a: 'yes' });
  });

  test('a dry run starts no agent', async () => {
    const track = tracker();
    await host.ws.putTeam({ id: 't', members: ['actor'] });
    const gate = ask('gate', 'actor', [track.mark], { bodyKey: 'human.gate' });
    const steps = [ask('a', 'actor', [track.mark], { outputSchema: verdict }), team([track.mark]), each('actor'), gate];
    const run = await host.run(steps, { dryRun: true, ...list(1) });
    expect(run).toMatchObject({ status: 'completed', state: { a: { verdict: 'ship' }, all: [expect.anything()] } });
    expect([...track.starts(), ...(await tasksOf(run.id))]).toEqual([]);
  });
});

describe('team.dispatch', () => {
  test('gives a list in member order, whoever answers first and however', async () => {
    await host.ws.putTeam({ id: 't', members: ['person', 'role:coder'] });
    const { id } = await host.runUntilIdle([team('Hello')]);
    await host.ws.submit(id, 'all', 'late');
    expect((await host.ws.wait(id)).state.all).toEqual(['late', 'Hello']);
    expect(await logText(host.ws, id)).toBe('[echo] Hello\n');
    await host.ws.putTeam({ id: 't', members: ['echo'] });
    expect((await host.run([team('Hello')])).state.all).toEqual(['Hello']);
  });

  test("one member's failure stops the others", async () => {
    const track = tracker();
    await host.ws.putAgent(shell('quitter', `until [ -s ${track.mark.mark[0]} ]; do sleep 0.02; done; exit 3`));
    await host.ws.putTeam({ id: 't', members: ['actor', 'quitter', 'person'] });
    const run = await host.run([team([track.hold])]);
    expect(run.error).toMatch(/"quitter" exited with code 3/);
    expect((await tasksOf(run.id)).map(({ status }) => status)).toEqual(['cancelled', 'failed', 'cancelled']);
    await track.gone();
  });

  test('a leader delegates to members alone, pays for each part once, and its open parts end with it', async () => {
    await host.ws.putTeam({ id: 't', leader: 'actor', members: ['actor', 'person'] });
    const track = tracker();
    const delegate = (agentId, prompt) => ({ call: ['delegate_task', { agentId, prompt }] });
    const part = delegate('actor', JSON.stringify([track.mark, report({ costCents: 5 }), submit('part')]));
    const actions = [part, part, delegate('echo', 'x'), delegate('person', 'Well?')];
    const id = await host.start([team(actions, { dispatchMode: 'manager' })]);
    await until(async () => (await tasksOf(id, { agentId: 'person' })).length > 0);
    await host.ws.submit(id, 'all', 'whole');
    expect(await host.ws.wait(id)).toMatchObject({ state: { all: 'whole' }, costCents: 5 });
    const log = await logText(host.ws, id);
    expect(log.split('delegate_task gave: {"status":"completed","output":"part"}')).toHaveLength(3);
    expect(log).toContain('"echo" is not a member of this team');
    expect(track.starts()).toHaveLength(1);
    const [leader, ...parts] = await tasksOf(id);
    expect(parts).toMatchObject([
      { parentTaskId: leader.id, status: 'completed', costCents: 5 },
      { parentTaskId: leader.id, status: 'cancelled' },
    ]);
  });
});

describe('flow.forEach', () => {
  test('joins the pieces into one task, and needs none for an empty list', async () => {
    const run = await host.run([each('echo')], list('a', 'b'));
    expect(run.state.each).toBe('a\n---\nb');
    expect(await tasksOf(run.id)).toHaveLength(1);
    expect((await host.run([each('nobody')], list())).state.each).toEqual([]);
    expect((await host.run([each('echo')], { input: { list: 'a' } })).error).toMatch(/"list" must be a list/);
  });

  test('fans out so many at a time, and checks each answer', async () => {
    await host.ws.putAgent(shell('alone', 'mkdir busy && cat && rmdir busy'));
    const step = each('alone', { fanOut: true, concurrency: 1 }, { outputSchema: { type: 'number' } });
    expect((await host.run([step], list(3, 1, 2))).state.each).toEqual([3, 1, 2]);
  });

  test('opens external tasks so many at a time', async () => {
    const { id } = await host.runUntilIdle([each('person', { fanOut: true, concurrency: 2 })], list('a', 'b', 'c'));
    for (const open of [['a', 'b'], ['a', 'c'], ['a']]) {
      const tasks = await tasksOf(id, { status: 'open' });
      expect(tasks.map(({ prompt }) => prompt)).toEqual(open);
      await host.ws.completeTask(tasks.at(-1).id, { output: tasks.at(-1).prompt.toUpperCase() });
    }
    expect((await host.ws.wait(id)).state.each).toEqual(['A', 'B', 'C']);
  });
});

test('only a submitted answer of its agent decides a gate', async () => {
  const gate = (agentId, prompt) => [ask('gate', agentId, prompt, { bodyKey: 'human.gate' })];
  const rejection = { decision: 'rejected', reason: 'No tests' };
  expect(await host.run(gate('actor', [submit(rejection)]))).toMatchObject({
    status: 'completed',
    state: { gate: rejection },
  });
  expect((await host.run(gate('echo', '{"decision":"approved"}'))).error).toMatch(
    /without calling the tool submit_output/,
  );
});

describe('a budget', () => {
  test('stops every agent, fails the run and is published', async () => {
    const listener = await host.runUntilIdle([
      { id: 'hear', bodyKey: 'flow.waitForEvent', extras: { eventType: 'BudgetThresholdCrossed' }, outputKey: 'heard' },
    ]);
    const [idle, spender] = [tracker(), tracker()];
    const spend = [report({ costCents: 6 }), spender.hold, report({ costCents: 6 }), idle.hold];
    const steps = [ask('a', 'actor', [idle.hold]), ask('b', 'actor', spend, { continueOnFail: true })];
    const id = await host.start({ maxCostCents: 10, steps });
    await Promise.all([idle.started(), spender.started()]);
    expect(await host.ws.getRun(id)).toMatchObject({ status: 'running', costCents: 6 });
    spender.release();
    expect(await host.ws.wait(id)).toMatchObject({
      status: 'failed',
      costCents: 12,
      error: expect.stringContaining('maxCostCents'),
    });
    await Promise.all([idle.gone(), spender.gone()]);
    const crossed = { scope_type: 'run', scope_id: id, spent_cents: 12, budget_cents: 10, is_hard_stop: true };
    expect((await host.ws.wait(listener.id)).state.heard).toMatchObject(crossed);
  });

  test('warns once of each agent whose work it cannot count', async () => {
    const steps = [
      ask('a', 'echo', 'x'),
      ask('b', 'echo', 'x'),
      ask('c', 'actor', [report({ tokens: 9 })], { after: 'a' }),
    ];
    const run = await host.run({ maxCostCents: 10, steps });
    expect(run.warnings).toEqual([
      'The agent "echo" reported no usage, so maxCostCents does not count its work',
      'The agent "actor" reported only tokens and has no price, so maxCostCents does not count its work',
    ]);
    expect((await host.ws.listRuns()).items[0].warnings).toEqual(run.warnings);
    expect((await host.run([steps[0]])).warnings).toEqual([]);
  });
});
