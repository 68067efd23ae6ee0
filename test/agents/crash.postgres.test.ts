import { expect, test } from 'vitest';
import { freshStore, until } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { ask, report, scripted, submit, tracker } from './agents.ts';

test('kill -9 leaves one task for each piece of work, and only unfinished work is done again', async () => {
  const nodes = nodesOn({ ...(await freshStore()), leaseMs: 2000, agents: [scripted('a', 'command')] });
  const [finished, working, answered, fragile] = [tracker(), tracker(), tracker(), tracker()];
  const list = [
    [finished.mark, report({ costCents: 1 }), submit('first')],
    [report({ costCents: 10 }), working.hold, submit('second')],
    [submit('third'), answered.hold],
  ].map((actions) => JSON.stringify(actions));
  const first = await nodes.start('first');
  const extras = { iterableKey: 'list', fanOut: true };
  await first.engine.putTemplate({
    id: 'many',
    steps: [ask('each', 'a', '{{item}}', { bodyKey: 'flow.forEach', extras })],
  });
  await first.engine.putTemplate({
    id: 'once',
    steps: [ask('push', 'a', [fragile.hold], { extras: { idempotent: false } })],
  });
  const many = await first.engine.start('many', { input: { list } });
  const once = await first.engine.start('once');
  await Promise.all([working.started(), answered.started(), fragile.started()]);
  await until(async () => (await first.engine.listTasks({ status: 'completed' })).items.length === 2);
  const before = (await first.engine.listTasks()).items.map(({ id }) => id);

  await first.kill();
  await Promise.all([working.gone(), answered.gone(), fragile.gone()]);
  working.release();
  const { engine } = await nodes.start('second');
  const run = await engine.wait(many.id);
  // The interrupted program has really spent its 10 cents twice.
  expect(run).toMatchObject({ status: 'completed', state: { each: ['first', 'second', 'third'] }, costCents: 21 });
  expect(run.steps.at(-1).attempts).toBe(1);
  expect((await engine.wait(once.id)).error).toMatch(/not idempotent/);
  expect([finished, working, answered, fragile].map((track) => track.starts().length)).toEqual([1, 2, 1, 1]);
  expect((await engine.listTasks()).items.map(({ id }) => id)).toEqual(before);
});
