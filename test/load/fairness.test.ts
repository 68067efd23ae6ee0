import { StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { latch, save, start, step, until, useEngine } from '../support/index.ts';

const host = useEngine({ concurrency: 4 });

/** Gives a step that notes its workspace as it begins, and then executes until the test ends it. */
function heldCalls() {
  const begun: string[] = [];
  const open: { name: string; end(): void }[] = [];
  const held = (name: string) =>
    step('held', async ({ signal }) => {
      const { promise, open: end } = latch();
      signal.addEventListener('abort', () => end());
      begun.push(name);
      open.push({ name, end });
      await promise;
      return StepResult.ok();
    });
  /** Ends the oldest call, and resolves when the next has begun. */
  async function endOne() {
    const count = begun.length;
    open.shift().end();
    await until(() => begun.length > count);
  }
  return { begun, open, held, endOne };
}

const twenty = [...Array(20).keys()];
const loads = {
  runs: async (held) => {
    const id = await host.save([held]);
    await Promise.all(twenty.map(() => host.ws.start(id)));
  },
  items: (held) => host.start([{ id: 'all', each: twenty, concurrency: 20, steps: [held] }]),
  children: async (held) => {
    const extras = { templateId: await host.save([held]), iterableKey: 'items', concurrency: 20 };
    await host.start([{ id: 'all', bodyKey: 'flow.callPipeline', extras }], { input: { items: twenty } });
  },
};

test.each(Object.keys(loads))("the next free slot goes to a quiet workspace, past another's %s", async (kind) => {
  const { begun, open, held, endOne } = heldCalls();
  await loads[kind](held('busy'));
  await until(() => begun.length === 4);

  const quiet = host.engine.workspace(`quiet-${kind}`);
  const id = await start(quiet, [held('quiet')]);
  await endOne();
  expect(begun).toEqual(['busy', 'busy', 'busy', 'busy', 'quiet']);
  open.at(-1).end();
  expect((await quiet.wait(id)).status).toBe('completed');
});

test('two busy workspaces come to hold half of the slots each, and keep them', async () => {
  const { begun, open, held, endOne } = heldCalls();
  await loads.runs(held('first'));
  await until(() => begun.length === 4);
  const other = host.engine.workspace('second');
  const id = await start(other, [{ id: 'all', each: twenty, concurrency: 20, steps: [held('second')] }]);

  await endOne();
  for (let turn = 0; turn < 8; turn++) {
    await endOne();
    expect(open.map(({ name }) => name).sort()).toEqual(['first', 'first', 'second', 'second']);
  }
  await other.cancel(id);
});

test('of the runs that wait in the database, a new engine takes the newest too if its workspace has no other', async () => {
  const { begun, held } = heldCalls();
  await loads.runs(held('busy'));
  await until(() => begun.length === 4);
  const quiet = host.engine.workspace('quiet-stored');
  const { id } = await quiet.start(await save(quiet, [held('quiet')]));

  await host.restart(undefined, () => begun.splice(0));
  await until(() => begun.length === 4);
  expect(begun.sort()).toEqual(['busy', 'busy', 'busy', 'quiet']);
  await host.engine.workspace('quiet-stored').cancel(id);
});
