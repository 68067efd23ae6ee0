import { check, defineBody, defineTemplate, StepResult } from 'runchart';
import { testPaths } from 'runchart/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { step, useEngine } from '../support/index.ts';

const size = z.object({ size: z.int().min(1) });
const host = useEngine({
  bodies: { 'my.form': defineBody({ outputSchema: size, run: () => StepResult.suspendUntilAnswer() }) },
});

const order = defineTemplate({
  id: 'order',
  inputs: [{ key: 'items', type: 'json', schema: z.array(z.string()), defaultValue: [] }],
  steps: [{ id: 'form', ask: 'Which size?', outputSchema: size }],
});

test('zod schemas hold the input and the answers of a run', async () => {
  expect(check(order)).toMatchObject({ ok: true });
  expect(testPaths(order).length).toBeGreaterThan(0);
  await host.ws.putTemplate(order);
  await expect(order.start(host.ws, { input: { items: [1] } })).rejects.toMatchObject({ code: 'invalid-input' });
  const { id } = await order.start(host.ws, { input: { items: ['a'] } });
  await host.ws.wait(id, { orSuspended: true });
  await expect(host.ws.submit(id, 'form', { size: 0 })).rejects.toMatchObject({ code: 'invalid-output' });
  await host.ws.submit(id, 'form', { size: 2 });
  const run = await host.ws.wait(id);
  expect(order.typed(run).state).toEqual({ form: { size: 2 } });
  expect(() => order.typed({ ...run, templateId: 'other' })).toThrow('not of "order"');
});

test('a body can give a zod schema for its output, a question or a task', async () => {
  const { id } = await host.runUntilIdle([
    { id: 'declared', bodyKey: 'my.form' },
    step('asked', () => StepResult.suspendUntilAnswer({ schema: size })),
    step('task', (ctx) => StepResult.suspendUntilTasksComplete([ctx.createTask({ schema: size })])),
  ]);
  for (const stepId of ['declared', 'asked', 'task']) {
    await expect(host.ws.submit(id, stepId, { size: 0 })).rejects.toMatchObject({ code: 'invalid-output' });
  }
});

test.each([
  ['refine', z.object({ a: z.string().refine(Boolean) })],
  ['transform', z.string().transform(Number)],
  ['trim', z.string().trim().min(1)],
  ['a date', z.date()],
])('a zod schema with %s is refused, since its JSON Schema would accept more', (_, outputSchema) => {
  expect(() => defineTemplate({ id: 'a', steps: [{ id: 'b', ask: 'Well?', outputSchema }] })).toThrow(
    'cannot be stored',
  );
});

test('a body that throws leaves its stack in the log', async () => {
  const { id } = await host.run([
    step('a', function explode() {
      throw new Error('No luck');
    }),
  ]);
  expect((await host.ws.logs(id)).items.map(({ text }) => text).join('')).toMatch(/Error: No luck\n +at .*explode/);
});
