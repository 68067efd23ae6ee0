import { Ajv } from 'ajv';
import { StepResult } from 'runchart';
import { expect, test, vi } from 'vitest';
import { pass, statuses, step, useEngine } from '../support/index.ts';

const host = useEngine();
const dryRun = true;
const supported = { bodyKey: 'test.dryScript' };

test('only bodies that support it execute', async () => {
  const real = vi.fn();
  const report = (ctx) => StepResult.ok({ mutatedState: { sawDryRun: ctx.dryRun } });
  const run = await host.run([step('real', real), step('safe', report, { ...supported, after: 'real' })], { dryRun });
  expect(run).toMatchObject({ status: 'completed', dryRun: true, state: { sawDryRun: true } });
  expect(statuses(run).real).toBe('completed');
  expect(real).not.toHaveBeenCalled();
});

test('another body writes a sample that fits its outputSchema, and later placeholders have a value', async () => {
  const outputSchema = {
    type: 'object',
    required: ['verdict', 'score', 'files'],
    properties: {
      verdict: { enum: ['ship', 'hold'] },
      score: { type: 'integer', minimum: 3 },
      files: { type: 'array', minItems: 2, items: { type: 'string', minLength: 4 } },
    },
  };
  const use = ({ render }) => StepResult.ok({ mutatedState: { text: render('{{review.verdict}} {{plain}}') } });
  const run = await host.run(
    [
      pass('a', { outputKey: 'review', outputSchema }),
      pass('b', { outputKey: 'plain' }),
      step('use', use, { ...supported, after: ['a', 'b'] }),
    ],
    { dryRun },
  );
  expect(run.status).toBe('completed');
  expect(new Ajv().validate(outputSchema, run.state.review)).toBe(true);
});

test.each(['sum', 'append', 'mergeLists', 'mergeMaps'])('samples go through %s', async (reducer) => {
  const fields = { outputKey: 'out', reducer };
  expect((await host.run([pass('a', fields), pass('b', fields)], { dryRun })).status).toBe('completed');
});

test('a router that cannot decide takes its first route', async () => {
  const run = await host.run(
    [
      step('pick', vi.fn(), { kind: 'router' }),
      pass('first', { after: 'pick', route: 'zebra' }),
      pass('second', { after: 'pick', route: 'ant' }),
    ],
    { dryRun },
  );
  expect(statuses(run)).toMatchObject({ first: 'completed', second: 'skipped' });
});

test.each([
  ['an event', () => StepResult.suspendUntilEvent('never')],
  ['an answer', () => StepResult.suspendUntilAnswer()],
  ['a time', () => StepResult.suspendUntil(Date.now() + 3600_000)],
  ['a task', ({ createTask }) => StepResult.suspendUntilTasksComplete([createTask()])],
])('nothing waits for %s', async (_, body) => {
  const run = await host.runUntilIdle([step('a', body, { ...supported, outputKey: 'a' })], { dryRun });
  expect(run.status).toBe('completed');
});

test('its children are dry runs', async () => {
  const real = vi.fn();
  const child = await host.save([step('real', real)]);
  const call = ({ startChild }) => StepResult.suspendUntilTasksComplete([startChild(child)]);
  const run = await host.run([step('call', call, supported)], { dryRun });
  expect((await host.ws.listRuns({ parentPipelineRunId: run.id })).items).toMatchObject([
    { dryRun, status: 'completed' },
  ]);
  expect(real).not.toHaveBeenCalled();
});

test('its keys do not stand in for a real run', async () => {
  const real = vi.fn(() => StepResult.ok());
  const templateId = await host.save([step('real', real)]);
  await host.ws.wait((await host.ws.start(templateId, { dryRun, idempotencyKey: 'order 1' })).id);
  await host.ws.wait((await host.ws.start(templateId, { idempotencyKey: 'order 1' })).id);
  expect(real).toHaveBeenCalledOnce();
});
