import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import {
  ask,
  fail,
  hang,
  latch,
  pass,
  set,
  statuses,
  step,
  stepOf,
  until,
  useEngine,
  waitFor,
} from '../support/index.ts';

const host = useEngine();
const twice = { maxAttempts: 2, initialDelayMs: 1 };
const idsOf = (run, stepId) => stepOf(run, stepId).waitingFor?.ids;

describe('tasks', () => {
  const delegate = (id, count, fields, request = { prompt: 'Do it' }) =>
    step(
      id,
      ({ createTask }) =>
        StepResult.suspendUntilTasksComplete(Array.from({ length: count }, () => createTask(request))),
      {
        outputKey: id,
        ...fields,
      },
    );
  const waitForNames = (id, names, fields) =>
    step(id, () => StepResult.suspendUntilTasksComplete(names), { outputKey: id, ...fields });

  test("one task gives its output, and several give a list in the ids' order", async () => {
    const run = await host.runUntilIdle([delegate('one', 1), delegate('three', 3)]);
    await host.ws.completeTask(idsOf(run, 'one')[0], { output: 'only' });
    for (const index of [2, 0, 1]) {
      expect(statuses(await host.ws.getRun(run.id)).three).toBe('suspended');
      await host.ws.completeTask(idsOf(run, 'three')[index], { output: index });
    }
    expect((await host.idle(run.id)).state).toEqual({ one: 'only', three: [0, 1, 2] });
  });

  test('a wait for no tasks ends at once', async () => {
    expect((await host.run([delegate('none', 0)])).state).toEqual({ none: [] });
  });

  test('a failed task fails the attempt, and the next attempt has its own', async () => {
    const run = await host.runUntilIdle([delegate('a', 1, { retryPolicy: twice })]);
    const [first] = idsOf(run, 'a');
    await host.ws.completeTask(first, { error: 'first try' });
    const [second] = idsOf(await host.idle(run.id), 'a');
    expect(second).not.toBe(first);
    await expect(host.ws.completeTask(first, { output: 1 })).rejects.toMatchObject({ code: 'conflict' });
    await host.ws.completeTask(second, { error: 'second try' });
    expect(await host.ws.wait(run.id)).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('second try'),
    });
  });

  test("an output that breaks the task's schema is refused, and the task stays open", async () => {
    const run = await host.runUntilIdle([delegate('a', 1, {}, { schema: { type: 'number' } })]);
    const [task] = idsOf(run, 'a');
    await expect(host.ws.completeTask(task, { output: 'seven' })).rejects.toMatchObject({ code: 'invalid-output' });
    await host.ws.completeTask(task, { output: 7 });
    expect((await host.ws.wait(run.id)).state).toEqual({ a: 7 });
  });

  test('a task ends once, and not after its run', async () => {
    const run = await host.runUntilIdle([delegate('a', 2)]);
    const [first, second] = idsOf(run, 'a');
    const outcomes = await Promise.allSettled([1, 2].map((output) => host.ws.completeTask(first, { output })));
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual(['conflict', undefined]);
    await host.ws.cancel(run.id);
    await expect(host.ws.completeTask(second, { output: 3 })).rejects.toMatchObject({ code: 'conflict' });
  });

  test('submit answers a step that waits for one task of its own', async () => {
    const { id } = await host.runUntilIdle([delegate('a', 1)]);
    await host.ws.submit(id, 'a', 'by hand');
    expect((await host.ws.wait(id)).state).toEqual({ a: 'by hand' });
  });

  test("another workspace cannot end this one's task", async () => {
    const run = await host.runUntilIdle([delegate('a', 1)]);
    await Promise.allSettled([host.engine.completeTask(idsOf(run, 'a')[0], { output: 'foreign' })]);
    await host.ws.completeTask(idsOf(run, 'a')[0], { output: 'own' });
    expect((await host.ws.wait(run.id)).state).toEqual({ a: 'own' });
  });

  test('a name that is completed before its step waits is kept, and consumed once', async () => {
    const { id } = await host.runUntilIdle([
      waitFor('go'),
      waitForNames('a', ['build 7'], { after: 'go' }),
      waitForNames('b', ['build 7'], { after: 'a' }),
    ]);
    await host.ws.completeTask('build 7', { output: 'green' });
    await host.ws.send(id, { type: 'go' });
    await until(async () => statuses(await host.ws.getRun(id)).a === 'completed');
    const run = await host.idle(id);
    expect([run.state.a, statuses(run).b]).toEqual(['green', 'suspended']);
  });

  test('a task that ends before the result that waits for it resumes the step once', async () => {
    const created = latch<string>();
    const ended = latch();
    const body = async ({ createTask }) => {
      const task = createTask();
      created.open(task);
      await ended.promise;
      return StepResult.suspendUntilTasksComplete([task]);
    };
    const id = await host.start([step('a', body, { outputKey: 'a', reducer: 'sum' })]);
    await host.ws.completeTask(await created.promise, { output: 1 });
    ended.open();
    expect((await host.ws.wait(id)).state).toEqual({ a: 1 });
  });

  test('names completed just as their steps suspend are never lost', async () => {
    const body = ({ input }) => StepResult.suspendUntilTasksComplete([input.name]);
    const templateId = await host.save([step('a', body, { outputKey: 'a' })]);
    const names = Array.from({ length: 30 }, (_, index) => `name ${index}`);
    const outputs = names.map(async (name) => {
      const { id } = await host.ws.start(templateId, { input: { name } });
      await host.ws.completeTask(name, { output: name });
      return (await host.ws.wait(id)).state.a;
    });
    expect(await Promise.all(outputs)).toEqual(names);
  });
});

describe('children', () => {
  const call = (id, templateId, fields, input) =>
    step(id, ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(templateId, { input })]), {
      outputKey: id,
      ...fields,
    });
  const childrenOf = async (id) => (await host.ws.listRuns({ parentPipelineRunId: id })).items;
  const untilChild = (id, status) => until(async () => (await childrenOf(id)).find((child) => child.status === status));

  test("a child gets its input, and its state is the step's output", async () => {
    const child = await host.save([step('double', ({ input }) => StepResult.ok({ mutatedState: { n: input.n * 2 } }))]);
    const run = await host.run([call('a', child, {}, { n: 21 })]);
    expect(run.state).toEqual({ a: { n: 42 } });
    expect(await childrenOf(run.id)).toMatchObject([
      { templateId: child, parentPipelineRunId: run.id, input: { n: 21 } },
    ]);
  });

  test('with one worker slot, a parent and its child finish', async () => {
    await host.restart({ concurrency: 1 });
    const middle = await host.save([call('inner', await host.save([set('leaf', 1)]))]);
    expect((await host.run([call('outer', middle)])).state).toEqual({ outer: { inner: { leaf: 1 } } });
  });

  test('a failed child fails the attempt, and each attempt starts its own', async () => {
    const run = await host.run([call('a', await host.save([fail('inner')]), { retryPolicy: twice })]);
    expect(run).toMatchObject({ status: 'failed', error: expect.stringContaining('inner broke') });
    expect(await childrenOf(run.id)).toHaveLength(2);
  });

  test('a cancelled child fails the attempt', async () => {
    const id = await host.start([call('a', await host.save([ask('inner')]))]);
    const child = await untilChild(id, 'suspended');
    expect(stepOf(await host.ws.getRun(id), 'a').waitingFor).toMatchObject({ kind: 'tasks', childRunIds: [child.id] });
    await host.ws.cancel(child.id);
    expect((await host.ws.wait(id)).status).toBe('failed');
  });

  test('nobody outside can end the wait for a child', async () => {
    const id = await host.start([call('a', await host.save([ask('inner')]))]);
    const child = await untilChild(id, 'suspended');
    await Promise.allSettled([host.ws.completeTask(child.id, { output: 'forged' }), host.ws.submit(id, 'a', 'forged')]);
    await host.ws.submit(child.id, 'inner', 'real');
    expect((await host.ws.wait(id)).state).toEqual({ a: { inner: 'real' } });
  });

  test('cancelling a parent cancels its descendants', async () => {
    const middle = await host.save([call('inner', await host.save([hang('leaf')]))]);
    const id = await host.start([call('outer', middle)]);
    const child = await untilChild(id, 'suspended');
    const grandchild = await untilChild(child.id, 'running');
    await host.ws.cancel(id);
    for (const run of [child, grandchild]) expect((await host.ws.wait(run.id)).status).toBe('cancelled');
  });

  test('a child is cancelled when its attempt ends, though the parent goes on', async () => {
    const id = await host.start([call('a', await host.save([ask('inner')]), { continueOnFail: true }), ask('open')]);
    const child = await untilChild(id, 'suspended');
    await host.ws.kill(id, 'a');
    expect((await host.ws.wait(child.id)).status).toBe('cancelled');
    expect((await host.idle(id)).status).toBe('suspended');
  });

  test('no child starts for an attempt that fails before it waits', async () => {
    const child = await host.save([pass('inner')]);
    const run = await host.run([step('a', ({ startChild }) => StepResult.failed(`dropped ${startChild(child)}`))]);
    expect((await host.ws.listRuns()).items.map(({ id }) => id)).toEqual([run.id]);
  });

  test('a step that completes without waiting for its child leaves a warning that none started', async () => {
    const child = await host.save([pass('inner')]);
    const run = await host.run([step('a', ({ startChild }) => startChild(child) && StepResult.ok())]);
    expect(run.warnings).toEqual([expect.stringMatching(/"a" did not wait .* never started/)]);
    expect((await host.ws.listRuns()).items.map(({ id }) => id)).toEqual([run.id]);
  });

  test('a child that ends before its parent waits for it resumes the parent once', async () => {
    const child = await host.save([set('n', 1)]);
    const outcomes = [];
    const script = {
      run: ({ startChild }) => StepResult.suspendUntilEvent('go', { memo: startChild(child) }),
      resume: ({ memo }, { tasks }) => {
        if (!tasks) return StepResult.suspendUntilTasksComplete([memo]);
        outcomes.push(tasks);
        return StepResult.ok();
      },
    };
    const id = await host.start([step('a', script)]);
    const ended = await untilChild(id, 'completed');
    await host.ws.send(id, { type: 'go' });
    await host.ws.wait(id);
    expect(outcomes).toEqual([[{ id: ended.id, output: { n: 1 } }]]);
  });

  test('children start so many at a time, and give a list in order', async () => {
    let [executing, most] = [0, 0];
    const nap = {
      run: () => {
        most = Math.max(most, ++executing);
        return StepResult.suspendUntil(Date.now() + 100);
      },
      resume: ({ input }) => {
        executing--;
        return StepResult.ok({ mutatedState: input });
      },
    };
    const child = await host.save([step('nap', nap)]);
    const inputs = [0, 1, 2, 3, 4].map((n) => ({ n }));
    const body = ({ startChild }) =>
      StepResult.suspendUntilTasksComplete(
        inputs.map((input) => startChild(child, { input })),
        { concurrency: 2 },
      );
    expect((await host.run([step('a', body, { outputKey: 'a' })])).state).toEqual({ a: inputs });
    expect(most).toBe(2);
  });

  test('failFast ends the wait at the first failure, and cancels the other children', async () => {
    const templates = [await host.save([ask('open')]), await host.save([fail('inner')])];
    const body = ({ startChild }) =>
      StepResult.suspendUntilTasksComplete(
        templates.map((id) => startChild(id)),
        { failFast: true },
      );
    const run = await host.run([step('a', body)]);
    expect(run.error).toContain('inner broke');
    await untilChild(run.id, 'cancelled');
  });

  test("a child waits in its template's queue", async () => {
    const child = await host.save({ maxParallelRuns: 1, steps: [waitFor('go')] });
    const first = await host.ws.start(child);
    const id = await host.start([call('a', child)]);
    const queued = await untilChild(id, 'queued');
    await host.ws.send(queued.id, { type: 'go', data: 'child' });
    await host.ws.cancel(first.id);
    expect((await host.ws.wait(id)).state).toEqual({ a: { go: 'child' } });
  });

  test.each([
    ['does not exist', undefined, 'the_child'],
    ['is disabled', { isEnabled: false }, 'the_child'],
    ['lacks an input', { inputs: [{ key: 'needed', required: true }] }, 'needed'],
  ])('calling a template that %s fails the step by name', async (_, fields, name) => {
    if (fields) await host.save({ id: 'the_child', ...fields, steps: [pass('inner')] });
    expect(stepOf(await host.run([call('a', 'the_child')]), 'a')).toMatchObject({
      status: 'failed',
      error: expect.stringContaining(name),
    });
  });

  test('a template cannot be its own ancestor', async () => {
    await host.save({ id: 'pong', steps: [call('a', 'ping')] });
    expect(await host.run({ id: 'ping', steps: [call('a', 'pong')] })).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('ping'),
    });
    expect((await host.ws.listRuns()).items).toHaveLength(2);
  });
});
