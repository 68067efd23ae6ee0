import { BuiltInBodyKeys } from 'runchart';
import { describe, expect, test } from 'vitest';
import { stepOf, useEngine } from '../support/index.ts';

const host = useEngine();

const sleep = (durationMs: unknown) => ({ id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs } });
const gate = (fields?: object) => ({ id: 'gate', bodyKey: 'human.gate', ...fields });
const event = (match: unknown) => ({
  id: 'wait',
  bodyKey: 'flow.waitForEvent',
  outputKey: 'data',
  extras: { eventType: 'built', match },
});

describe('flow.sleep', () => {
  test('ends by itself', async () => {
    expect((await host.run([sleep(5)])).status).toBe('completed');
  });

  test('may last 30 days', async () => {
    const durationMs = 30 * 24 * 3600 * 1000;
    const before = Date.now();
    const { waitingFor } = stepOf(await host.runUntilIdle([sleep(durationMs)]), 'nap');
    const startedAt = Date.parse(waitingFor?.deadline as string) - durationMs;
    expect(startedAt).toBeGreaterThanOrEqual(before);
    expect(startedAt).toBeLessThanOrEqual(Date.now());
  });

  test.each([-1, '5 seconds', 1e300, undefined])('refuses a duration of %s', async (durationMs) => {
    await expect(host.save([sleep(durationMs)])).rejects.toThrow('durationMs');
  });
});

describe('flow.waitForEvent', () => {
  test('gives the data of the first event that matches', async () => {
    const match = { 'pr.number': '{{pr}}', result: ['ok', '{{also}}'] };
    const { id } = await host.runUntilIdle([event(match)], { input: { pr: 7, also: 'flaky' } });
    await host.ws.send(id, { type: 'built', data: { pr: { number: 8 }, result: 'ok' } });
    const data = { pr: { number: 7 }, result: 'flaky' };
    await host.ws.send(id, { type: 'built', data });
    expect((await host.ws.wait(id)).state).toEqual({ data });
  });

  test('can match on a key called __proto__', async () => {
    const run = await host.runUntilIdle([event(JSON.parse('{"__proto__": "x"}'))]);
    expect(JSON.stringify(stepOf(run, 'wait').waitingFor)).toContain('"match":{"__proto__":"x"}');
  });
});

describe('human.gate', () => {
  test('asks its question, and completes on a rejection too', async () => {
    const run = await host.runUntilIdle([gate({ prompt: 'Ship {{v}}?' })], { input: { v: '1.0' } });
    expect(stepOf(run, 'gate').waitingFor).toMatchObject({ kind: 'answer', prompt: 'Ship 1.0?' });
    await expect(host.ws.submit(run.id, 'gate', { decision: 'maybe' })).rejects.toMatchObject({
      code: 'invalid-output',
    });
    const answer = { decision: 'rejected', reason: 'Friday' };
    await host.ws.submit(run.id, 'gate', answer);
    expect(await host.ws.wait(run.id)).toMatchObject({ status: 'completed', state: { approval_decision: answer } });
  });

  test('takes another schema and key', async () => {
    const { id } = await host.runUntilIdle([gate({ outputKey: 'count', outputSchema: { type: 'integer' } })]);
    await host.ws.submit(id, 'gate', 3);
    expect((await host.ws.wait(id)).state).toEqual({ count: 3 });
  });

  test('cannot be answered by the input', async () => {
    const input = { approval_decision: { decision: 'approved' } };
    await expect(host.start([gate()], { input })).rejects.toThrow('approval_decision');
  });

  test('fails for an agent that is not configured', async () => {
    expect((await host.run([gate({ agentId: 'lead' })])).error).toContain('There is no agent "lead"');
  });
});

test('nothing waits in a dry run', async () => {
  const run = await host.run([sleep(1e9), gate(), event(null)], { dryRun: true });
  expect(run).toMatchObject({ status: 'completed', state: { approval_decision: { decision: 'approved' } } });
});

test('every standard body is described, with a JSON Schema', () => {
  const described = host.engine.listBodies().filter(({ description, config }) => description && config);
  expect(described.map(({ key }) => key)).toEqual(expect.arrayContaining(Object.values(BuiltInBodyKeys)));
});
