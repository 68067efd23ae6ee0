import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { step, useEngine } from '../support/index.ts';

const host = useEngine({ limits: { stateBytes: 6 * 2 ** 20 } });
const error = `first ${'x'.repeat(16_000)} last`;
const indices = (length: number): number[] => Array.from({ length }, (_, index) => index);

test('the errors of failed items do not take the state past its limit, nor fail the items after them', async () => {
  const body = ({ read }) => (read('item') < 450 ? StepResult.failed(error) : StepResult.ok());
  const run = await host.run([step('a', body, { each: indices(460), onItemFailure: 'continue', outputKey: 'all' })]);
  expect(run.status).toBe('completed');
  const errors = run.state.all.flatMap((result) => result?.error ?? []);
  expect(errors).toHaveLength(450);
  expect(errors[0]).toContain(error);
  expect(errors.at(-1)).toMatch(/first x.{0,300}x last$/s);
});

test("the lists of attempts and items shorten a run's errors once these are large together", async () => {
  const api = await serveApi(host);
  const each = indices(150);
  const { id } = await host.run([step('a', () => StepResult.failed(error), { each, onItemFailure: 'continue' })]);
  for (const list of ['attempts', 'items']) {
    const { items } = (await api.get(`/v1/runs/${id}/${list}?limit=1000`)).body;
    expect(items).toHaveLength(150);
    expect(items[0].error).toContain(error);
    expect(items.at(-1).error).toMatch(/first x.{0,300}x last$/s);
  }
});
