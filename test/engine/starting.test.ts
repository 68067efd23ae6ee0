import { StepResult } from 'runchart';
import { describe, expect, test, vi } from 'vitest';
import { ask, fail, hang, pass, set, start, step, until, useEngine, waitFor } from '../support/index.ts';

const host = useEngine();
const statusesOf = (runs) => Promise.all(runs.map(async ({ id }) => (await host.ws.getRun(id)).status));
const times = (count, action) => Promise.all(Array.from({ length: count }, (_, index) => action(index)));

describe('start', () => {
  test('it applies defaults, converts text, and refuses a wrong input by name', async () => {
    const inputs = [
      { key: 'count', type: 'number', required: true },
      { key: 'branch', defaultValue: 'main' },
    ];
    const templateId = await host.save({ inputs, steps: [pass('a')] });
    const run = await host.ws.start(templateId, { input: { count: '7', extra: true } });
    expect(run).toMatchObject({
      templateId,
      templateVersion: 1,
      duplicate: false,
      dryRun: false,
      parentPipelineRunId: null,
      startedBy: null,
    });
    expect(run.input).toEqual({ count: 7, branch: 'main', extra: true });
    for (const input of [{}, { count: 'many' }]) {
      await expect(host.ws.start(templateId, { input })).rejects.toMatchObject({
        code: 'invalid-input',
        message: expect.stringContaining('count'),
      });
    }
  });

  test('an unknown or disabled template is refused', async () => {
    await expect(host.ws.start('nowhere')).rejects.toMatchObject({ code: 'not-found' });
    const templateId = await host.save([pass('a')]);
    await host.ws.start(templateId);
    await host.ws.setTemplateEnabled(templateId, false);
    await expect(host.ws.start(templateId)).rejects.toMatchObject({ code: 'template-disabled' });
    await host.ws.setTemplateEnabled(templateId, true);
    expect((await host.ws.start(templateId)).duplicate).toBe(false);
  });
});

describe('keys', () => {
  test('dedupKey gives the same run while it is unfinished, for that template only', async () => {
    const [templateId, otherId] = [await host.save([ask('a')]), await host.save([ask('a')])];
    const first = await host.ws.start(templateId, { dedupKey: 'pr 7', input: { n: 1 } });
    expect(await host.ws.start(templateId, { dedupKey: 'pr 7', input: { n: 2 } })).toMatchObject({
      id: first.id,
      duplicate: true,
      input: { n: 1 },
    });
    expect((await host.ws.start(templateId, { dedupKey: 'pr 8' })).duplicate).toBe(false);
    expect((await host.ws.start(otherId, { dedupKey: 'pr 7' })).duplicate).toBe(false);
    await host.ws.cancel(first.id);
    expect((await host.ws.start(templateId, { dedupKey: 'pr 7' })).duplicate).toBe(false);
  });

  test('idempotencyKey gives the same run for as long as it is kept', async () => {
    const templateId = await host.save([pass('a')]);
    const again = () => host.ws.start(templateId, { idempotencyKey: 'order 1' });
    const { id } = await host.ws.wait((await again()).id);
    expect(await again()).toMatchObject({ id, duplicate: true, status: 'completed' });
    await host.ws.deleteRun(id);
    expect((await again()).duplicate).toBe(false);
  });

  test.each(['dedupKey', 'idempotencyKey'])('simultaneous starts with one %s make one run', async (key) => {
    const body = vi.fn(() => StepResult.suspendUntilAnswer());
    const templateId = await host.save([step('a', body)]);
    const [runs, bystanders] = await Promise.all([
      times(10, () => host.ws.start(templateId, { [key]: 'same' })),
      times(3, () => host.run([pass('a')])),
    ]);
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    expect(runs.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
    expect(bystanders.map(({ status }) => status)).toEqual(Array(3).fill('completed'));
    await host.idle(runs[0].id);
    expect(body).toHaveBeenCalledOnce();
  });

  test.each(['dedupKey', 'idempotencyKey'])('a %s is any text', async (key) => {
    const templateId = await host.save([ask('a')]);
    const long = Array.from({ length: 3000 }, (_, index) => (index * 7919).toString(36)).join('');
    for (const duplicate of [false, true]) {
      for (const text of ['a\0b', 'a\0c', '\ud800', '\ud801', long]) {
        expect((await host.ws.start(templateId, { [key]: text })).duplicate).toBe(duplicate);
      }
    }
  });

  test('a retry respects dedupKey', async () => {
    const templateId = await host.save([ask('a')]);
    const again = () => host.ws.start(templateId, { dedupKey: 'same' });
    const first = await host.ws.cancel((await again()).id);
    const second = await again();
    await expect(host.ws.retry(first.id)).rejects.toMatchObject({ code: 'conflict' });
    await host.ws.cancel(second.id);
    await host.ws.retry(first.id);
    expect(await again()).toMatchObject({ id: first.id, duplicate: true });
  });
});

describe('maxParallelRuns', () => {
  test('further runs queue, and start oldest first, through cancels and a restart', async () => {
    const started = [];
    const body = ({ input }) => {
      started.push(input.n);
      return StepResult.suspendUntilEvent('go');
    };
    const templateId = await host.save({ maxParallelRuns: 2, steps: [step('a', body)] });
    const runs = [];
    for (let n = 0; n < 6; n++) runs.push(await host.ws.start(templateId, { input: { n } }));
    expect(runs[2].status).toBe('queued');
    expect(runs[2].steps.at(-1).status).toBe('pending');
    await host.idle(runs[0].id);
    await host.idle(runs[1].id);

    await host.ws.cancel(runs[2].id);
    await host.ws.cancel(runs[0].id);
    await host.idle(runs[3].id);
    await host.restart();
    expect(await statusesOf(runs)).toEqual(['cancelled', 'suspended', 'cancelled', 'suspended', 'queued', 'queued']);
    await host.ws.send(runs[3].id, { type: 'go' });
    await host.idle(runs[4].id);
    expect((await statusesOf(runs))[5]).toBe('queued');
    await host.ws.kill(runs[1].id, 'a');
    await host.idle(runs[5].id);
    expect(started).toEqual([0, 1, 3, 4, 5]);
  });

  test('simultaneous starts never pass it', async () => {
    let [open, most] = [0, 0];
    const counted = (change) => () => {
      open += change;
      most = Math.max(most, open);
      return StepResult.ok();
    };
    const steps = [step('enter', counted(1)), step('leave', counted(-1), { after: 'enter' })];
    const templateId = await host.save({ maxParallelRuns: 3, steps });
    const runs = await times(30, async () => host.ws.wait((await host.ws.start(templateId)).id));
    expect(runs.every(({ status }) => status === 'completed')).toBe(true);
    expect(most).toBeLessThanOrEqual(3);
  });

  test('a retry queues too, as does one of a run that was cancelled in the queue', async () => {
    const templateId = await host.save({ maxParallelRuns: 1, steps: [waitFor('go')] });
    const first = await host.ws.cancel((await host.ws.start(templateId)).id);
    const second = await host.idle((await host.ws.start(templateId)).id);
    const third = await host.ws.cancel((await host.ws.start(templateId)).id);
    for (const { id } of [first, third]) {
      expect((await host.ws.retry(id)).status).toBe('queued');
      await host.ws.send(id, { type: 'go' });
    }
    await host.ws.send(second.id, { type: 'go' });
    for (const { id } of [first, third]) expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('it counts runs of every version', async () => {
    const template = (label) => ({ id: 'limited', maxParallelRuns: 1, steps: [ask('a', { label })] });
    await host.start(template('old'));
    expect((await host.ws.getRun(await host.start(template('new')))).status).toBe('queued');
  });

  test('the queue drains after its template is deleted', async () => {
    const templateId = await host.save({ maxParallelRuns: 1, steps: [waitFor('go')] });
    const [first, second] = [await host.ws.start(templateId), await host.ws.start(templateId)];
    await host.ws.deleteTemplate(templateId);
    await host.ws.cancel(first.id);
    await until(async () => (await host.ws.getRun(second.id)).status === 'suspended');
  });
});

describe('versions', () => {
  test('only a change makes a new one, and old ones can be read', async () => {
    const steps = [pass('a')];
    const put = async (name) => (await host.ws.putTemplate({ id: 'ship', name, steps })).version;
    expect([await put('One'), await put('One'), await put('Two'), await put('One')]).toEqual([1, 1, 2, 3]);
    expect(await host.ws.getTemplate('ship')).toMatchObject({ version: 3, name: 'One' });
    expect(await host.ws.getTemplate('ship', { version: 2 })).toMatchObject({ version: 2, name: 'Two' });
    await expect(host.ws.getTemplate('ship', { version: 4 })).rejects.toMatchObject({ code: 'not-found' });
  });

  test('simultaneous saves each get their own', async () => {
    const steps = [pass('a')];
    const saved = await times(5, (index) => host.ws.putTemplate({ id: 'ship', name: `n${index}`, steps }));
    expect(saved.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4, 5]);
  });

  test.each(['edited', 'deleted', 'deleted and saved anew'])(
    'a run and its retry keep theirs when the template is %s',
    async (change) => {
      const flaky = vi.fn(() => StepResult.ok()).mockReturnValueOnce(StepResult.failed('first time'));
      const steps = [waitFor('go'), step('flaky', flaky, { after: 'go' }), set('made', 'old', { after: 'flaky' })];
      const { id } = await host.runUntilIdle({ id: 'ship', steps });
      if (change !== 'edited') {
        await host.ws.deleteTemplate('ship');
        await expect(host.ws.start('ship')).rejects.toMatchObject({ code: 'not-found' });
      }
      if (change !== 'deleted')
        expect((await host.run({ id: 'ship', steps: [set('made', 'new')] })).state.made).toBe('new');
      await host.restart();
      await host.ws.send(id, { type: 'go' });
      expect((await host.ws.wait(id)).status).toBe('failed');
      await host.ws.retry(id);
      expect(await host.ws.wait(id)).toMatchObject({ templateVersion: 1, state: { made: 'old' } });
    },
  );
});

describe('workspaces', () => {
  test('each has its own templates, runs and keys', async () => {
    const other = host.engine.workspace(`${host.ws.name}-other`);
    const options = { idempotencyKey: 'same' };
    const mine = await host.run({ id: 'ship', steps: [set('who', 'mine')] }, options);
    await expect(other.getTemplate('ship')).rejects.toMatchObject({ code: 'not-found' });
    const theirs = await other.wait(await start(other, { id: 'ship', steps: [set('who', 'theirs')] }, options));
    expect([mine.state.who, theirs.state.who]).toEqual(['mine', 'theirs']);
    expect((await other.listRuns()).items.map(({ id }) => id)).toEqual([theirs.id]);
    expect(host.engine.name).toBe('default');
  });

  test("one cannot see or move another's run, whether it executes or waits", async () => {
    const other = host.engine.workspace(`${host.ws.name}-other`);
    const busy = fail('busy', { retryPolicy: { maxAttempts: 2, initialDelayMs: 3600_000 } });
    for (const id of [await host.start([ask('a'), busy]), (await host.runUntilIdle([ask('a')])).id]) {
      const calls = [
        ...['getRun', 'wait', 'history', 'logs', 'cancel', 'retry', 'deleteRun', 'resume'].map(
          (method) => () => other[method](id),
        ),
        () => other.send(id, { type: 'go' }),
        () => other.submit(id, 'a', 1),
        () => other.kill(id, 'a'),
      ];
      for (const call of calls) await expect(call()).rejects.toMatchObject({ code: 'not-found' });
    }
  });

  test("nor through an id that ends in the start of the other's name", async () => {
    const id = await host.start([hang('a')]);
    const [first, ...rest] = host.ws.name;
    await expect(host.engine.workspace(rest.join('')).getRun(id + first)).rejects.toMatchObject({ code: 'not-found' });
  });
});

test('a misspelt or ill-typed option is refused by name, so that a rehearsal never runs for real', async () => {
  const id = await host.save([pass('a')]);
  for (const [name, call] of [
    ['dryrun', () => host.ws.start(id, { dryrun: true })],
    ['dryRun', () => host.ws.start(id, { dryRun: 'false' })],
    ['template', () => host.ws.listRuns({ template: id })],
    ['state', () => host.ws.listTickets({ state: 'open' })],
  ]) {
    await expect(call()).rejects.toMatchObject({ code: 'invalid-input', message: expect.stringContaining(name) });
  }
  expect((await host.ws.listRuns()).items).toEqual([]);
});

describe('listRuns', () => {
  const listed = async (filter) => (await host.ws.listRuns(filter)).items.map(({ id }) => id);

  test('it gives summaries, newest first, and filters them', async () => {
    const done = await host.run([pass('a')]);
    const failed = await host.run([fail('a')]);
    const asking = await host.runUntilIdle([ask('a'), waitFor('b')]);
    const listening = await host.runUntilIdle([waitFor('a')]);
    expect(await listed()).toEqual([listening.id, asking.id, failed.id, done.id]);
    const { state, steps, ...summary } = failed;
    expect(await host.ws.listRuns({ status: 'failed' })).toEqual({ items: [summary], nextCursor: null });
    expect(await listed({ templateId: done.templateId })).toEqual([done.id]);
    expect(await listed({ waitingFor: 'answer' })).toEqual([asking.id]);
    expect(await listed({ waitingFor: 'event' })).toEqual([listening.id, asking.id]);
    await host.ws.submit(asking.id, 'a', 1);
    await host.ws.cancel(listening.id);
    expect([await listed({ waitingFor: 'answer' }), await listed({ waitingFor: 'event' })]).toEqual([[], [asking.id]]);
  });

  test('pages neither skip nor repeat a run, though more start meanwhile', async () => {
    const templateId = await host.save([pass('a')]);
    await times(12, () => host.ws.start(templateId));
    const all = await listed();
    const paged = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await host.ws.listRuns({ limit: 5, cursor });
      paged.push(page.items.map(({ id }) => id));
      cursor = page.nextCursor;
      await host.ws.start(templateId);
    }
    expect(paged).toEqual([all.slice(0, 5), all.slice(5, 10), all.slice(10)]);
  });

  test.each([{ limit: 0 }, { limit: 1.5 }, { cursor: 'nonsense' }, { status: 'done' }])(
    '%j is refused',
    async (filter) => {
      await expect(host.ws.listRuns(filter)).rejects.toMatchObject({ code: 'invalid-input' });
    },
  );
});
