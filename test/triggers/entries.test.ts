import { check } from 'runchart';
import { describe, expect, test } from 'vitest';
import { ask, pass, useEngine } from '../support/index.ts';
import { sign } from './sender.ts';

const host = useEngine();
const steps = [pass('a')];
const triggersOf = async (id) => (await host.ws.listTriggers(id)).items;
const inputOf = async (runId) => (await host.ws.getRun(runId)).input;
const lastDelivery = async () => (await host.ws.listDeliveries()).items[0];
async function publish(entry, data) {
  await host.save({ id: 'listener', on: [{ event: 'go', ...entry }], steps });
  await host.ws.publish({ type: 'go', data });
  return lastDelivery();
}

describe('if and with', () => {
  test('a webhook starts a run for a branch, with inputs from its payload, and none for a tag', async () => {
    const entry = { if: 'payload.ref.startsWith("refs/heads/")', with: { branch: '{{payload.ref}}' } };
    const id = await host.save({
      inputs: [{ key: 'branch', required: true }],
      on: [{ webhook: true, ...entry }],
      steps,
    });
    const [{ token }] = await triggersOf(id);
    const send = async (payload) => {
      const body = JSON.stringify(payload);
      const headers = { 'X-Hub-Signature-256': sign(body, token) };
      await host.engine.receiveWebhook(token, new Request('http://localhost/', { method: 'POST', body, headers }));
      return lastDelivery();
    };
    expect(await inputOf((await send({ ref: 'refs/heads/main' })).runId)).toMatchObject({ branch: 'refs/heads/main' });
    expect(await send({ ref: 'refs/tags/v1' })).toMatchObject({
      status: 'ignored',
      reason: expect.stringContaining(entry.if),
    });
    expect(await send({ zen: 'ping' })).toMatchObject({ status: 'failed', reason: expect.stringContaining(entry.if) });
    expect((await host.ws.listRuns()).items).toHaveLength(1);
  });

  test.each(['cuont > 1', 'count', 'count > "1"'])('the condition %s fails the delivery', async (condition) => {
    const reason = expect.stringContaining(`\`${condition}\` cannot be evaluated`);
    expect(await publish({ if: condition }, { count: 2 })).toMatchObject({ status: 'failed', reason, runId: null });
  });

  test('with wins over what is brought, which wins over input, and values are not rendered twice', async () => {
    const entry = {
      input: { a: 'input', b: 'input', c: '{{b}}' },
      with: { a: 'was {{a}}', list: '{{items}}', deep: [{ n: '{{items.0}}' }, 5], text: '{{evil}}!', none: '{{x?}}' },
    };
    const data = { a: 'brought', b: 'brought', items: [1], evil: '{{a}}' };
    const rendered = { a: 'was brought', list: [1], deep: [{ n: 1 }, 5], text: '{{a}}!', none: '' };
    expect(await inputOf((await publish(entry, data)).runId)).toEqual({ ...data, c: '{{b}}', ...rendered });
  });

  test('a placeholder with no value fails the delivery, and a replay uses the corrected entry', async () => {
    const failed = await publish({ with: { sha: '{{comit}}' } }, { commit: 'abc' });
    expect(failed).toMatchObject({ status: 'failed', reason: expect.stringContaining('needs "comit"') });
    await host.save({ id: 'listener', on: [{ event: 'go', with: { sha: '{{commit}}' } }], steps });
    expect(await inputOf((await host.ws.replayDelivery(failed.id)).runId)).toMatchObject({ sha: 'abc' });
  });

  test('on a manual entry they apply to what the caller gives', async () => {
    const id = await host.save({ on: [{ manual: true, if: 'tag != ""', with: { ref: 'refs/tags/{{tag}}' } }], steps });
    expect((await inputOf((await host.ws.start(id, { input: { tag: 'v1' } })).id)).ref).toBe('refs/tags/v1');
    await expect(host.ws.start(id, { input: { tag: '' } })).rejects.toThrow('"if" is false');
  });

  test("a schedule's with can supply a required input", async () => {
    const on = [{ schedule: '@daily', with: { day: '{{planned_at}}' } }];
    const id = await host.save({ inputs: [{ key: 'day', required: true }], on, steps });
    expect(await triggersOf(id)).toMatchObject([{ enabled: true }]);
  });
});

describe('several entries of one type', () => {
  test('each starts its own run, also for an event with a dedup key', async () => {
    const on = ['a', 'b'].map((id) => ({ id, event: 'PrMerged', with: { entry: id } }));
    await host.save({ on, steps: [ask('gate')] });
    const { runIds } = await host.ws.publish({ type: 'PrMerged', data: { pr_id: '1' } });
    expect((await Promise.all(runIds.map(inputOf))).map(({ entry }) => entry)).toEqual(['a', 'b']);
  });

  test('an entry that gains an id keeps its trigger, wherever the new entry is put', async () => {
    const push = { webhook: true, events: ['push'] };
    const id = await host.save({ on: [push], steps });
    const [original] = await triggersOf(id);
    await host.ws.setTriggerEnabled(original.id, false);
    const on = [
      { id: 'release', webhook: true },
      { id: 'push', ...push },
    ];
    await host.save({ id, on, steps });
    const [kept, added] = await triggersOf(id);
    expect(kept).toEqual({ ...original, entryId: 'push', enabled: false });
    expect(added).toMatchObject({ entryId: 'release', enabled: true });
    expect(added.token).not.toBe(kept.token);

    await host.save({ id, on: on.toReversed(), steps });
    expect(await triggersOf(id)).toEqual([kept, added]);
    await host.save({ id, on: [on[0]], steps });
    expect(await triggersOf(id)).toEqual([added]);
  });
});

test.each([
  ['on: [{ id: a, webhook: true }, webhook]', 'error', 'Give each entry of this type an "id"'],
  ['on: [{ id: a, webhook: true }, { id: a, event: go }]', 'error', 'as an earlier entry does'],
  ['on: [{ id: a, manual: true }, { id: b, manual: true }]', 'error', 'at most one'],
  ['on: [{ event: go, if: "a >" }]', 'error', 'not a valid expression'],
  ['on: [{ event: go, if: "run.id != null" }]', 'error', 'before a run exists'],
  ['on: [{ event: go, with: { a: "{{$secret.TOKEN}}" } }]', 'error', 'cannot read $secret'],
  ['on: [{ event: go, input: { a: "{{b}}" } }]', 'warning', 'move it to "with"'],
  ['on: [{ webhook: true, with: { a: "{{ref}}" } }]', 'warning', 'Did you mean "payload.ref"?'],
  ['on: [{ schedule: "@daily", if: "payload.ok" }]', 'warning', 'a schedule brings only'],
  ['concurrency: { key: "{{$state.a}}" }', 'error', 'cannot read $state'],
  [`concurrency: { key: "$\{{ github.ref }}" }`, 'error', "GitHub Actions' syntax"],
  ['concurrency: { key: a, onConflict: cancle }', 'error', '"cancel"'],
  ['concurrency: { key: "{{branch}}" }', 'warning', 'may be absent when the run is started by hand'],
])('%s gets an issue of severity %s', (line, severity, words) => {
  const { issues } = check(`id: t\n${line}\nsteps: [{ id: a, script: echo }]`);
  expect(issues[0]).toMatchObject({ severity, line: 2, message: expect.stringContaining(words) });
});
