import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { fail, hang, set, step, stepOf, until, useEngine, waitFor } from '../support/index.ts';

const host = useEngine();

async function calling(childSteps: object[], extras: object = {}, fields: object = {}) {
  const templateId = await host.save(childSteps);
  return { id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId, ...extras }, ...fields };
}
const childrenOf = async (id: string) => (await host.ws.listRuns({ parentPipelineRunId: id })).items.reverse();
const echo = step('echo', ({ input }) => StepResult.ok({ mutatedState: { got: input } }));

describe('one call', () => {
  test("passes the inputKeys and gives the child's state, or one key of it", async () => {
    const input = { x: 1, nil: null, other: 2 };
    const run = await host.run([await calling([echo], {}, { inputKeys: ['x', 'nil'] })], { input });
    expect(run.state).toEqual({ subflow_result: { got: { x: 1, nil: null } } });
    const narrowed = await calling([echo], { resultKey: 'got.x' }, { inputKeys: ['x'], outputKey: 'r' });
    expect((await host.run([narrowed], { input })).state).toEqual({ r: 1 });
  });

  test("leaves out a skipped step's output, and names any other missing key", async () => {
    const skipped = set('x', 1, { extras: { runWhen: { key: 'never', in: [1] } } });
    const call = await calling([echo], {}, { inputKeys: ['x'] });
    const run = await host.run([skipped, { ...call, kind: 'join', after: ['x'] }]);
    expect(run.state).toEqual({ subflow_result: { got: {} } });
    expect((await host.run([{ ...call, inputKeys: ['nowhere'] }])).error).toContain('nowhere');
    expect((await host.run([await calling([echo], { resultKey: 'absent' })])).error).toContain('"absent"');
  });

  test('fails with a child that fails, is cancelled, is unknown or is its own ancestor', async () => {
    expect((await host.run([await calling([fail('inner')])])).error).toContain('inner broke');
    const id = await host.start([await calling([waitFor('never')])]);
    await host.ws.cancel((await until(async () => (await childrenOf(id))[0])).id);
    expect((await host.ws.wait(id)).error).toContain('cancelled');
    const steps = [await calling([echo], { templateId: 'selfish' })];
    expect((await host.run(steps)).error).toContain('selfish');
    expect((await host.run({ id: 'selfish', steps })).error).toContain('selfish');
  });
});

describe('a call per item', () => {
  const double = step('double', ({ input: { n } }) =>
    n === 'bad' ? StepResult.failed('bad item') : StepResult.ok({ mutatedState: { twice: Number(n) * 2 } }),
  );
  const each = { iterableKey: 'list', itemKey: 'n', resultKey: 'twice' };

  test('keeps to its concurrency, and gives the results in item order', async () => {
    const call = await calling([double, waitFor('go')], { ...each, concurrency: 2 });
    const id = await host.start([call], { input: { list: [1, 2, 3] } });
    for (const n of [2, 3, 1]) {
      const open = await until(async () => {
        const children = (await childrenOf(id)).filter(({ status }) => status !== 'completed');
        return children.some(({ input }) => input.n === n) && children;
      });
      expect(open.length).toBeLessThanOrEqual(2);
      await host.ws.send(open.find(({ input }) => input.n === n)?.id as string, { type: 'go' });
    }
    expect((await host.ws.wait(id)).state.subflow_result).toEqual([2, 4, 6]);
  });

  test('fails at the first failure, without waiting for the rest', async () => {
    const call = await calling([double, hang('slow', { after: 'double' })], each);
    expect((await host.run([call], { input: { list: [1, 'bad'] } })).error).toContain('bad item');
  });

  test('lists failures under onItemFailure: continue', async () => {
    const call = await calling([double], { ...each, onItemFailure: 'continue' }, { outputSchema: { type: 'number' } });
    const run = await host.run([call], { input: { list: [1, 'bad', 3] } });
    expect(run.state.subflow_result).toEqual([2, { failed: true, error: expect.stringContaining('bad item') }, 6]);
  });

  test('gives an empty list for no items, and names what is no list', async () => {
    const steps = [await calling([double], each)];
    expect((await host.run(steps, { input: { list: [] } })).state).toEqual({ subflow_result: [] });
    expect((await host.run(steps, { input: { list: '[1]' } })).error).toContain('"list" is not a list');
    expect((await host.run(steps)).error).toContain('"list" has no value');
  });
});

describe('a loop', () => {
  const add = step('add', ({ input }) =>
    StepResult.ok({ mutatedState: { sum: Number(input.sum) + Number(input.round) } }),
  );
  const over = (right: number) => ({ type: 'comparison', left: '{{sum}}', op: 'gt', right });

  test("feeds each round the last one's state, up to maxRounds", async () => {
    const loop = async (extras: object) =>
      host.run([await calling([add], extras, { inputKeys: ['sum'] })], { input: { sum: 100 } });
    expect((await loop({ until: over(105), maxRounds: 3 })).state).toEqual({ subflow_result: { sum: 106 } });
    const endless = await loop({ until: over(1000) });
    expect(endless.error).toContain('5 rounds');
    expect((await childrenOf(endless.id)).map(({ input }) => input.round)).toEqual([1, 2, 3, 4, 5]);
  });

  test("asks a child's gate in every round, across a restart", async () => {
    const approved = { type: 'comparison', left: 'approval_decision.decision', op: 'equals', right: 'approved' };
    const id = await host.start([await calling([{ id: 'gate', bodyKey: 'human.gate' }], { until: approved })]);
    for (const [index, decision] of ['rejected', 'approved'].entries()) {
      const child = await host.idle((await until(async () => (await childrenOf(id))[index])).id);
      expect(child.input).toEqual({ round: index + 1 });
      if (index === 1) await host.restart();
      await host.ws.submit(child.id, 'gate', { decision });
    }
    expect((await host.ws.wait(id)).state.subflow_result).toEqual({ approval_decision: { decision: 'approved' } });
  });

  test('cannot also go over a list', async () => {
    await expect(host.save([await calling([add], { until: over(1), iterableKey: 'x' })])).rejects.toThrow('not both');
  });
});

test.each([
  [{ iterableKey: 'sample' }, 0],
  [{ until: { type: 'comparison', left: 'never', op: 'exists' } }, 1],
  [{ resultKey: 'absent' }, 1],
])('a dry run of %j reaches the end', async (extras, children) => {
  const call = await calling([fail('inner')], extras, { after: 'make', inputKeys: ['sample', 'unknown'] });
  const run = await host.run([{ id: 'make', script: 'exit 1', outputKey: 'sample' }, call], { dryRun: true });
  expect(stepOf(run, 'call')).toMatchObject({ status: 'completed', error: null });
  expect(await childrenOf(run.id)).toHaveLength(children);
});

test("in a dry run, samples fit the child's inputs and the step's schema", async () => {
  const inputs = [
    { key: 'n', type: 'number' },
    { key: 'flag', type: 'boolean', required: true },
    { key: 'size', type: 'select', options: ['s', 'm'], required: true },
    { key: 'notes', type: 'multiline', required: true },
  ];
  const templateId = await host.save({ inputs, steps: [echo] });
  const fields = { after: 'make', inputKeys: ['n'], outputSchema: { type: 'integer' } };
  const call = { id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId }, ...fields };
  const run = await host.run([{ id: 'make', script: 'exit 1', outputKey: 'n' }, call], { dryRun: true });
  expect(run).toMatchObject({ error: null, state: { subflow_result: expect.any(Number) } });
});
