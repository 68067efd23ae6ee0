import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { fail, hang, pass, set, statuses, step, terminal, until, untilStep, useEngine } from '../support/index.ts';
import { approved, useNotes } from './notes.ts';

const host = useEngine();
const { notes, note } = useNotes();
const tell = (id = 'tell', fields = {}) => note(id, `${id} {{$run.status}} {{$run.failedStep}}`, fields);

test('a handler that fails or returns terminal stops no other, and the run keeps its first error', async () => {
  const onFailure = [
    fail('first'),
    step('second', () => StepResult.terminal()),
    note('third', '{{$run.error}} <{{url}}>'),
  ];
  const run = await host.run({
    steps: [fail('build'), set('url', 'x', { after: 'build' })],
    onFailure,
    finally: [tell()],
  });
  expect(run).toMatchObject({ status: 'failed', error: 'Step "build" failed: build broke' });
  expect(notes).toEqual(['Step "build" failed: build broke <>', 'tell failed build']);
});

test('they start only when the stopped steps have returned', async () => {
  const slow = step(
    'slow',
    ({ signal }) =>
      new Promise((resolve) =>
        signal.addEventListener('abort', () => setTimeout(() => resolve(notes.push('gone')), 100)),
      ),
  );
  const id = await host.start({ steps: [slow], finally: [tell()] });
  await untilStep(host.ws, id, 'slow', 'running');
  expect((await host.ws.cancel(id)).status).toBe('running');
  expect((await host.ws.wait(id)).status).toBe('cancelled');
  expect(notes).toEqual(['gone', 'tell cancelled ']);
});

test('only a second cancel stops them, and a run whose finally was stopped is not completed', async () => {
  const id = await host.start({ steps: [pass('a')], finally: [hang('tidy'), tell()] });
  await untilStep(host.ws, id, 'tidy', 'running');
  expect((await host.ws.cancel(id)).status).toBe('running');
  const run = await host.ws.cancel(id);
  expect(run.status).toBe('cancelled');
  expect(statuses(run)).toMatchObject({ tidy: 'cancelled', tell: 'pending' });
});

test('they run after a budget, a guard and a restart, and not for a run that never left the queue', async () => {
  const spend = step('spend', ({ addCost }) => {
    addCost({ cents: 5 });
    return StepResult.ok();
  });
  await host.run({ maxCostCents: 1, steps: [spend], onFailure: [tell('budget')] });
  const waits = step('waits', () => StepResult.suspendUntilEvent('never'), { extras: { suspendTimeoutMs: 1 } });
  await host.run({ steps: [waits], onFailure: [tell('guard')] });

  const template = await host.save({
    maxParallelRuns: 1,
    steps: [fail('a')],
    finally: [{ id: 'ok', ask: '?' }, tell()],
  });
  const [first, second] = [await host.ws.start(template), await host.ws.start(template)];
  await host.idle(first.id);
  expect((await host.ws.cancel(second.id)).status).toBe('cancelled');
  await host.restart();
  await host.ws.submit(first.id, 'ok', approved);
  expect((await host.ws.wait(first.id)).status).toBe('failed');
  expect(notes).toEqual(['budget failed ', 'guard failed waits', 'tell failed a']);
});

test('after a failed finally, a retry runs only the handlers, and not what a terminal cut off', async () => {
  const steps = [note('a'), terminal('end', { after: 'a' }), hang('slow')];
  const { id, status } = await host.run({ steps, finally: [note('tidy', 'tidy', { failsOnceOn: ['tidy'] })] });
  expect(status).toBe('failed');
  await host.ws.retry(id);
  expect((await host.ws.wait(id)).status).toBe('completed');
  expect(notes).toEqual(['a', 'tidy', 'tidy']);
});

describe('on a block', () => {
  test("an inner block's handlers run before the outer ones, when a step beside it fails", async () => {
    const id = await host.start({
      steps: [{ id: 'block', steps: [hang('slow')], finally: [tell('inner')] }, hang('beside')],
      finally: [tell('outer')],
    });
    await untilStep(host.ws, id, 'slow', 'running');
    await host.ws.kill(id, 'beside');
    await host.ws.wait(id);
    expect(notes).toEqual(['inner cancelled ', 'outer failed beside']);
  });

  test("a block's own timeout makes its handlers see a failure", async () => {
    await host.run([
      { id: 'block', timeoutMs: 50, steps: [hang('slow')], onFailure: [note('undo', '{{$run.error}}')] },
    ]);
    expect(notes).toEqual(['It timed out after 50 ms (timeoutMs)']);
  });

  test("a loop's handlers run once", async () => {
    const run = await host.run([
      note('all', '{{item}}', { each: [1, 2], concurrency: 1, outputKey: 'out', finally: [tell()] }),
    ]);
    expect(run.state.out).toEqual(['1', '2']);
    expect(notes).toEqual(['1', '2', 'tell completed ']);
    expect(run.steps.map(({ id }) => id)).toEqual(['trigger', 'all', 'tell']);
  });

  test('a second cancel stops the handlers of inner blocks too', async () => {
    const id = await host.start([{ id: 'block', steps: [hang('slow')], finally: [hang('tidy')] }]);
    await host.ws.cancel(id);
    await untilStep(host.ws, id, 'tidy', 'running');
    expect(statuses(await host.ws.cancel(id))).toMatchObject({ block: 'cancelled', tidy: 'cancelled' });
  });
});

describe('undoes', () => {
  const deploy = () => note('deploy', 'deploy', { after: 'build', outputKey: 'log', reducer: 'append' });
  const smoke = () => note('smoke', 'smoke', { after: 'deploy', failsOnceOn: ['smoke'] });
  const rollback = () => note('rollback', 'rollback', { undoes: 'deploy' });

  test.each([
    ['the template', () => ({ steps: [note('build'), deploy(), smoke()], onFailure: [rollback()] })],
    ['a block', () => ({ steps: [{ id: 'b', steps: [note('build'), deploy(), smoke()], onFailure: [rollback()] }] })],
    [
      'a block around the step',
      () => ({ steps: [{ id: 'b', steps: [note('build'), deploy(), smoke()] }], onFailure: [rollback()] }),
    ],
  ])('with the handler on %s, a retry and a fork run the undone step again', async (_, template) => {
    const { id } = await host.run(template());
    const fork = await host.ws.wait((await host.ws.fork(id)).id);
    await host.ws.retry(id);
    for (const run of [fork, await host.ws.wait(id)])
      expect(run).toMatchObject({ status: 'completed', state: { log: ['deploy'] } });
    expect(notes).toEqual(['build', 'deploy', 'smoke', 'rollback', 'deploy', 'smoke', 'deploy', 'smoke']);
  });

  test('a step that a block has undone is not undone again', async () => {
    const block = { id: 'b', steps: [note('build'), deploy(), smoke()], onFailure: [rollback()] };
    await host.run({ steps: [block], onFailure: [note('again', 'again', { undoes: 'deploy' })] });
    expect(notes).toEqual(['build', 'deploy', 'smoke', 'rollback']);
  });

  test('a step that was cancelled while it executed has begun', async () => {
    const id = await host.start({ steps: [hang('deploy')], onFailure: [rollback()] });
    await until(async () => (await host.ws.history(id)).items.some(({ type }) => type === 'step.began'));
    await host.ws.cancel(id);
    await host.ws.wait(id);
    expect(notes).toEqual(['rollback']);
  });
});
