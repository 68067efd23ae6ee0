import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase } from '../../db/open.ts';
import { external, shell } from '../agents/agents.ts';
import { serveApi } from '../http/api.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { freshFolder, pass, statuses, stepOf, until, useEngine } from '../support/index.ts';

const host = useEngine();
const part = (key: string, fields = {}) => ({ key, title: `Part ${key}`, role: 'worker', ...fields });
const plan = {
  goal: 'Choose a queue',
  roles: [{ name: 'worker' }],
  subTickets: [part('a')],
  synthesis: { prompt: 'Weigh them' },
};

async function propose(fields = {}, ticket = {}) {
  const { id: ticketId } = await host.ws.createTicket({ title: 'Queue', ...ticket });
  return host.ws.proposeOrchestration({ ticketId, ...plan, ...fields });
}
const person = () => host.ws.putAgent(external('person', { roles: ['*'] }));
const taskOf = (stepId: string) =>
  until(async () => (await host.ws.listTasks({ status: 'open' })).items.find((task) => task.stepId === stepId));
const answer = async (stepId: string, outcome) => host.ws.completeTask((await taskOf(stepId)).id, outcome);

/** Its status, then its parent ticket's, then its sub-tickets'. */
async function standing(id: string) {
  const { status, ticketId, subTickets } = await host.ws.getOrchestration(id);
  const tickets = [ticketId, ...subTickets.flatMap((each) => each.ticketId ?? [])];
  return [status, ...(await Promise.all(tickets.map(async (each) => (await host.ws.getTicket(each)).status)))];
}

test('approved in two parts, with a restart between them and a failing sub-ticket, it delivers once', async () => {
  const log = join(freshFolder(), 'log');
  const agent = (id, line) => host.ws.putAgent(shell(id, `echo ${id} >> ${log}; ${line}`, { roles: [id] }));
  await agent('worker', `cat > ${log}.prompt; git rev-parse --is-inside-work-tree`);
  await agent('clumsy', 'echo No disk >&2; exit 1');
  await agent('editor', `cat > ${log}.synthesis; echo '{"choice": "Take the first"}'`);
  await host.ws.putRepo({ id: 'app', path: freshRepo() });
  await host.save({ id: 'heard', on: [{ event: 'TicketCompleted' }], steps: [pass('a')] });
  const ticket = await host.ws.createTicket({ title: 'Queue', repoId: 'app' });
  const goal = 'Choose {{orchestration_id}}, \\{{x}} or $(y)';
  let api = await serveApi(host);
  const proposed = await api.post('/v1/orchestrations', {
    ...{ ticketId: ticket.id, goal, maxCostCents: 500 },
    roles: [{ name: 'worker', instructions: 'Be exact' }, { name: 'clumsy' }, { name: 'lead', agentId: 'editor' }],
    subTickets: [part('last', { dependsOn: ['a', 'b-1'], body: '{{z}}' }), part('a'), part('b-1', { role: 'clumsy' })],
    synthesis: { prompt: 'Weigh them', role: 'lead', schema: { type: 'object', required: ['choice'] } },
  });
  const { id } = proposed.body;
  expect([proposed.status, await standing(id)]).toEqual([201, ['proposed', 'open']]);

  const { runId } = (await api.post(`/v1/orchestrations/${id}/approve`, { keys: ['a'] })).body;
  await host.ws.send(runId, { type: 'SubTicketApproved', data: { key: 'b-1' } });
  const held = await host.idle(runId);
  expect(statuses(held)).toMatchObject({ close_a: 'completed', 'gate_b-1': 'suspended', gate_last: 'pending' });
  expect(await standing(id)).toEqual(['executing', 'in_progress', 'open', 'done', 'open']);
  expect(stepOf(held, 'gate_b-1').waitingFor).toMatchObject({ kind: 'event', deadline: null });
  const { version, ...template } = await host.ws.getTemplate(held.templateId);
  expect([template.maxCostCents, (await api.post('/v1/check', template)).body]).toEqual([
    500,
    { ok: true, issues: [] },
  ]);

  await host.restart();
  api = await serveApi(host);
  const approvals = await Promise.all([1, 2].map(() => api.post(`/v1/orchestrations/${id}/approve`, {})));
  expect(approvals.map(({ body }) => body.runId)).toEqual([runId, runId]);
  const deliverable = { choice: 'Take the first' };
  expect(await host.ws.wait(runId)).toMatchObject({
    status: 'completed',
    state: { out_a: 'true', 'out_b-1': { failed: true, key: 'b-1' }, failed_inputs: ['b-1'], deliverable },
  });
  const prompt = readFileSync(`${log}.prompt`, 'utf8');
  for (const text of ['Be exact', goal, '{{z}}', 'Result of a: Part a\ntrue']) expect(prompt).toContain(text);
  expect(readFileSync(`${log}.synthesis`, 'utf8')).toContain('Part b-1\n{"failed":true,"key":"b-1"}');

  const again = await host.ws.fork(runId, { fromStep: 'persist', state: { deliverable: 'Take the other' } });
  expect((await host.ws.wait(again.id)).status).toBe('completed');
  const done = await host.ws.approveOrchestration(id);
  expect(await standing(id)).toEqual(['completed', 'done', 'done', 'done', 'failed']);
  expect(done.subTickets.map(({ approvedBy }) => approvedBy)).toEqual(['admin', 'admin', 'admin']);
  expect((await host.ws.getTicket(done.subTickets[2].ticketId)).error).toContain('No disk');
  expect((await host.ws.getTicket(ticket.id)).deliverable).toEqual(deliverable);
  const messages = (await host.ws.listMessages(done.spaceId)).items.filter(({ content }) =>
    content.includes('Take the'),
  );
  expect(messages.map(({ content }) => JSON.parse(content))).toEqual([deliverable]);
  const heard = (await host.ws.listRuns({ templateId: 'heard' })).items;
  expect(heard.filter(({ input }) => input.ticket_id === ticket.id)).toHaveLength(1);
  expect(readFileSync(log, 'utf8')).toBe('worker\nclumsy\nworker\neditor\n');
});

test('a malformed proposal or approval is refused by name, and changes nothing', async () => {
  const good = await propose();
  const refusals = {
    'cycle: b > c > b': {
      subTickets: [part('a', { dependsOn: ['b'] }), part('b', { dependsOn: ['c'] }), part('c', { dependsOn: ['b'] })],
    },
    'cycle: a > a': { subTickets: [part('a', { dependsOn: ['a'] })] },
    '"a" has the unknown role "ghost" (there are: worker)': { subTickets: [part('a', { role: 'ghost' })] },
    'synthesis has the unknown role "ghost"': { synthesis: { prompt: 'x', role: 'ghost' } },
    'unknown sub-ticket "z"': { subTickets: [part('a', { dependsOn: ['z'] })] },
    'Two sub-tickets have the key "a"': { subTickets: [part('a'), part('a')] },
    'Two roles are named "worker"': { roles: [...plan.roles, ...plan.roles] },
    'subTickets.0.key': { subTickets: [part('a.b')] },
    'JSON Schema': { synthesis: { prompt: 'x', schema: { type: 'thing' } } },
    'no repository "none"': { repoIds: ['none@main'] },
    'no ticket "none"': { ticketId: 'none' },
  };
  for (const [reason, fields] of Object.entries(refusals)) {
    await expect(host.ws.proposeOrchestration({ ticketId: good.ticketId, ...plan, ...fields })).rejects.toThrow(reason);
  }
  await expect(host.ws.approveOrchestration(good.id, { keys: ['a', 'z'] })).rejects.toThrow('no sub-ticket "z"');
  await expect(host.ws.approveOrchestration(good.id)).rejects.toThrow('No agent has the role "worker"');
  await expect(host.engine.workspace('other').approveOrchestration(good.id)).rejects.toThrow(
    'There is no orchestration',
  );
  const input = { orchestration_id: good.id, deliverable: 'Mine' };
  expect((await host.run([{ id: 'a', bodyKey: 'orchestration.persistDeliverable' }], { input })).error).toContain(
    'has not been approved',
  );
  expect((await host.ws.listOrchestrations({ ticketId: good.ticketId, status: 'proposed' })).items).toEqual([good]);
});

test('it fails with its run, goes on with a retry, and is taken over by a fork but not by a second run', async () => {
  await person();
  const { id, ticketId } = await propose();
  const approvals = await Promise.all([1, 2].map(() => host.ws.approveOrchestration(id)));
  const { runId } = approvals[0];
  const { templateId } = await host.idle(runId);
  expect((await host.ws.listRuns({ templateId })).items).toHaveLength(1);
  const second = await host.ws.wait((await host.ws.start(templateId)).id);
  expect(second.error).toContain(`is being carried out by the run ${runId}`);

  await answer('work_a', { output: 'Found' });
  for (const round of [1, 2]) {
    await taskOf('synthesis');
    expect((await host.ws.listOrchestrations()).items).toMatchObject([{ status: 'synthesizing', error: null }]);
    expect((await host.ws.getTicket(ticketId)).status).toBe('in_progress');
    await answer('synthesis', { error: 'Too hard' });
    await host.ws.wait(runId);
    expect(await host.ws.getTicket(ticketId)).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('Too hard'),
    });
    expect(await standing(id)).toEqual(['failed', 'failed', 'done']);
    if (round === 1) await host.ws.retry(runId);
  }
  const fork = await host.ws.fork(runId, { fromStep: 'synthesis' });
  await answer('synthesis', { output: 'Done \0' });
  await host.ws.wait(fork.id);
  const { spaceId, ...rest } = await host.ws.getOrchestration(id);
  expect(rest).toMatchObject({ status: 'completed', error: null, runId: fork.id });
  expect((await host.ws.listMessages(spaceId)).items.map(({ content }) => content)).toContain('Done \0');
  await expect(host.ws.cancelOrchestration(id)).rejects.toThrow('is completed');
});

test.each(['it', 'its run'])('cancelling %s is for good, and leaves what was done', async (what) => {
  await person();
  const { id, ticketId } = await propose({ subTickets: [part('a'), part('b'), part('c')] });
  const { runId } = await host.ws.approveOrchestration(id, { keys: ['a', 'b'] });
  await answer('work_a', { output: 'Found' });
  const { templateId } = await host.idle(runId);
  await expect(host.ws.deleteOrchestration(id)).rejects.toThrow('Cancel it first');
  await (what === 'it' ? host.ws.cancelOrchestration(id) : host.ws.cancel(runId));
  expect((await host.ws.getRun(runId)).status).toBe('cancelled');
  expect(await standing(id)).toEqual(['cancelled', 'open', 'done', 'cancelled', 'cancelled']);
  await expect(host.ws.approveOrchestration(id)).rejects.toThrow('is cancelled');
  await host.ws.retry(runId);
  expect((await host.ws.wait(runId)).error).toContain('is cancelled');

  await expect(host.ws.deleteTicket(ticketId)).rejects.toThrow('has an orchestration');
  await host.ws.deleteOrchestration(id);
  await expect(host.ws.getTemplate(templateId)).rejects.toThrow('There is no template');
  await host.ws.deleteTicket(ticketId);
});

test("a run's end that a crash kept from the records reaches them at the next start", async () => {
  await person();
  const { id, ticketId } = await propose();
  const { runId } = await host.ws.approveOrchestration(id);
  await host.idle(runId);
  await host.restart(undefined, async () => {
    const database = await openDatabase({ ...host.store, idleTransactionMs: 10_000 });
    await database.prepared(
      `update runchart.runs set status = 'failed', finished_at = now() where id = '${runId}'`,
      [],
    );
    await database.close();
  });
  expect((await host.ws.getTicket(ticketId)).status).toBe('failed');
});
