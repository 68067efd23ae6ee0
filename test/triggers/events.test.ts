import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { ask, fail, pass, statuses, step, until, useEngine, waitFor } from '../support/index.ts';

const host = useEngine({ limits: { callDepth: 3 } });
const steps = [pass('a')];
const log = async (templateId?: string) => (await host.ws.listDeliveries({ templateId })).items;
const runsOf = async (templateId: string) => (await host.ws.listRuns({ templateId })).items;
const publish = async (type: string, data?: unknown) => (await host.ws.publish({ type, data })).runIds;

describe('stored triggers', () => {
  test('saving again keeps ids, tokens and switches, and drops what the template no longer has', async () => {
    const id = await host.save({ on: ['manual', 'webhook', { event: 'ping' }], steps });
    const [manual, webhook, ping] = (await host.ws.listTriggers(id)).items;
    expect([manual.type, webhook.type, ping.type]).toEqual(['manual', 'webhook', 'ping']);
    expect(webhook).toMatchObject({ enabled: true, token: expect.stringMatching(/^[0-9a-f]{64}$/) });
    await host.ws.setTriggerEnabled(webhook.id, false);

    await host.save({ id, on: [{ webhook: true, events: ['push'] }, 'manual'], steps });
    expect((await host.ws.listTriggers(id)).items).toEqual([manual, { ...webhook, enabled: false, events: ['push'] }]);
    expect(await publish('ping')).toEqual([]);
  });

  test('they go with their template, and belong to one workspace', async () => {
    const id = await host.save({ on: [{ event: 'ping' }], steps });
    const [trigger] = (await host.ws.listTriggers(id)).items;
    expect(await host.engine.publish({ type: 'ping' })).toEqual({ runIds: [] });
    await expect(host.engine.setTriggerEnabled(trigger.id, false)).rejects.toMatchObject({ code: 'not-found' });
    await host.ws.deleteTemplate(id);
    expect(await publish('ping')).toEqual([]);
    await expect(host.ws.listTriggers(id)).rejects.toMatchObject({ code: 'not-found' });
  });

  test("a manual trigger's input lies under the caller's, and its switch stops no start", async () => {
    const id = await host.save({ on: [{ manual: true, input: { a: 1, b: 1 } }], steps });
    await host.ws.setTriggerEnabled((await host.ws.listTriggers(id)).items[0].id, false);
    expect((await host.ws.start(id, { input: { b: 2 } })).input).toEqual({ a: 1, b: 2 });
  });
});

describe('a published event', () => {
  test('starts the templates that match at their entry for it, and resumes waiting steps', async () => {
    const waiting = await host.runUntilIdle([waitFor('deploy')]);
    await host.save({
      on: ['manual', { event: 'deploy', match: { 'to.env': ['prod', 'stage'], n: '7' }, input: { fixed: true } }],
      steps: [
        { id: 'byHand', kind: 'trigger', extras: { eventType: 'manual' } },
        { id: 'byEvent', kind: 'trigger', extras: { eventType: 'deploy' } },
        pass('a', { after: 'byHand' }),
        pass('b', { after: 'byEvent' }),
      ],
    });
    const data = { to: { env: 'prod' }, n: 7 };
    const runIds = await publish('deploy', data);
    expect(runIds).toHaveLength(1);
    const run = await host.ws.wait(runIds[0]);
    expect(run.input).toEqual({ ...data, fixed: true });
    expect(statuses(run)).toMatchObject({ a: 'skipped', b: 'completed' });
    expect((await host.ws.wait(waiting.id)).state).toEqual({ deploy: data });
    expect(await log()).toMatchObject([{ status: 'dispatched', event: 'deploy', runId: run.id }]);
  });

  test('the log says why nothing ran, and a replay starts it once that is mended', async () => {
    const on = [{ event: 'go' }];
    const filtered = await host.save({ on: [{ event: 'go', match: { n: 2 } }], steps });
    const disabled = await host.save({ on, isEnabled: false, steps });
    const needy = await host.save({ on, inputs: [{ key: 'repo', required: true }], steps });
    expect(await publish('go', { n: 1 })).toEqual([]);
    expect(await log(filtered)).toMatchObject([{ status: 'ignored', reason: expect.stringContaining('"n" is "1"') }]);
    expect(await log(disabled)).toMatchObject([{ status: 'ignored', reason: expect.stringContaining('is disabled') }]);
    const [failed] = await log(needy);
    expect(failed).toMatchObject({ status: 'failed', reason: 'The input "repo" is required.' });

    await host.save({ id: needy, on: [{ event: 'go', input: { repo: 'app' } }], steps });
    const again = await host.ws.replayDelivery(failed.id);
    expect(again).toMatchObject({ status: 'dispatched', replayOf: failed.id });
    expect((await host.ws.getRun(again.runId)).input).toEqual({ n: 1, repo: 'app' });

    await host.ws.setTriggerEnabled(failed.triggerId, false);
    await expect(host.ws.replayDelivery(failed.id)).rejects.toMatchObject({ code: 'conflict' });
    await publish('go', { n: 1 });
    expect(await log(needy)).toHaveLength(2);
  });

  test('a known one is checked, gains workspace_id, and starts one unfinished run for each dedup key', async () => {
    await host.save({ on: [{ event: 'PrMerged' }], steps: [ask('hold')] });
    await expect(publish('PrMerged', {})).rejects.toThrow(/"PrMerged" has wrong data. data.pr_id: Required/);
    const [first, ...others] = (await Promise.all([1, 2, 3].map(() => publish('PrMerged', { pr_id: 'a' })))).flat();
    expect(others).toEqual([]);
    expect((await host.ws.getRun(first)).input).toEqual({ pr_id: 'a', workspace_id: host.ws.name });
    expect((await log()).filter(({ reason }) => reason?.includes(first))).toHaveLength(2);
    expect(await publish('PrMerged', { pr_id: 'b' })).toHaveLength(1);
    await host.ws.cancel(first);
    expect(await publish('PrMerged', { pr_id: 'a' })).toHaveLength(1);
  });

  test('a near miss of a known name gets a warning', async () => {
    const { warnings } = await host.ws.putTemplate({ id: 'typo', on: [{ event: 'PrMerge' }], steps });
    expect(warnings.map(({ code }) => code)).toContain('unknown-event');
  });

  test('one that is named like a type of trigger fires none of that type', async () => {
    await host.ws.putGithubWebhook();
    await host.save({ on: ['manual', 'webhook', { schedule: '@yearly' }], steps });
    for (const type of ['manual', 'webhook', 'schedule', 'github']) await publish(type);
    expect(await log()).toEqual([]);
  });

  test('data that is no object arrives under "data"', async () => {
    await host.save({ on: [{ event: 'list' }], steps });
    expect((await host.ws.getRun((await publish('list', [1]))[0])).input).toEqual({ data: [1] });
  });

  test('a chain of them stops at the call depth, and a dry run begins none', async () => {
    const again = step('again', (ctx) => ctx.publish({ type: 'again' }).then(() => StepResult.ok()), {
      bodyKey: 'test.dryScript',
    });
    const id = await host.save({ on: [{ event: 'again' }], steps: [again] });
    await host.ws.wait((await host.ws.start(id, { dryRun: true })).id);
    expect(await log()).toEqual([]);
    await host.ws.start(id);
    const stopped = await until(async () => (await log()).find(({ status }) => status === 'ignored'));
    expect(stopped.reason).toContain('limits.callDepth');
    expect((await runsOf(id)).filter(({ dryRun }) => !dryRun)).toHaveLength(4);
  });

  test('the log comes in pages, newest first', async () => {
    await host.save({ on: [{ event: 'n' }], steps });
    const runIds = [...(await publish('n')), ...(await publish('n')), ...(await publish('n'))];
    const first = await host.ws.listDeliveries({ limit: 2 });
    const second = await host.ws.listDeliveries({ limit: 2, cursor: first.nextCursor });
    expect([...first.items, ...second.items].map(({ runId }) => runId)).toEqual(runIds.reverse());
    expect(second.nextCursor).toBeNull();
    await expect(host.ws.listDeliveries({ cursor: 'x' })).rejects.toThrow(/cursor/);
  });
});

describe('RunEnded', () => {
  test('starts other templates, never the one that ended, and not after a dry run', async () => {
    const notifier = await host.save({ on: [{ event: 'RunEnded' }], steps });
    await host.run(steps, { dryRun: true });
    const failed = await host.run([fail('b\0')]);
    const [started] = await until(async () => (await runsOf(notifier)).length > 0 && runsOf(notifier));
    expect((await host.ws.wait(started.id)).input).toEqual({
      ...{ run_id: failed.id, template_id: failed.templateId, status: 'failed', error: failed.error },
      parent_run_id: null,
      workspace_id: host.ws.name,
    });
    // Ends are published in order, so the notifier's own would come before this one.
    const last = await host.run(steps);
    await until(async () => (await runsOf(notifier)).some(({ input }) => input.run_id === last.id));
    expect(await log()).toHaveLength(2);
  });

  test('resumes a step that waits for it, with no trigger about', async () => {
    const { id } = await host.runUntilIdle([ask('hold')]);
    const extras = { eventType: 'RunEnded', match: { run_id: id } };
    const waiting = await host.runUntilIdle([{ id: 'w', bodyKey: 'flow.waitForEvent', outputKey: 'end', extras }]);
    await host.run(steps);
    await host.ws.cancel(id);
    expect((await host.ws.wait(waiting.id)).state.end).toMatchObject({ run_id: id, status: 'cancelled' });
  });

  test('two templates that start each other stop at the call depth', async () => {
    const first = await host.save({ on: [{ event: 'RunEnded' }], steps });
    await host.save({ on: [{ event: 'RunEnded' }], steps });
    await host.ws.start(first);
    await until(async () => (await log()).some(({ status }) => status === 'ignored'));
    expect((await host.ws.listRuns()).items).toHaveLength(4);
  });
});

test('an engine that moves only its own runs fires no trigger, and leaves that to the next', async () => {
  await host.restart({ moves: 'own' });
  const plain = await host.save(steps);
  const id = await host.save({ on: [{ event: 'go' }, { event: 'RunEnded' }], steps });
  expect(await publish('go')).toEqual([]);
  await host.ws.wait((await host.ws.start(plain)).id);
  expect(await log()).toMatchObject([{ status: 'pending' }]);
  expect(await runsOf(id)).toEqual([]);
  await host.restart();
  await until(async () => (await log()).filter(({ status }) => status === 'dispatched').length === 2);
  expect(await runsOf(id)).toHaveLength(2);
});
