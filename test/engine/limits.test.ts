import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { ask, logText, pass, set, statuses, step, stepOf, useEngine, waitFor } from '../support/index.ts';

const MiB = 2 ** 20;
const naming = (name) => expect.stringMatching(new RegExp(`limit.*${name}`, 's'));
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);
const passes = (count, fields) => Array.from({ length: count }, (_, index) => pass(`s${index}`, fields?.(index)));

describe('the defaults', () => {
  const host = useEngine();

  test('they are as documented', () => {
    expect(host.engine.limits).toMatchObject({
      templateBytes: 2 * MiB,
      steps: 2000,
      parallelBranches: 256,
      nesting: 64,
      outputBytes: 4 * MiB,
      stateBytes: 32 * MiB,
      requestBytes: 8 * MiB,
      webhookBytes: 25 * MiB,
      callDepth: 16,
    });
  });

  test('an output just within its limit is kept, and one past it is not', async () => {
    const big = 'x'.repeat(4 * MiB - 100);
    const run = await host.run([set('fits', big), set('over', big + 'x'.repeat(200), { after: 'fits' })]);
    expect(run.state.fits === big).toBe(true);
    expect(stepOf(run, 'over').error).toEqual(naming('outputBytes'));
  });

  test('a value nested far past the stack is refused like any other', async () => {
    expect((await host.run([set('a', nested(100_000))])).error).toEqual(naming('nesting'));
    await expect(host.start([pass('a')], { input: { deep: nested(100_000) } })).rejects.toMatchObject({
      code: 'limit',
    });
  });

  test('the longest chain runs', async () => {
    const run = await host.run(passes(1999, (index) => ({ after: index ? `s${index - 1}` : undefined })));
    expect(run.steps.filter(({ status }) => status === 'completed')).toHaveLength(2000);
  });
});

describe('as options', () => {
  const host = useEngine({
    limits: {
      templateBytes: 5000,
      steps: 10,
      parallelBranches: 4,
      nesting: 12,
      outputBytes: 1000,
      stateBytes: 2000,
      logBytes: 500,
      requestBytes: 4000,
      callDepth: 3,
      keptEvents: 2,
    },
  });
  const text = (length) => 'x'.repeat(length);

  test.each([
    ['templateBytes', { description: text(5000), steps: passes(1) }],
    ['steps', passes(11, (index) => ({ after: index ? `s${index - 1}` : undefined }))],
    ['parallelBranches', passes(5)],
  ])('a template past %s is refused', async (name, template) => {
    await expect(host.save(template)).rejects.toMatchObject({ issues: [{ code: 'limit', message: naming(name) }] });
  });

  test.each([
    ['outputBytes', text(1001)],
    ['outputBytes', 'é'.repeat(600)],
    ['nesting', nested(13)],
  ])('an output past %s fails its step and writes nothing', async (name, value) => {
    const run = await host.run([set('a', value)]);
    expect([stepOf(run, 'a').error, run.state]).toEqual([naming(name), {}]);
  });

  test('of steps that end together, the one that would overfill the state fails', async () => {
    const run = await host.run(
      ['a', 'b', 'c'].map((id) => set(id, text(800), { outputKey: 'all', reducer: 'append', continueOnFail: true })),
    );
    expect(run.state.all).toHaveLength(2);
    expect(Object.values(run.state._stepErrors)).toEqual([naming('stateBytes')]);
  });

  test('neither an overwritten value nor the input counts toward the state', async () => {
    const steps = ['a', 'b', 'c', 'd'].map((id) => set(id, text(900), { outputKey: 'same' }));
    expect((await host.run(steps, { input: { big: text(3000) } })).status).toBe('completed');
  });

  test('the size of the state is known after the run is restored', async () => {
    const { id } = await host.runUntilIdle([
      set('a', text(900)),
      set('b', text(900)),
      waitFor('go'),
      set('c', text(900), { after: 'go' }),
    ]);
    await host.ws.send(id, { type: 'go' });
    expect((await host.ws.wait(id)).error).toEqual(naming('stateBytes'));
  });

  test('an input past requestBytes is refused', async () => {
    await expect(host.start([pass('a')], { input: { big: text(4001) } })).rejects.toMatchObject({
      code: 'limit',
      message: naming('requestBytes'),
    });
  });

  test('an answer past outputBytes is refused, and the step keeps waiting', async () => {
    const { id } = await host.runUntilIdle([ask('a')]);
    await expect(host.ws.submit(id, 'a', text(1001))).rejects.toMatchObject({ message: naming('outputBytes') });
    expect(statuses(await host.ws.getRun(id)).a).toBe('suspended');
  });

  test('a run keeps only so many events, and still takes one that a step waits for', async () => {
    const { id } = await host.runUntilIdle([waitFor('go')]);
    const stray = () => host.ws.send(id, { type: 'stray' });
    await stray();
    await stray();
    await expect(stray()).rejects.toMatchObject({ code: 'limit', message: naming('keptEvents') });
    await host.ws.send(id, { type: 'go' });
    expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('a log is cut, says so, and the step goes on', async () => {
    const chatter = ({ log }) => {
      for (let line = 0; line < 100; line++) log(text(99));
      return StepResult.ok();
    };
    const run = await host.run([step('a', chatter)]);
    const log = await logText(host.ws, run.id);
    expect([run.status, log]).toEqual(['completed', naming('logBytes')]);
    expect(log.length).toBeLessThan(700);
  });

  test('calls go only so deep', async () => {
    const chain = [await host.save([pass('leaf')])];
    while (chain.length < 6) {
      const child = chain.at(-1);
      chain.push(
        await host.save([step('call', ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(child)]))]),
      );
    }
    const runOf = async (templateId) => host.ws.wait((await host.ws.start(templateId)).id);
    expect((await runOf(chain[2])).status).toBe('completed');
    expect((await runOf(chain[5])).error).toEqual(naming('callDepth'));
  });
});
