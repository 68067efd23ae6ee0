import { SimulatedClock } from 'runchart/testing';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { openDatabase } from '../../db/open.ts';
import { pass, until, useEngine } from '../support/index.ts';

const clock = new SimulatedClock(0);
const host = useEngine({ clock });
const setTime = (time: string) => clock.set(Date.parse(time));
beforeEach(() => setTime('2030-01-01T00:00:00Z'));
afterEach(async () => {
  for (const { id } of (await host.ws.listTemplates()).items) await host.ws.deleteTemplate(id);
});

const steps = [pass('a')];
const triggerOf = async (id: string) => (await host.ws.listTriggers(id)).items[0];
const plannedOf = async (templateId: string) =>
  (await host.ws.listRuns({ templateId })).items.map(({ input }) => input.planned_at).reverse();
const iso = (time: string) => new Date(time).toISOString();

/** Goes to this time, and waits until the template's schedule has caught up with it. */
async function reach(id: string, time: string) {
  setTime(time);
  // Saving any template has the engine look at its schedules, which saves waiting for its poll.
  await host.save({ id: 'other', steps });
  await until(async () => Date.parse((await triggerOf(id)).nextRunAt) > clock.now());
  await until(async () => (await host.ws.listDeliveries({ status: 'pending' })).items.length === 0);
}

test('a tick starts a run at the entry for schedules, with its instant and the fixed input', async () => {
  const id = await host.save({
    on: [{ schedule: '0 9 * * MON', timezone: 'Europe/Paris', input: { repo: 'app' } }],
    steps: [
      { id: 'byHand', kind: 'trigger' },
      { id: 'weekly', kind: 'trigger', extras: { eventType: 'schedule' } },
    ],
  });
  const trigger = await triggerOf(id);
  expect(trigger).toMatchObject({ type: 'schedule', enabled: true, nextRunAt: iso('2030-01-07T08:00Z') });
  await reach(id, '2030-01-07T08:00Z');
  const run = await host.ws.wait((await host.ws.listRuns()).items[0].id);
  expect(run.input).toEqual({ repo: 'app', trigger_id: trigger.id, planned_at: iso('2030-01-07T08:00Z') });
  expect(run.steps.map(({ status }) => status)).toEqual(['skipped', 'completed']);
});

test.each([
  ['30 2 * * *', '2030-03-09T00:00Z', ['03-09T07:30', '03-10T07:00', '03-11T06:30']],
  ['30 1 * * *', '2030-03-09T00:00Z', ['03-09T06:30', '03-10T06:30', '03-11T05:30']],
  ['30 2 * * *', '2030-11-02T00:00Z', ['11-02T06:30', '11-03T07:30', '11-04T07:30']],
  ['30 1 * * *', '2030-11-02T00:00Z', ['11-02T05:30', '11-03T05:30', '11-04T06:30']],
  ['@hourly', '2030-11-03T04:30Z', ['11-03T05:00', '11-03T06:00', '11-03T07:00']],
])('%s in New York from %s, as the clocks change', async (schedule, from, instants) => {
  setTime(from);
  const id = await host.save({ on: [{ schedule, timezone: 'America/New_York' }], steps });
  for (const _ of instants) await reach(id, (await triggerOf(id)).nextRunAt);
  expect(await plannedOf(id)).toEqual(instants.map((instant) => iso(`2030-${instant}Z`)));
});

test('after downtime "latest" fires once and "skip" not at all, and a deleted schedule is gone', async () => {
  const daily = await host.save({ on: [{ schedule: '@daily' }], steps });
  const minutely = await host.save({ on: [{ schedule: '* * * * *' }], steps });
  const every = await host.save({ on: [{ schedule: 'every:3600' }], steps });
  const skip = await host.save({ on: [{ schedule: '30 * * * *', catchUp: 'skip' }], steps });
  const removed = await host.save({ on: [{ schedule: '@daily' }], steps });
  await host.save({ id: removed, steps });

  await host.restart({}, () => setTime('2030-01-04T05:30:10Z'));
  for (const id of [daily, minutely, every, skip]) await reach(id, '2030-01-04T05:30:10Z');
  expect(await Promise.all([daily, minutely, every, skip, removed].map(plannedOf))).toEqual([
    [iso('2030-01-04T00:00Z')],
    [iso('2030-01-04T05:30Z')],
    [iso('2030-01-04T05:00Z')],
    [],
    [],
  ]);
  expect((await host.ws.listDeliveries({ templateId: skip })).items[0].reason).toContain('was missed');
  await reach(skip, '2030-01-04T06:30:01Z');
  expect(await plannedOf(skip)).toEqual([iso('2030-01-04T06:30Z')]);
});

test('a week switched off is not caught up, whether by the trigger or by the template', async () => {
  const byTrigger = await host.save({ on: [{ schedule: '@daily' }], steps });
  const byTemplate = await host.save({ on: [{ schedule: '@daily' }], steps });
  const { id } = await triggerOf(byTrigger);
  expect(await host.ws.setTriggerEnabled(id, false)).not.toHaveProperty('nextRunAt');
  await host.ws.setTemplateEnabled(byTemplate, false);
  await reach(byTemplate, '2030-01-02T00:00Z');
  expect((await host.ws.listDeliveries({ templateId: byTemplate })).items).toEqual([]);

  await host.restart({ moves: 'own' }, () => setTime('2030-01-08T12:00Z'));
  await host.ws.setTriggerEnabled(id, true);
  await host.ws.setTemplateEnabled(byTemplate, true);
  for (const each of [byTrigger, byTemplate]) expect((await triggerOf(each)).nextRunAt).toBe(iso('2030-01-09T00:00Z'));
  expect([await plannedOf(byTrigger), await plannedOf(byTemplate)]).toEqual([[], []]);
});

test('saving again keeps the next instant, unless the times have changed', async () => {
  const id = await host.save({ on: [{ schedule: 'every:3600' }], steps });
  setTime('2030-01-01T00:20Z');
  await host.save({ id, on: [{ schedule: 'every:3600', input: { a: 1 } }], steps });
  expect((await triggerOf(id)).nextRunAt).toBe(iso('2030-01-01T01:00Z'));
  await host.save({ id, on: [{ schedule: 'every:60' }], steps });
  expect((await triggerOf(id)).nextRunAt).toBe(iso('2030-01-01T00:21Z'));
});

test('it is off until it supplies the required inputs', async () => {
  const template = { id: 'needy', inputs: [{ key: 'repo', required: true }], steps };
  const { warnings } = await host.ws.putTemplate({ ...template, on: [{ schedule: '@daily' }] });
  const problem = expect.stringContaining('"repo" is required');
  expect(warnings).toContainEqual({ severity: 'warning', code: 'bad-trigger', message: problem });
  const trigger = await triggerOf('needy');
  expect(trigger).toMatchObject({ enabled: false, problem });
  await expect(host.ws.setTriggerEnabled(trigger.id, true)).rejects.toMatchObject({ message: problem });
  await host.save({ ...template, on: [{ schedule: '@daily', input: { repo: 'app' } }] });
  expect(await triggerOf('needy')).toMatchObject({ enabled: true, nextRunAt: iso('2030-01-02T00:00Z') });
});

test('a date that never comes is refused, and nothing is stored', async () => {
  await expect(host.save({ id: 'never', on: [{ schedule: '0 6 31 11 *' }], steps })).rejects.toThrow(/never comes/);
  await expect(host.ws.listTriggers('never')).rejects.toMatchObject({ code: 'not-found' });
});

test('the log forgets what is older than 30 days', async () => {
  await host.save({ on: [{ event: 'go' }], steps });
  await host.ws.publish({ type: 'go' });
  setTime('2031-01-01T00:00Z');
  const { runIds } = await host.ws.publish({ type: 'go' });
  await host.save({ id: 'other', steps });
  await until(async () => (await host.ws.listDeliveries()).items.length === 1);
  expect((await host.ws.listDeliveries()).items[0].runId).toBe(runIds[0]);
});

test('a stored instant that the schedule does not include starts no run', async () => {
  const id = await host.save({ on: [{ schedule: '0 0 1-7 * */7' }], steps });
  await host.restart({}, async () => {
    const database = await openDatabase({ ...host.store, idleTransactionMs: 10_000 });
    await database.prepared(`update runchart.triggers set next_run_at = '2030-01-02Z' where template_id = $1`, [id]);
    await database.close();
  });
  await reach(id, '2030-01-02T00:00Z');
  await reach(id, '2030-01-06T00:00Z');
  expect(await plannedOf(id)).toEqual([iso('2030-01-06T00:00Z')]);
});

test('a backfill starts each planned instant once, and leaves those that the schedule started', async () => {
  const id = await host.save({
    on: [{ schedule: '0 9 * * *', timezone: 'Europe/Paris', input: { repo: 'app' } }],
    steps,
  });
  await reach(id, '2030-01-01T08:00Z');
  const range = { from: '2029-12-30T08:00Z', to: '2030-01-01T08:00Z' };
  const [first, second] = await Promise.all([host.ws.backfill(id, range), host.ws.backfill(id, range)]);
  const outcomes = first.items.map(({ outcome }, index) => [outcome, second.items[index].outcome].sort().join());
  expect(outcomes).toEqual(['exists,started', 'exists,started', 'exists,exists']);
  expect((await plannedOf(id)).sort()).toEqual(
    ['2029-12-30T08:00Z', '2029-12-31T08:00Z', '2030-01-01T08:00Z'].map(iso),
  );
  expect((await host.ws.getRun(first.items[0].runId)).input.repo).toBe('app');

  await expect(host.ws.backfill(id, { from: '1d', to: '2030-01-03' })).rejects.toThrow('in the future');
  await expect(host.ws.backfill(id, { from: '1d', to: '2d' })).rejects.toThrow('later than');
  await expect(host.ws.backfill(id, { from: '2020-01-01', to: '1d' })).rejects.toMatchObject({ code: 'limit' });
  await expect(host.ws.backfill(await host.save({ on: [{ schedule: 'every:60' }], steps }), range)).rejects.toThrow(
    'needs a cron',
  );
  await expect(host.ws.backfill('other', range)).rejects.toThrow('has no schedule');
});

test('a backfill takes the whole of its last day, and says which instants a busy key kept from starting', async () => {
  setTime('2030-01-01T00:10Z');
  const concurrency = { key: 'one', onConflict: 'skip' };
  const id = await host.save({ on: [{ schedule: '10 * * * *' }], concurrency, steps: [{ id: 'go', ask: 'Go?' }] });
  expect((await host.ws.backfill(id, { from: '2029-12-31T22:00Z', to: '2029-12-31' })).items).toMatchObject([
    { plannedAt: iso('2029-12-31T22:10Z'), outcome: 'started' },
    { plannedAt: iso('2029-12-31T23:10Z'), outcome: 'refused', reason: expect.stringContaining('concurrency key') },
  ]);
});
