import { readFileSync } from 'node:fs';
import { sql } from 'drizzle-orm';
import { createEngine } from 'runchart';
import { expect, test } from 'vitest';
import { openDatabase } from '../../db/open.ts';
import { external } from '../agents/agents.ts';
import { builtInFiles } from '../support/built-in-files.ts';
import { openEngine, useEngine } from '../support/index.ts';

const host = useEngine();
const shipped = (id) => readFileSync(builtInFiles[id], 'utf8');
const pullRequest = { repo_full_name: 'acme/app', pr_number: 7 };
const own = (id, fields = {}) => ({ id, steps: [{ id: 'mine', script: 'true' }], ...fields });

const triggerOf = async (id, type) => (await host.ws.listTriggers(id)).items.find((each) => each.type === type);
const switchesOf = async (id) =>
  Object.fromEntries((await host.ws.listTriggers(id)).items.map(({ type, enabled }) => [type, enabled]));

test('a new workspace has the 13, with their switches', async () => {
  const { items } = await host.ws.listTemplates();
  const found = [];
  for (const { id, version, isEnabled } of items) found.push([id, { version, isEnabled, on: await switchesOf(id) }]);
  const template = (isEnabled, on = {}) => ({ version: 1, isEnabled, on: { manual: true, ...on } });
  expect(Object.fromEntries(found)).toEqual({
    pr_review: template(true),
    pr_merged_cleanup: template(true, {
      ...{ PullRequestStatusChanged: true, TicketCompleted: true, TicketCancelled: true, SpaceDeleted: true },
      schedule: true,
    }),
    index_code: template(true, { RepoAdded: true }),
    skill_analysis: template(true, { SkillUpdated: true }),
    meeting_summary: template(true, { MeetingRecordingStopped: true }),
    external_pr_welcome: { version: 1, isEnabled: false, on: { ExternalPrDetected: true } },
    cross_review: template(false),
    ticket_to_pr: template(false, { TicketAssigned: true }),
    pr_triage: template(false),
    pre_merge_gate: template(false),
    release_notes: template(false, { PullRequestStatusChanged: true }),
    dep_audit: template(false, { schedule: false }),
    pr_digest: template(false, { schedule: false }),
  });
});

test('seeding again keeps switches, edits and deletions, and an unedited template follows a newer release', async () => {
  await host.ws.setTemplateEnabled('pr_review', false);
  await host.ws.putTemplate(own('pr_triage'));
  await host.ws.deleteTemplate('index_code');
  await host.ws.setTriggerEnabled((await triggerOf('pr_merged_cleanup', 'SpaceDeleted')).id, false);
  await host.ws.setTriggerEnabled((await triggerOf('pr_merged_cleanup', 'schedule')).id, false);
  await host.ws.putTemplate(shipped('dep_audit').replace('* * 1" }', '* * 1", input: { repo_id: app } }'));
  await host.ws.setTriggerEnabled((await triggerOf('dep_audit', 'schedule')).id, true);
  // Saving what was read back, with another switch, is no edit.
  const { version, ...gate } = await host.ws.getTemplate('pre_merge_gate');
  await host.ws.putTemplate({ ...gate, isEnabled: true });
  // These two stand for what an older release has seeded.
  await host.ws.putTemplate(own('pr_digest'));
  await host.ws.setTriggerEnabled((await triggerOf('pr_digest', 'manual')).id, false);
  const { name } = host.ws;

  await host.restart(undefined, async () => {
    const database = await openDatabase({ ...host.store, idleTransactionMs: 10_000 });
    await database.orm.execute(sql`update runchart.templates set stamp = 'older'
      where workspace = ${name} and (stamp is not null or id = 'pr_digest')`);
    await database.close();
  });

  const all = Object.fromEntries((await host.ws.listTemplates()).items.map((each) => [each.id, each]));
  expect(all).not.toHaveProperty('index_code');
  expect(all).toMatchObject({
    pr_review: { version: 1, isEnabled: false },
    pr_triage: { version: 2, isEnabled: true, name: 'pr_triage' },
    pre_merge_gate: { isEnabled: true },
    pr_digest: { version: 3, isEnabled: true, name: 'Pull request digest' },
  });
  expect(await switchesOf('pr_digest')).toEqual({ manual: false, schedule: false });
  expect(await switchesOf('dep_audit')).toEqual({ manual: true, schedule: true });
  expect(await switchesOf('pr_merged_cleanup')).toMatchObject({ SpaceDeleted: false, schedule: true });

  await host.ws.putTemplate(shipped('index_code'));
  expect(await switchesOf('index_code')).toEqual({ manual: true, RepoAdded: true });
});

test('callers and nodes that seed at once leave one of each', async () => {
  const other = host.store.databaseUrl ? (await openEngine(host.store)).workspace(host.ws.name) : host.ws;
  await Promise.all(
    [host.ws, other].flatMap((ws) => [ws.listTemplates(), ws.getTemplate('pr_review'), ws.listTriggers('dep_audit')]),
  );
  expect((await other.listTemplates()).items.map(({ version }) => version)).toEqual(Array(13).fill(1));
  expect((await other.listTriggers('pr_merged_cleanup')).items).toHaveLength(6);
});

test('the option `enable` turns templates on, whatever the limits, and refuses an unknown one', async () => {
  await host.restart({ enable: ['pre_merge_gate'], limits: { steps: 2 } }, () =>
    expect(createEngine({ ...host.store, enable: ['premerge'] })).rejects.toThrow('premerge'),
  );
  expect((await host.engine.getTemplate('pre_merge_gate')).isEnabled).toBe(true);
  expect((await host.ws.getTemplate('pre_merge_gate')).isEnabled).toBe(false);
});

test('with no agent for a role, a start says what to add, and an event starts no run', async () => {
  await expect(host.ws.start('pr_review', { input: pullRequest })).rejects.toMatchObject({
    code: 'not-configured',
    message: expect.stringContaining('No agent has the role "engineer". Add one under "agents" in runchart.yaml'),
  });
  await host.ws.setTemplateEnabled('release_notes', true);
  await host.ws.publish({ type: 'PullRequestStatusChanged', data: { ...pullRequest, status: 'merged' } });
  const [delivery] = (await host.ws.listDeliveries({ templateId: 'release_notes' })).items;
  expect(delivery).toMatchObject({ status: 'ignored', reason: expect.stringContaining('the role "librarian"') });
  expect((await host.ws.listRuns({ templateId: 'release_notes' })).items).toEqual([]);

  const rehearsal = await host.ws.start('pr_review', { input: pullRequest, dryRun: true });
  expect((await host.ws.wait(rehearsal.id)).status).toBe('completed');
  await host.ws.putAgent(external('ada', { roles: ['librarian'] }));
  expect((await host.ws.replayDelivery(delivery.id)).status).toBe('dispatched');
});
